#include "worktree/rebuild.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/archive.h"
#include "worktree/checkout.h"
#include "worktree/erase.h"
#include "worktree/link.h"
#include "worktree/move.h"
#include "worktree/seed.h"
#include "worktree/strip.h"
#include "worktree/submodule/shelve.h"

#define RESTORING "sessions: restore"
/* The files that git is to write. Kept, since after a crash one may be there but cut short. */
#define MISSING "missing"
/* The new .git file is written beside the tree, so that no crash leaves a part of it in there. */
#define NEW_LINK "link"

enum {
	LIST_LIMIT = 1024 * 1024 * 1024
};

static int load_refs(const struct workspace *space, const char *name, struct refs *refs,
		     struct error *err)
{
	auto_free char *path = path_join(space->archive, name);

	return refs_load(refs, path, err);
}

static int unpack(const struct git *git, int dir, const char *name, struct error *err)
{
	auto_close int pack = openat(dir, name, O_RDONLY | O_CLOEXEC);

	if (pack < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read '%s'", name);
	return git_run(git, err, .args = ARGV("unpack-objects", "-q"), .input_fd = &pack);
}

static int ensure_index(const struct git *git, const char *git_dir, struct error *err)
{
	auto_free char *index = path_join(git_dir, "index");

	if (fs_exists(AT_FDCWD, index))
		return 0;
	return git_run(git, err, .args = ARGV("read-tree", "HEAD"));
}

/* If the branch has moved on or is in use elsewhere, HEAD stays detached, and the branch as it is.
 */
static int restore_branch(const struct git *host, const struct workspace *space,
			  const struct refs *record, struct error *err)
{
	const struct ref *head = refs_find(record, ARCHIVE_HOST_HEAD);
	auto_free char *user = NULL;
	struct oid now;

	if (git_resolve(host, space->branch, &now, err) < 0)
		return -1;
	/* This fails if another branch has since taken the name as a folder. */
	if (!oid_is_set(&now))
		refs_swap(host, space->branch, &now, refs_value(record, ARCHIVE_HOST_BRANCH),
			  RESTORING, NULL);
	if (!head || !head->target)
		return 0;
	if (git_resolve(host, head->target, &now, err) < 0 ||
	    link_checked_out_at(host, head->target, &user, err) < 0)
		return -1;
	return user || !oid_eq(&now, &head->oid) ? 0
						 : head_attach(host, head->target, RESTORING, err);
}

static int restore_host_side(const struct workspace *space, const struct refs *record, int dir,
			     struct error *err)
{
	auto_free char *saved = path_join(space->archive, ARCHIVE_HOST_GIT);
	AUTO(git) host = { 0 };

	git_on_host_side(&host, space->common_dir, space->link);
	/* What ties a worktree to its repository, git has just written afresh. */
	if (strip_paths(saved,
			ARGV("HEAD", "commondir", "gitdir", "index.lock", "locked", "reftable"),
			err) < 0 ||
	    unpack(&host, dir, ARCHIVE_HOST_PACK, err) < 0 ||
	    copy_tree(AT_FDCWD, saved, AT_FDCWD, space->link, err) < 0 ||
	    ensure_index(&host, space->link, err) < 0)
		return -1;
	return restore_branch(&host, space, record, err);
}

int rebuild_link(struct workspace *space, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);
	auto_free char *dot_git = path_join(space->tree, ".git");
	AUTO(refs) record = { 0 };
	auto_buf link = { 0 };
	struct oid commit;

	if (dir < 0 || (space->linked && load_refs(space, ARCHIVE_HOST_REFS, &record, err) < 0))
		return -1;
	commit = *refs_value(&record, ARCHIVE_HOST_HEAD);
	if (!oid_is_set(&commit))
		oid_parse(&commit, space->base_commit);
	if (link_create(space, &commit, NULL, err) < 0 ||
	    (space->linked && restore_host_side(space, &record, dir, err) < 0))
		return -1;
	if (fs_read(AT_FDCWD, dot_git, LIST_LIMIT, &link, err) < 0 ||
	    fs_replace(dir, NEW_LINK, link.data, link.len, 0666, err) < 0)
		return -1;
	if (renameat(dir, NEW_LINK, dir, ARCHIVE_TREE "/.git") < 0 || unlink(dot_git) < 0 ||
	    rmdir(space->tree) < 0)
		return err_sys(err, "cannot move '%s'", dot_git);
	return 0;
}

