#include "worktree/checkpoint/checkpoints.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

#define LIST VAULT "/list"
#define PRISTINE "pristine"

enum { DROPS_BEFORE_SHRINKING = 20 };

static const char *const cause_names[CAUSE_COUNT] = {
	[CAUSE_START] = "start", [CAUSE_TURN] = "turn", [CAUSE_END] = "end",
	[CAUSE_SAVE] = "save",   [CAUSE_UNDO] = "undo", [CAUSE_UPDATE] = "update",
};

const char *checkpoint_cause_name(enum checkpoint_cause cause)
{
	return cause_names[cause];
}

void checkpoints_mark_pristine(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, PRISTINE);

	fs_create(AT_FDCWD, path, "", 0, 0600, NULL);
}

void checkpoints_forget_pristine(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, PRISTINE);

	unlink(path);
}

bool checkpoints_exist(const struct workspace *space)
{
	return fs_has(space->dir, PRISTINE) || fs_has(space->dir, LIST);
}

static bool take_number(const char *record, const char *key, int64_t *number)
{
	const char *value = str_after(record, key);

	return value && str_to_int(value, number);
}

static void take_record(struct checkpoints *list, const char *record)
{
	int64_t number = 0;

	if (take_number(record, "position ", &list->position) ||
	    take_number(record, "last ", &list->last) ||
	    take_number(record, "dropped ", &list->dropped))
		return;
	if (take_number(record, "checkpoint ", &number))
		*VEC_PUSH(list) = (struct checkpoint){ .number = number };
	if (!list->len)
		return;
	struct checkpoint *last = &list->items[list->len - 1];
	take_number(record, "parent ", &last->parent);
	take_number(record, "changed ", &last->files_changed);
	if (take_number(record, "time ", &number))
		last->created_at = number;
	if (str_starts(record, "message "))
		str_set(&last->message, str_after(record, "message "));
	last->is_kept = last->is_kept || str_eq(record, "kept");
	for (enum checkpoint_cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (str_eq(str_after(record, "cause "), cause_names[cause]))
			last->cause = cause;
	tree_state_take(&last->state, record);
}

int checkpoints_load(const struct workspace *space, struct checkpoints *list, struct error *err)
{
	auto_free char *path = path_join(space->dir, LIST);
	auto_strv records = { 0 };

	if (fs_load_list(AT_FDCWD, path, &records, err) < 0)
		return -1;
	VEC_EACH(record, &records)
		take_record(list, *record);
	VEC_EACH(checkpoint, list)
		if (!checkpoint->state.len)
			return err_set(err, "'%s' is damaged", path);
	return 0;
}

int checkpoints_open(struct vault *vault, struct checkpoints *list, struct error *err)
{
	const struct workspace *space = vault->space;
	auto_free char *mark = path_join(space->dir, PRISTINE);
	auto_free char *revision = str_format("%s^{tree}", space->base_commit);
	struct repo_state base = { .path = (char *)"", .head.ref = space->branch };
	struct stat st;

	if (checkpoints_load(space, list, err) < 0)
		return -1;
	if (list->last || stat(mark, &st) < 0)
		return 0;
	if (git_resolve(&vault->git, revision, &base.files, err) < 0)
		return -1;
	if (!oid_is_set(&base.files))
		return err_set(err, "the base commit %s has been lost", space->base_commit);
	base.index = base.files;
	oid_parse(&base.head.oid, space->base_commit);
	if (checkpoints_add(vault, list, &(struct tree_state){ .items = &base, .len = 1 },
			    CAUSE_START, err) < 0)
		return -1;
	list->items->created_at = st.st_mtime;
	return checkpoints_save(vault, list, err) < 0 ? -1 : erase(AT_FDCWD, mark, err);
}

static void checkpoint_free(struct checkpoint *checkpoint)
{
	free(checkpoint->message);
	tree_state_free(&checkpoint->state);
}

/* Of those that are not kept for good, leave the newest `most`. */
static void drop_oldest(struct checkpoints *list, size_t most)
{
	size_t count = 0;

	for (size_t i = 0; i < list->len; i++) {
		struct checkpoint *checkpoint = &list->items[i];

		if (checkpoint->is_kept || list->len - i <= most ||
		    (most && checkpoint->number == list->position)) {
			list->items[count++] = *checkpoint;
			continue;
		}
		checkpoint_free(checkpoint);
		list->dropped++;
	}
	list->len = count;
}

static int write_list(const struct vault *vault, const struct checkpoints *list, struct error *err)
{
	auto_free char *path = path_join(vault->space->dir, LIST);
	auto_strv records = { 0 };

	strv_format(&records, "position %lld", (long long)list->position);
	strv_format(&records, "last %lld", (long long)list->last);
	strv_format(&records, "dropped %lld", (long long)list->dropped);
	VEC_EACH(checkpoint, list) {
		strv_format(&records, "checkpoint %lld", (long long)checkpoint->number);
		strv_format(&records, "parent %lld", (long long)checkpoint->parent);
		strv_format(&records, "time %lld", (long long)checkpoint->created_at);
		strv_format(&records, "cause %s", cause_names[checkpoint->cause]);
		strv_format(&records, "changed %lld", (long long)checkpoint->files_changed);
		if (checkpoint->message)
			strv_format(&records, "message %s", checkpoint->message);
		if (checkpoint->is_kept)
			strv_add(&records, "kept");
		tree_state_format(&checkpoint->state, &records);
	}
	return fs_save_list(AT_FDCWD, path, &records, err) < 0
		       ? -1
		       : fs_sync_dir(AT_FDCWD, vault->dir, err);
}

/* The list is written first, so that it never names an object that has gone. */
static int shrink(struct vault *vault, struct checkpoints *list, struct error *err)
{
	AUTO(oids) roots = { 0 };

	list->dropped = 0;
	VEC_EACH(checkpoint, list)
		tree_state_roots(&checkpoint->state, &roots);
	return write_list(vault, list, err) < 0 ? -1 : vault_shrink(vault, &roots, err);
}

int checkpoints_save(struct vault *vault, struct checkpoints *list, struct error *err)
{
	drop_oldest(list, CHECKPOINTS_MAX);
	/* Only at these times does the caller hold no other object, which would go too. */
	bool may_shrink = list->len && list->items[list->len - 1].cause <= CAUSE_END;
	if (list->dropped >= DROPS_BEFORE_SHRINKING && may_shrink)
		return shrink(vault, list, err);
	return write_list(vault, list, err);
}

int checkpoints_put_away(const struct workspace *space, bool has_merged, struct error *err)
{
	auto_free char *path = path_join(space->dir, VAULT);
	AUTO(checkpoints) list = { 0 };
	AUTO(vault) vault = { 0 };

	if (checkpoints_load(space, &list, err) < 0)
		return -1;
	if (has_merged)
		drop_oldest(&list, 0);
	if (!list.len)
		return erase(AT_FDCWD, path, err);
	vault_drop_caches(space);
	if (!has_merged)
		return 0;
	return vault_open(&vault, space, err) < 0 ? -1 : shrink(&vault, &list, err);
}

void checkpoints_free(struct checkpoints *list)
{
	VEC_EACH(checkpoint, list)
		checkpoint_free(checkpoint);
	VEC_FREE(list);
}

struct checkpoint *checkpoints_find(const struct checkpoints *list, int64_t number)
{
	VEC_EACH(checkpoint, list)
		if (checkpoint->number == number)
			return checkpoint;
	return NULL;
}

struct checkpoint *checkpoints_before(const struct checkpoints *list,
				      const struct checkpoint *checkpoint)
{
	for (size_t i = list->len; i--;)
		if (list->items[i].number <= checkpoint->parent)
			return &list->items[i];
	return NULL;
}

static int count_changes(const struct vault *vault, const struct tree_state *from,
			 const struct tree_state *to, int64_t *count, struct error *err)
{
	VEC_EACH(repo, to) {
		const struct repo_state *then = tree_state_find(from, repo->path);
		auto_buf paths = { 0 };
		size_t offset = 0;

		if (then && !oid_eq(&then->files, &repo->files) &&
		    git_run(&vault->git, err,
			    .args = ARGV("diff-tree", "-r", "-z", "--name-only", then->files.hex,
					 repo->files.hex),
			    .out = &paths) < 0)
			return -1;
		while (buf_next_record(&paths, &offset))
			++*count;
	}
	return 0;
}

int checkpoints_add(const struct vault *vault, struct checkpoints *list,
		    const struct tree_state *state, enum checkpoint_cause cause, struct error *err)
{
	const struct checkpoint *parent = checkpoints_find(list, list->position);
	struct checkpoint added = { .number = list->last + 1,
				    .parent = list->position,
				    .created_at = time(NULL),
				    .cause = cause };

	if (parent && cause != CAUSE_SAVE && tree_state_same(&parent->state, state))
		return 0;
	if (parent && count_changes(vault, &parent->state, state, &added.files_changed, err) < 0)
		return -1;
	tree_state_copy(state, &added.state);
	*VEC_PUSH(list) = added;
	list->position = list->last = added.number;
	return 0;
}
