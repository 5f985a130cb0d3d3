#include "worktree/archive/nested.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/archive/proof.h"
#include "worktree/inspect/unsaved.h"

enum { POINTER_LIMIT = 1024 * 1024 };

struct finder {
	struct walker walker;
	struct strv *repositories;
};

static enum walk_step note_repository(struct walker *self, const struct walk_entry *entry,
				      UNUSED struct error *err)
{
	struct walk_entry whole = *entry;
	bool found = false;

	/* Some tools leave an empty file of this name, to stop git from looking further up. */
	if (str_eq(entry->name, ".git"))
		found = walk_examine(&whole) < 0 || !S_ISREG(whole.stat.stx_mode) ||
			whole.stat.stx_size;
	else if (str_eq(entry->name, "HEAD"))
		found = fs_is_dir(entry->dir_fd, "objects") && fs_is_dir(entry->dir_fd, "refs");
	if (!found)
		return WALK_ON;
	strv_add_owned(CONTAINER_OF(self, struct finder, walker)->repositories,
		       path_dirname(entry->path));
	return WALK_SKIP;
}

int nested_find(int top, struct strv *repositories, struct error *err)
{
	struct finder finder = {
		{ .visit = note_repository, .skip_unreadable = true, .types_only = true },
		repositories,
	};
	int outcome = walk(top, &finder.walker, err);

	strv_sort(repositories);
	return outcome;
}

struct preparation {
	const struct confined_git *outer;
	struct confined_git confined; /* opened only if there is something to do */
	struct strv *unsaved;
};

static void preparation_free(struct preparation *self)
{
	confined_git_free(&self->confined);
}

static bool borrows_ours(const struct workspace *space, int top, const char *git_dir)
{
	auto_free char *path = path_join(git_dir, "objects/info/alternates");
	auto_buf lines = { 0 };

	return fs_read_beneath(top, path, POINTER_LIMIT, &lines, NULL) == 0 &&
	       (strstr(lines.data, space->pool) || strstr(lines.data, workspace_git_inside(space)));
}

/* A clone that git cannot read stays as it is. A submodule's clone does not know the base. */
static void pack_borrowed(const struct workspace *space, const struct git *git)
{
	auto_free char *name = path_join(strv_get_env(&git->env, "GIT_DIR"), "objects/pack/pack");
	const char *const *args = ARGV("pack-objects", "--quiet", "--non-empty", "--revs", "--all",
				       "--reflog", "--indexed-objects", name);
	auto_buf base = { 0 };

	buf_format(&base, "^%s\n", space->base_commit);
	if (git_run(git, NULL, .args = args, .input = &base) < 0)
		git_run(git, NULL, .args = args);
}

static int prepare_one(struct preparation *self, enum area area, int top, const char *path,
		       struct error *err)
{
	const struct workspace *space = self->outer->space;
	const char *const tops[] = { space->tree, space->home, space->tmp };
	struct workspace_place place = self->outer->place;
	auto_close int dir = fs_open_beneath(top, path, O_DIRECTORY, NULL);
	bool bare = dir >= 0 && !fs_exists(dir, ".git");
	bool borrows = dir >= 0 && borrows_ours(space, dir, bare ? "." : ".git");
	AUTO(git) git = { 0 };

	if (!borrows && area == AREA_TREE)
		return 0;
	place.with_home = true;
	if (!self->confined.space &&
	    confined_git_open(&self->confined, space, &place, SANDBOX_WRITE, err) < 0)
		return -1;
	auto_free char *inside = path_join(area == AREA_TREE ? "" : tops[area], path);
	confined_git_nested(&self->confined, inside, &git);
	if (bare)
		strv_set_env(&git.env, "GIT_DIR", git.cwd);
	if (borrows)
		pack_borrowed(space, &git);
	if (area != AREA_TREE && (dir < 0 || !unsaved_is_absent(&self->confined, &git, dir)))
		strv_add_owned(self->unsaved, area_name(area, path));
	return 0;
}