/* Every tracked file that is not there, but for those that the user had deleted. */
static int list_missing(const struct view *view, int dir, const char *folder, struct buf *missing,
			struct error *err)
{
	auto_free char *list = path_join(workspace_session(view->space)->archive, ARCHIVE_CHANGED);
	auto_strv changed = { 0 };
	auto_buf records = { 0 };
	size_t offset = 0;

	if (fs_exists(dir, MISSING))
		return fs_read(dir, MISSING, LIST_LIMIT, missing, err);
	if (fs_read(AT_FDCWD, list, LIST_LIMIT, &records, err) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&records, &offset));)
		strv_add(&changed, path);
	if (git_run(&view->git, err, .args = ARGV("ls-files", "--deleted", "-z"), .out = &records) <
	    0)
		return -1;
	offset = 0;
	for (const char *path; (path = buf_next_record(&records, &offset));) {
		auto_free char *from_top = path_join(folder, path);

		if (!strv_search(&changed, from_top))
			buf_add_record(missing, path);
	}
	return fs_replace(dir, MISSING, missing->data, missing->len, 0600, err);
}

int rebuild_refs(const struct workspace *space, const char *git_dir, struct error *err)
{
	AUTO(refs) own = { 0 };

	if (load_refs(space, ARCHIVE_REFS, &own, err) < 0 ||
	    seed_objects_and_refs(space, git_dir, &own, err) < 0)
		return -1;
	return strip_paths(git_dir, ARGV("index.lock"), err);
}

int rebuild_index(const struct view *view, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, view->space->archive, err);

	if (dir < 0 || unpack(&view->git, dir, ARCHIVE_PACK, err) < 0)
		return -1;
	return ensure_index(&view->git, view->place.git_dir, err);
}

int rebuild_files(const struct view *view, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, view->space->archive, err);
	auto_buf missing = { 0 };

	if (dir < 0 || list_missing(view, dir, folder, &missing, err) < 0)
		return -1;
	return checkout_paths(view, &missing, err);
}

int rebuild_content(const struct workspace *space, struct error *err)
{
	auto_free char *tree = path_join(space->archive, ARCHIVE_TREE);
	auto_free char *git_dir = path_join(space->archive, ARCHIVE_GIT);
	struct workspace_place place = { .tree = tree, .git_dir = git_dir };
	AUTO(view) view = { 0 };

	if (rebuild_refs(space, git_dir, err) < 0 || unshelve_git_dirs(space, err) < 0 ||
	    view_open(&view, space, &place, SANDBOX_WRITE, err) < 0 ||
	    rebuild_index(&view, err) < 0 || unshelve_files(&view, err) < 0)
		return -1;
	return rebuild_files(&view, "", err);
}

int rebuild_abandon(const struct workspace *space, struct error *err)
{
	auto_free char *git_dir = path_join(space->archive, ARCHIVE_GIT);
	auto_free char *dot_git = path_join(space->tree, ".git");

	if (fs_is_dir(AT_FDCWD, space->common_dir) && link_remove(space, err) < 0)
		return -1;
	unlink(dot_git);
	rmdir(space->tree);
	return seed_drop_objects_and_refs(git_dir, err) < 0 ? -1 : shelve_drop(space, err);
}

int rebuild_place(const struct workspace *space, struct error *err)
{
	const struct {
		const char *name, *place;
	} parts[] = {
		{ ARCHIVE_GIT, space->git_dir },
		{ ARCHIVE_HOME, space->home },
		{ ARCHIVE_TMP, space->tmp },
		{ ARCHIVE_TREE, space->tree },
	};

	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		auto_free char *from = path_join(space->archive, parts[i].name);

		if (move_folder(from, parts[i].place, err) < 0)
			return -1;
	}
	return erase(AT_FDCWD, space->archive, err);
}
