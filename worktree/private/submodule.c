#include "worktree/private/submodule.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/git.h"

#define RECORD "record"
#define EMBEDDED "embedded"
#define ABSORBED "absorbed"

enum { SMALL_FILE_LIMIT = 64 * 1024 };

static bool is_git_dir(int top, const char *path)
{
	auto_close int dir = fs_open_beneath(top, path, O_DIRECTORY, NULL);

	return dir >= 0 && fs_exists(dir, "HEAD") && fs_is_dir(dir, "objects") &&
	       fs_is_dir(dir, "refs");
}

bool submodule_copy_is_at(const char *top, const char *path)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, top, NULL);
	auto_free char *above = str_dup(path);

	if (dir < 0 || !is_git_dir(dir, path))
		return false;
	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';
		if (is_git_dir(dir, above))
			return false;
	}
	return true;
}

/* Git may since have absorbed an embedded copy. */
static char *find_copy(const struct submodule *submodule, const struct workspace *parent,
		       const char *checkout)
{
	auto_free char *modules = path_join(parent->common_dir, "modules");

	return submodule->embedded && !submodule_copy_is_at(modules, submodule->name)
		       ? path_join(checkout, ".git")
		       : path_join(modules, submodule->name);
}

static void describe_side(const struct workspace *session, const struct workspace *parent,
			  const struct submodule *submodule, const char *folder,
			  struct workspace *side)
{
	side->session = session;
	side->dir = str_format("%s/" SUBMODULES "/%zu%s", session->dir, submodule->number, folder);
	side->archive =
		str_format("%s/" SUBMODULES "/%zu%s", session->archive, submodule->number, folder);
	side->checkout = path_join(session->checkout, submodule->path);
	side->common_dir = find_copy(submodule, parent, side->checkout);
	side->tree = path_join(session->tree, submodule->path);
	side->link = str_format("%s/modules/%s", str_or(parent->link, ""), submodule->name);
	side->private_git_dir = str_dup(side->link);
	side->pool = str_format("%s/modules/%s", parent->pool, submodule->name);
	side->branch = str_dup(session->branch);
	side->durable = str_format("%s%s", session->durable, *folder ? WORKSPACE_HOST_SIDE : "");
	side->mirror = str_dup(session->mirror);
}

void submodules_describe_last(const struct workspace *session, struct submodules *list,
			      const char *base_commit)
{
	struct submodule *submodule = &list->items[list->len - 1];
	const struct workspace *parent =
		submodule->parent ? list->items[submodule->parent - 1].sides : session;
	size_t parent_sides = submodule->parent ? list->items[submodule->parent - 1].side_count : 1;
	struct workspace *own = submodule->sides;

	submodule->number = list->len;
	submodule->side_count = session->linked && session->confined ? 2 : 1;
	for (size_t i = 0; i < submodule->side_count; i++) {
		describe_side(session, i < parent_sides ? &parent[i] : parent, submodule,
			      i ? "/host" : "", &submodule->sides[i]);
		submodule->sides[i].base_commit = str_dup(base_commit);
	}
	own->confined = session->confined;
	own->linked = submodule->side_count > 1;
	/* With no sandbox, nothing is mounted: a worktree's commands use its host side. */
	if (session->confined || !session->linked)
		str_take(&own->private_git_dir, path_join(own->dir, "git"));
	if (!session->confined)
		str_set(&own->link, own->private_git_dir);
	else if (!submodule->parent && workspace_has_same_paths(session))
		str_take(&own->link,
			 str_format("%s/" WORKSPACE_MODULES "/%s", session->dir, submodule->name));
}

int submodule_save(const struct submodule *submodule, struct error *err)
{
	auto_free char *path = path_join(submodule->sides->dir, RECORD);
	auto_buf record = { 0 };

	SIDE_EACH(side, submodule)
		if (fs_mkdirs(AT_FDCWD, side->dir, 0700, err) < 0)
			return -1;
	buf_format(&record, "%zu", submodule->parent);
	buf_add_char(&record, '\0');
	buf_add_record(&record, submodule->name);
	buf_add_record(&record, submodule->path);
	buf_add_record(&record, submodule->sides->base_commit);
	buf_add_record(&record, submodule->embedded ? EMBEDDED : ABSORBED);
	return fs_replace(AT_FDCWD, path, record.data, record.len, 0600, err);
}

static bool parse(const struct workspace *session, const struct buf *record,
		  struct submodules *list)
{
	size_t offset = 0;
	const char *parent = buf_next_record(record, &offset);
	const char *name = buf_next_record(record, &offset);
	const char *path = buf_next_record(record, &offset);
	const char *commit = buf_next_record(record, &offset);
	const char *kind = buf_next_record(record, &offset);
	int64_t number = 0;
	struct oid base;