int nested_prepare(const struct confined_git *confined, const struct tree_scan *scan,
		   struct strv *unsaved, struct error *err)
{
	const char *const tops[] = { confined->place.tree, confined->space->home,
				     confined->space->tmp };
	AUTO(preparation) self = { .outer = confined, .unsaved = unsaved };

	for (enum area area = 0; area < AREA_COUNT; area++) {
		auto_close int top = fs_open_dir(AT_FDCWD, tops[area], NULL);
		auto_strv found = { 0 };

		if (top < 0)
			continue;
		if (area == AREA_TREE)
			strv_add_all(&found, strv_argv(&scan->repositories));
		else if (nested_find(top, &found, err) < 0)
			return err_wrap(err, "in '%s'", tops[area]);
		VEC_EACH(path, &found)
			if (prepare_one(&self, area, top, *path, err) < 0)
				return -1;
	}
	return 0;
}

struct repointer {
	struct walker walker;
	const struct path_change *changes;
	const char *pool;
};

static bool ends_name(char next)
{
	return strchr("/\"\n", next) != NULL;
}

static void change_paths(const struct path_change *changes, const char *text, struct buf *out)
{
	for (const char *at = text; *at;) {
		const struct path_change *change = changes;
		bool starts_path = at == text || strchr(" \"\n", at[-1]);

		while (change->from && !(starts_path && str_starts(at, change->from) &&
					 ends_name(at[strlen(change->from)])))
			change++;
		if (change->from)
			buf_add_str(out, change->to);
		else
			buf_add_char(out, *at);
		at += change->from ? strlen(change->from) : 1;
	}
}

static void change_pool(const char *pool, struct buf *text)
{
	size_t shared = (size_t)(path_basename(pool) - pool);
	auto_free char *old = buf_steal(text);
	char *cursor = old;

	for (const char *line; (line = str_next(&cursor, '\n'));) {
		const char *rest =
			strncmp(line, pool, shared) == 0 ? strchr(line + shared, '/') : NULL;

		buf_format(text, "%s%s\n", rest ? pool : "", str_or(rest, line));
	}
}

static enum walk_step repoint(struct walker *self, const struct walk_entry *entry,
			      struct error *err)
{
	const struct repointer *repointer = CONTAINER_OF(self, struct repointer, walker);
	bool alternates = str_ends(entry->path, "objects/info/alternates");
	struct walk_entry whole = *entry;
	auto_buf before = { 0 };
	auto_buf after = { 0 };

	if (!S_ISREG(entry->stat.stx_mode) ||
	    !(alternates || str_eq(entry->name, ".git") ||
	      (str_in(entry->name, ARGV("gitdir", "commondir", "locked", "config")) &&
	       fs_exists(entry->dir_fd, "HEAD"))) ||
	    fs_read_beneath(entry->dir_fd, entry->name, POINTER_LIMIT, &before, NULL) < 0 ||
	    strlen(before.data) != before.len || walk_examine(&whole) < 0)
		return WALK_ON;
	change_paths(repointer->changes, before.data, &after);
	if (alternates && repointer->pool)
		change_pool(repointer->pool, &after);
	if (str_eq(buf_str(&after), before.data))
		return WALK_ON;
	if (fs_replace(entry->dir_fd, entry->name, after.data, after.len, 0600, err) < 0) {
		/* Another user's repository is theirs to mend. */
		if (err->errnum != EACCES)
			return WALK_FAIL;
		error_free(err);
	}
	fchmodat(entry->dir_fd, entry->name, whole.stat.stx_mode & ACCESSPERMS, 0);
	return WALK_ON;
}

int nested_repoint(const char *folder, const struct path_change *changes, const char *pool,
		   struct error *err)
{
	struct repointer repointer = {
		{ .visit = repoint, .skip_unreadable = true, .types_only = true },
		changes,
		pool,
	};
	auto_close int top = fs_open_dir(AT_FDCWD, folder, NULL);

	if (top >= 0 && walk(top, &repointer.walker, err) < 0)
		return err_wrap(err, "in '%s'", folder);
	return 0;
}
