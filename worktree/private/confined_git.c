#include "worktree/private/confined_git.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/private/git_location.h"

static int open_confined(struct view *view, enum sandbox_access tree_access, struct error *err)
{
	const struct workspace *space = view->space;
	AUTO(sandbox_policy) policy = { .helper = true };

	workspace_grant(space, &view->place, tree_access, &policy);
	strv_add(&view->git.env, "HOME=/tmp");
	strv_set_env(&view->git.env, "GIT_DIR", space->link);
	view->git.cwd = str_dup(view->place.tree ? space->tree : space->link);
	view->scratch_index = str_dup("GIT_INDEX_FILE=/tmp/scratch-index");
	view->git.launcher = &view->sandbox.launcher;
	return installation_start(&view->sandbox, &policy, &view->git, err);
}

/* Its agent has had the whole machine already, and the machine may have no sandbox to offer. */
static void open_unconfined(struct view *view)
{
	git_user_env(&view->git.env);
	strv_set_env(&view->git.env, "GIT_DIR",
		     view->space->direct ? view->space->link : view->place.private_git_dir);
	view->git.cwd = str_dup(str_or(view->place.tree, view->place.private_git_dir));
	view->scratch_index =
		str_format("GIT_INDEX_FILE=%s/scratch-index-%d", view->space->dir, gettid());
}

int view_open(struct view *view, const struct workspace *space, const struct workspace_place *place,
	      enum sandbox_access tree_access, struct error *err)
{
	view->space = space;
	view->place = place ? *place : workspace_usual_place(space);
	if (space->direct && tree_access == SANDBOX_WRITE)
		return err_set(err, "'%s' is your own checkout, and is left as it is", space->tree);
	if ((view->place.tree ? workspace_check(space, &view->place, err)
			      : workspace_check_pool(space, err)) < 0)
		return -1;
	if (!space->confined)
		open_unconfined(view);
	else if (open_confined(view, tree_access, err) < 0)
		return -1;
	view->git.stalled = &view->stalled;
	git_own_env(&view->git.env);
	strv_set_env(&view->git.env, "GIT_WORK_TREE", view->git.cwd);
	return 0;
}

int view_open_bare(struct view *view, const struct workspace *space, struct error *err)
{
	return view_open(view, space,
			 &(struct workspace_place){ .private_git_dir = space->private_git_dir },
			 SANDBOX_READ, err);
}

void view_free(struct view *view)
{
	if (view->scratch_index && !view->space->confined)
		unlink(strchr(view->scratch_index, '=') + 1);
	sandbox_free(&view->sandbox);
	git_free(&view->git);
	str_take(&view->scratch_index, NULL);
}

struct fifo_search {
	struct walker walker;
	char *found;
};

static enum walk_step note_fifo(struct walker *self, const struct walk_entry *entry,
				struct error *err)
{
	struct fifo_search *search = CONTAINER_OF(self, struct fifo_search, walker);

	(void)err;
	if (S_ISFIFO(entry->stat.stx_mode) &&
	    (str_starts(entry->name, ".git") || strstr(entry->path, ".git/")))
		str_set(&search->found, entry->path);
	return WALK_ON;
}

int view_explain_stall(const struct view *view, struct error *err)
{
	struct fifo_search search = {
		.walker = { .visit = note_fifo, .skip_unreadable = true, .types_only = true }
	};
	const char *tree = view->space->tree;

	if (!view->stalled || !view->place.tree)
		return -1;
	auto_close int top = fs_open_dir(AT_FDCWD, view->place.tree, NULL);
	if (top >= 0)
		walk(top, &search.walker, NULL);
	auto_free char *fifo = search.found;
	if (fifo)
		return err_set(err, "git hangs on '%s/%s', which is a FIFO: delete it", tree, fifo);
	return err_set(
		err,
		"git makes no progress in '%s': look for a filter that never ends, in "
		"'%s/config'",
		tree, view->space->direct ? view->space->common_dir : view->space->private_git_dir);
}

void view_nested(const struct view *view, const char *path, struct git *git)
{
	git->cwd = *path == '/' ? str_dup(path) : path_join(view->git.cwd, path);
	git->launcher = view->git.launcher;
	git->stalled = view->git.stalled;
	strv_add_all(&git->env, strv_argv(&view->git.env));
	auto_free char *git_dir = path_join(git->cwd, ".git");
	strv_set_env(&git->env, "GIT_DIR", git_dir);
	strv_set_env(&git->env, "GIT_WORK_TREE", git->cwd);
}

void view_submodule(const struct view *view, const struct workspace *space, const char *path,
		    struct view *inner)
{
	inner->space = space;
	inner->place.private_git_dir = space->private_git_dir;
	inner->scratch_index = str_dup(view->scratch_index);
	view_nested(view, path, &inner->git);
	strv_set_env(&inner->git.env, "GIT_DIR", space->link);
}