	if (!kind || !str_to_int(parent, &number) || (size_t)number > list->len ||
	    !oid_parse(&base, commit))
		return false;
	*VEC_PUSH(list) = (struct submodule){ .parent = (size_t)number,
					      .name = str_dup(name),
					      .path = str_dup(path),
					      .embedded = str_eq(kind, EMBEDDED) };
	submodules_describe_last(session, list, base.hex);
	return true;
}

int submodules_load(const struct workspace *session, struct submodules *list, struct error *err)
{
	for (;;) {
		auto_free char *path =
			str_format("%s/" SUBMODULES "/%zu/" RECORD, session->dir, list->len + 1);
		auto_error failure = { 0 };
		auto_buf record = { 0 };

		if (fs_read(AT_FDCWD, path, SMALL_FILE_LIMIT, &record, &failure) < 0)
			return failure.errnum == ENOENT || failure.errnum == ENOTDIR
				       ? 0
				       : err_set(err, "%s", failure.message);
		if (!parse(session, &record, list))
			return err_set(err, "'%s' is damaged", path);
	}
}

void submodule_free(struct submodule *submodule)
{
	free(submodule->name);
	free(submodule->path);
	for (size_t i = 0; i < submodule->side_count; i++)
		workspace_free(&submodule->sides[i]);
}

void submodules_free(struct submodules *list)
{
	VEC_EACH(submodule, list)
		submodule_free(submodule);
	VEC_FREE(list);
}

int submodule_require_copy(const struct submodule *submodule, struct error *err)
{
	if (fs_is_dir(AT_FDCWD, submodule->sides->common_dir))
		return 0;
	return err_set(err,
		       "the repository's copy of the submodule '%s' is gone from '%s': run `git "
		       "submodule update --init --recursive` in your checkout",
		       submodule->path, submodule->sides->common_dir);
}

bool submodule_side_exists(const struct workspace *side)
{
	const char *top =
		submodule_side_is_hosted(side) ? str_or(side->session->link, "") : side->dir;
	auto_close int outer = fs_open_dir(AT_FDCWD, top, NULL);
	auto_close int dir =
		outer < 0 ? -1
			  : fs_open_beneath(outer, side->private_git_dir + strlen(top) + 1,
					    O_DIRECTORY, NULL);

	return dir >= 0 && fs_exists(dir, "HEAD");
}

bool submodule_side_is_hosted(const struct workspace *side)
{
	return !path_within(side->private_git_dir, side->dir);
}

/* Git may rewrite a pointer as a relative one. A ".." after any other name is left, to match
 * nothing. */
static char *follow_pointer(const char *folder, const char *pointer)
{
	auto_free char *above = str_dup(*pointer == '/' ? "" : folder);

	for (; str_starts(pointer, "../"); pointer += strlen("../"))
		str_take(&above, path_dirname(above));
	return path_join(above, pointer);
}

static char *read_pointer(const struct workspace *session, int tree_fd, const char *path)
{
	auto_free char *dot_git = path_join(path, ".git");
	auto_buf text = { 0 };

	if (fs_read_beneath(tree_fd, dot_git, SMALL_FILE_LIMIT, &text, NULL) < 0 ||
	    strlen(buf_str(&text)) != text.len || !str_starts(text.data, "gitdir: ") ||
	    !str_ends(text.data, "\n"))
		return NULL;
	buf_truncate(&text, text.len - 1);
	auto_free char *folder = path_join(session->tree, path);
	return follow_pointer(folder, str_after(text.data, "gitdir: "));
}

const struct submodule *submodules_at(const struct submodules *list, int tree_fd, const char *path)
{
	auto_free char *target =
		list->len ? read_pointer(list->items->sides->session, tree_fd, path) : NULL;

	VEC_EACH(submodule, list)
		SIDE_EACH(side, submodule)
			if (str_eq(target, side->link) && submodule_side_exists(submodule->sides))
				return submodule;
	return NULL;
}

const struct submodule *submodules_holding(const struct submodules *list, const char *git_dir)
{
	const struct submodule *deepest = NULL;

	VEC_EACH(submodule, list)
		if (path_within(git_dir, submodule->sides->link) &&
		    submodule_side_exists(submodule->sides))
			deepest = submodule;
	return deepest;
}

