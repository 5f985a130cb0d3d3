#include "sessions/probe/standin.h"

#include <string.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/store/package_cache.h"

static int put(const char *dir, const char *name, const char *text, struct error *err)
{
	auto_free char *path = path_join(dir, name);
	auto_free char *parent = path_dirname(path);

	if (fs_mkdirs(AT_FDCWD, parent, 0700, err) < 0)
		return -1;
	return fs_create(AT_FDCWD, path, text, strlen(text), 0600, err);
}

static void describe(struct standin *standin, const struct store *store, const struct repo *repo,
		     bool sandboxed)
{
	struct session_row *row = &standin->session.row;
	struct workspace *space = &standin->session.space;
	auto_free char *dir = path_join(store->root, "probe/session");

	*row = (struct session_row){ .name = str_dup("probe"),
				     .repo_path = str_dup(repo->path),
				     .host_git_dir = str_dup(repo->common_dir),
				     .branch = str_dup("probe"),
				     .mode = MODE_CLONE,
				     .state = STATE_READY,
				     .tree = path_join(dir, "tree"),
				     .sandboxed = sandboxed };
	workspace_name(space, dir, 0, row->name);
	space->confined = sandboxed;
	space->common_dir = str_dup(repo->common_dir);
	space->checkout = str_dup(repo->path);
	space->tree = str_dup(row->tree);
	space->link = str_dup(sandboxed ? WORKSPACE_CLONE_LINK : space->private_git_dir);
	space->pool = path_join(dir, "pool");
	space->branch = str_dup("refs/heads/probe");
	standin->outside = path_join(dir, "outside");
}

int standin_make(struct standin *standin, const struct store *store, const struct repo *repo,
		 bool sandboxed, struct error *err)
{
	const struct workspace *space = &standin->session.space;
	struct oid head;

	if (lock_take(&standin->only_one, store, LOCK_CHANGE, 0, err) < 0)
		return -1;
	describe(standin, store, repo, sandboxed);
	/* Any name will do that has the length of the repository's. */
	if (repo_resolve(repo, "HEAD", &head, err) < 0)
		return -1;
	if (!oid_is_set(&head))
		return err_set(err, "the repository has no commit yet");
	standin->session.space.base_commit = str_dup(head.hex);
	auto_free char *link = str_format("gitdir: %s\n", space->link);
	if (erase(AT_FDCWD, space->dir, err) < 0 || put(space->tree, ".git", link, err) < 0 ||
	    put(space->tree, STANDIN_SECRET, "CANARY=1\n", err) < 0 ||
	    put(space->private_git_dir, "HEAD", "ref: refs/heads/probe\n", err) < 0 ||
	    put(space->private_git_dir, "objects/info/alternates", "", err) < 0 ||
	    put(space->private_git_dir, "info/exclude", "", err) < 0)
		return -1;
	auto_free char *refs = path_join(space->private_git_dir, "refs");
	if (fs_mkdirs(AT_FDCWD, refs, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->pool, 0700, err) < 0)
		return -1;
	return fs_mkdirs(AT_FDCWD, standin->outside, 0700, err);
}

void standin_free(struct standin *standin)
{
	if (standin->session.space.dir) {
		auto_free char *folder = path_dirname(standin->session.space.dir);
		auto_free char *cache = cache_dir(standin->only_one.store, 0);

		erase(AT_FDCWD, folder, NULL);
		erase(AT_FDCWD, cache, NULL);
	}
	session_free(&standin->session);
	str_take(&standin->outside, NULL);
	lock_free(&standin->only_one);
}
