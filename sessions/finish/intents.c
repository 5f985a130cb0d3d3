#include "sessions/finish/intents.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/lifecycle/create.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/supervisor/client.h"
#include "worktree/private/link.h"

#define FOLDER "finishing"
#define LANDING "land-"

enum move_field { SESSION_ID, BRANCH, FROM, TO, MOVE_FIELDS };

static int discard_scratch(struct store *store, const char *name, struct error *err)
{
	AUTO(sessions) found = { 0 };
	bool was_live = false;

	if (sessions_load(store, &(struct session_filter){ .name = name }, &found, err) < 0)
		return -1;
	VEC_EACH(session, &found) {
		AUTO(lock) change = { 0 };
		AUTO(lock) repo = { 0 };

		if (session_lock(&change, store, session, NULL) < 0)
			continue;
		if (client_stop(store, session, &was_live, err) < 0 ||
		    lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
		    link_remove(&session->space, err) < 0 ||
		    session_enter(store, session, STATE_PURGING, err) < 0 ||
		    session_create_undo(store, session, err) < 0)
			return -1;
	}
	return 0;
}

static int finish_move(struct store *store, const char *path, struct error *err)
{
	AUTO(session) session = { 0 };
	AUTO(merge_tree) tree = { 0 };
	AUTO(base_move) move = { .tree = &tree, .store = store->root };
	auto_strv fields = { 0 };
	int64_t id = 0;

	if (fs_load_list(AT_FDCWD, path, &fields, err) < 0)
		return -1;
	if (fields.len != MOVE_FIELDS || !str_to_int(fields.items[SESSION_ID], &id) ||
	    !oid_parse(&move.from, fields.items[FROM]) || !oid_parse(&move.to, fields.items[TO]) ||
	    session_load(store, id, &session, NULL) < 0)
		return 0;
	move.branch = fields.items[BRANCH];
	merge_tree_locate(&tree, &session.space, LANDING_TREE, &move.from);
	tree.stays = true;
	if (confined_git_open(&tree.confined, &tree.space, NULL, SANDBOX_READ, err) < 0 ||
	    base_move_finish(&move, err) < 0)
		return err_wrap(err, "'%s' was being landed", session.row.name);
	tree.stays = false;
	if (move.obstacle)
		store_note(store, "%s.", move.obstacle);
	return 0;
}

static int settle(const struct intent *intent, struct store *store, struct error *err)
{
	const char *name = path_basename(intent->path);

	return str_starts(name, LANDING) ? finish_move(store, intent->path, err)
					 : discard_scratch(store, name, err);
}

/* Whoever had the lock may have deleted the file meanwhile. */
static bool lock_file(struct intent *intent, int open_flags, int lock_flags)
{
	struct stat st;

	do {
		fd_close(&intent->file);
		intent->file = open(intent->path, O_RDWR | O_CLOEXEC | open_flags, 0600);
		if (intent->file < 0 || flock(intent->file, LOCK_EX | lock_flags) < 0 ||
		    fstat(intent->file, &st) < 0)
			return false;
	} while (!st.st_nlink);
	return true;
}

static int begin(struct intent *intent, struct store *store, const char *name, struct error *err)
{
	auto_free char *folder = path_join(store->root, FOLDER);

	*intent = (struct intent){ path_join(folder, name), -1 };
	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	if (!lock_file(intent, O_CREAT, 0))
		return err_sys(err, "cannot lock '%s'", intent->path);
	return settle(intent, store, err) < 0 ? -1 : flush_parent(intent->path, err);
}

int intent_begin_landing(struct intent *intent, struct store *store, int64_t repo_id,
			 struct error *err)
{
	auto_free char *name = str_format(LANDING "%lld", (long long)repo_id);

	return begin(intent, store, name, err) < 0 ? -1
						   : intent_record_move(intent, NULL, NULL, err);
}

int intent_begin_scratch(struct intent *intent, struct store *store, const struct session *session,
			 struct error *err)
{
	auto_free char *name = str_format(SCRATCH_PREFIX "%lld", (long long)session->row.id);

	return begin(intent, store, name, err);
}

int intent_record_move(const struct intent *intent, const struct session *session,
		       const struct base_move *move, struct error *err)
{
	auto_buf fields = { 0 };

	if (move) {
		auto_free char *id = str_format("%lld", (long long)session->row.id);

		for (const char *const *field =
			     ARGV(id, move->branch, move->from.hex, move->to.hex);
		     *field; field++)
			buf_add_record(&fields, *field);
	}
	if (ftruncate(intent->file, 0) < 0 ||
	    pwrite(intent->file, buf_str(&fields), fields.len, 0) != (ssize_t)fields.len ||
	    fsync(intent->file) < 0)
		return err_sys(err, "cannot write '%s'", intent->path);
	return 0;
}

void intent_end(struct intent *intent, struct store *store)
{
	auto_error failure = { 0 };

	if (intent->path && intent->file >= 0 && settle(intent, store, &failure) == 0)
		unlink(intent->path);
	if (failure.message)
		store_note(store, "The next command will finish tidying up: %s", failure.message);
	intent_free(intent);
}

void intent_free(struct intent *intent)
{
	if (intent->path)
		fd_close(&intent->file);
	str_take(&intent->path, NULL);
}

void intents_recover(struct store *store)
{
	auto_free char *folder = path_join(store->root, FOLDER);
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names) {
		AUTO(intent) intent = { path_join(folder, *name), -1 };

		if (lock_file(&intent, 0, LOCK_NB))
			intent_end(&intent, store);
	}
}