int submodules_link_host_sides(const struct workspace *session, struct error *err)
{
	auto_free char *path = path_join(session->dir, WORKSPACE_MODULES);
	auto_free char *wanted = path_join(session->link, "modules");

	if (!session->linked || !fs_has(session->dir, SUBMODULES) ||
	    !workspace_has_same_paths(session))
		return 0;
	auto_free char *found = fs_read_link(AT_FDCWD, path);
	if (str_eq(found, wanted))
		return 0;
	unlink(path);
	return symlink(wanted, path) < 0 && errno != EEXIST
		       ? err_sys(err, "cannot create '%s'", path)
		       : 0;
}

int submodule_point(const struct submodule *submodule, int tree_fd, const char *path,
		    struct error *err)
{
	auto_free char *content = str_format("gitdir: %s\n", submodule->sides->link);
	auto_close int folder = fs_open_beneath(tree_fd, path, O_DIRECTORY, err);
	/* Written outside the tree, so that no crash leaves a part of it in there. */
	auto_free char *fresh = path_join(submodule->sides->dir, "link");

	if (folder < 0 || fs_replace(AT_FDCWD, fresh, content, strlen(content), 0666, err) < 0 ||
	    submodules_link_host_sides(submodule->sides->session, err) < 0)
		return -1;
	if (renameat(AT_FDCWD, fresh, folder, ".git") < 0)
		return err_sys(err, "cannot write '%s/.git'", path);
	return 0;
}

static void repoint_below(const struct submodules *list, int tree, const char *folder,
			  size_t parent)
{
	auto_free char *file = str_format("%s.gitmodules", folder);
	auto_buf text = { 0 };

	if (fs_read_beneath(tree, file, SMALL_FILE_LIMIT, &text, NULL) < 0)
		return;
	for (char *rest = text.data, *line; (line = str_next(&rest, '\n'));) {
		const char *name = str_after(str_trim(line), "path = ");
		auto_free char *path = name ? str_format("%s%s", folder, name) : NULL;
		const struct submodule *submodule = path ? submodules_at(list, tree, path) : NULL;

		if (!submodule || submodule->parent != parent)
			continue;
		auto_free char *target = read_pointer(submodule->sides->session, tree, path);
		auto_free char *below = str_format("%s/", path);
		if (!str_eq(target, submodule->sides->link))
			submodule_point(submodule, tree, path, NULL);
		repoint_below(list, tree, below, submodule->number);
	}
}

void submodules_repoint(const struct workspace *session)
{
	AUTO(submodules) list = { 0 };

	submodules_load(session, &list, NULL);
	auto_close int tree = list.len ? fs_open_dir(AT_FDCWD, session->tree, NULL) : -1;
	if (tree >= 0)
		repoint_below(&list, tree, "", 0);
}

bool submodule_is_work_tree(const struct submodule *submodule, const char *path,
			    const char *setting)
{
	auto_free char *expected = path_join(submodule->sides->session->tree, path);
	auto_free char *named = follow_pointer(submodule->sides->link, setting);

	return str_eq(named, expected);
}

struct oid submodules_gitlink(const struct submodules *list, const struct submodule *submodule,
			      const struct oid *tip)
{
	const struct submodule *parent =
		submodule->parent ? &list->items[submodule->parent - 1] : NULL;
	struct oid commit = parent ? submodules_gitlink(list, parent, tip) : *tip;
	auto_free char *revision = str_format(
		"%s:%s", commit.hex, submodule->path + (parent ? strlen(parent->path) + 1 : 0));
	struct oid gitlink = { 0 };
	AUTO(git) host =
		git_on_host((parent ? parent->sides : submodule->sides->session)->common_dir);

	if (oid_is_set(&commit))
		git_resolve(&host, revision, &gitlink, NULL);
	return gitlink;
}

bool submodule_points_to_old_place(const struct submodule *submodule, int tree_fd)
{
	const struct workspace *space = submodule->sides;
	auto_free char *target = read_pointer(space->session, tree_fd, submodule->path);

	return space->session->linked && target && strstr(target, "/worktrees/") &&
	       str_ends(target, str_after(space->link, space->session->link)) &&
	       !str_eq(target, space->link) && !fs_exists(AT_FDCWD, target);
}

/* If a record cannot be read, less is shown; whatever saves or deletes reports it. */
void submodules_grant(const struct workspace *session, struct sandbox_policy *policy)
{
	AUTO(submodules) list = { 0 };

	submodules_load(session, &list, NULL);
	VEC_EACH(submodule, &list)
		if (submodule_side_exists(submodule->sides))
			sandbox_policy_grant(policy, submodule->sides->private_git_dir,
					     submodule->sides->link, SANDBOX_WRITE);
}
