#include "worktree/archive.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/caches.h"
#include "worktree/copies.h"
#include "worktree/erase.h"
#include "worktree/fetch.h"
#include "worktree/lfs.h"
#include "worktree/link.h"
#include "worktree/move.h"
#include "worktree/operation.h"
#include "worktree/peek.h"
#include "worktree/seed.h"
#include "worktree/size.h"
#include "worktree/strip.h"
#include "worktree/submodule/shelve.h"
#include "worktree/unsaved.h"

/* These exist only while the removal is under way. */
#define PLAN "plan"
#define KEEP_TMP "keep-tmp"
#define PLAIN_INDEX "plain-index"
#define SPENT_BRANCH "refs/spent"

char *archive_aside_path(const struct workspace *space)
{
	return str_format("%s.removing", space->tree);
}

int archive_set_aside(const struct workspace *space, struct error *err)
{
	auto_free char *aside = archive_aside_path(space);

	/* Unlocked, a worktree whose folder is away could be pruned by the user's git. */
	if (space->linked && link_lock(space, err) < 0)
		return -1;
	return fs_rename(AT_FDCWD, space->tree, AT_FDCWD, aside, err);
}

int archive_put_back(const struct workspace *space, struct error *err)
{
	auto_free char *aside = archive_aside_path(space);

	if (fs_exists(AT_FDCWD, aside)) {
		/* An editor may have made the folder again. If it has put files there, both stay.
		 */
		rmdir(space->tree);
		if (fs_rename(AT_FDCWD, aside, AT_FDCWD, space->tree, err) < 0)
			return -1;
	}
	return erase(AT_FDCWD, space->archive, err);
}

/* What the index and `others` hold beyond `head`. Staged content may be in no commit at all. */
static int pack_index(const struct git *git, bool this_worktree_only, const struct oid *head,
		      const struct oids *others, int dir, const char *name, struct error *err)
{
	auto_close int pack = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	auto_buf revisions = { 0 };
	auto_buf objects = { 0 };
	auto_buf names = { 0 };
	AUTO(oids) list = { 0 };

	if (pack < 0)
		return err_sys(err, "cannot create '%s'", name);
	oids_format(others, "", &revisions);
	if (oid_is_set(head))
		buf_format(&revisions, "^%s^{tree}\n", head->hex);
	if (git_run(git, err,
		    .args = ARGV("rev-list", "--objects", "--no-object-names",
				 this_worktree_only ? "--single-worktree" : "--objects",
				 "--indexed-objects", "--stdin"),
		    .input = &revisions, .out = &objects) < 0)
		return -1;
	oids_parse(&list, objects.data);
	oids_format(&list, "", &names);
	if (git_run(git, err, .args = ARGV("pack-objects", "--quiet", "--stdout"), .input = &names,
		    .output_fd = &pack) < 0)
		return -1;
	return fsync(pack) < 0 ? err_sys(err, "cannot write '%s'", name) : 0;
}

static int save_refs(const struct workspace *space, const struct refs *refs, const char *name,
		     struct error *err)
{
	auto_free char *path = path_join(space->archive, name);

	return refs_save(refs, path, err);
}

static int prepare_host_side(const struct workspace *space, const struct archive_request *request,
			     bool plain, int dir, struct oids *commits, struct error *err)
{
	AUTO(oids) others = { 0 };
	AUTO(refs) record = { 0 };
	AUTO(git_head) head = { 0 };
	AUTO(git) host = { 0 };
	struct oid branch;

	git_on_host_side(&host, space->common_dir, space->link);
	if (peek_head(&host, space->link, &head, err) < 0 ||
	    peek_branch(&host, space->branch, &branch, err) < 0 ||
	    operation_objects(&host, space->link, true, commits, &others, err) < 0 ||
	    copy_tree(AT_FDCWD, space->link, dir, ARCHIVE_HOST_GIT, err) < 0)
		return -1;
	if (!plain && pack_index(&host, true, &head.oid, &others, dir, ARCHIVE_HOST_PACK, err) < 0)
		return -1;
	if (oid_is_set(&head.oid)) {
		refs_add(&record, "", ARCHIVE_HOST_HEAD, &head.oid);
		record.items->target = str_dup(head.ref);
	}
	if (oid_is_set(&branch))
		refs_add(&record, "", ARCHIVE_HOST_BRANCH, &branch);
	if (oid_is_set(&request->spent_branch))
		refs_add(&record, "", SPENT_BRANCH, &request->spent_branch);
	refs_values(&record, commits);
	return save_refs(space, &record, ARCHIVE_HOST_REFS, err);
}

static int save_changed(const struct tree_status *status, int dir, struct error *err)
{
	auto_buf list = { 0 };

	VEC_EACH(path, &status->changed)
		buf_add_record(&list, *path);
	return fs_replace(dir, ARCHIVE_CHANGED, list.data, list.len, 0600, err);
}

static int save_plan(const struct view *view, const struct archive_request *request, int dir,
		     struct error *err)
{
	AUTO(strip_plan) plan = { 0 };

	if (strip_plan_make(view, request->survey, request->surveyed, &plan, err) < 0)
		return -1;
	/* Every repository in a cache has been shown to be saved, so those caches can go too. */
	if (!request->unsaved) {
		strv_add_all(&plan.caches, strv_argv(&request->survey->caches));
		strv_sort(&plan.caches);
	}
	return strip_plan_save(&plan, dir, PLAN, err);
}

int archive_save_git_dir(const struct view *view, struct snapshot *snapshot,
			 const struct oids *from_host, bool plain, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, view->space->archive, err);
	AUTO(oids) others = { 0 };

	if (dir < 0 ||
	    operation_objects(&view->git, view->place.git_dir, false, &snapshot->reflog, &others,
			      err) < 0 ||
	    fetch_save(view, snapshot, from_host, err) < 0 || lfs_save_for_good(view, err) < 0)
		return -1;
	if (!plain &&
	    pack_index(&view->git, false, &snapshot->head.oid, &others, dir, ARCHIVE_PACK, err) < 0)
		return -1;
	return save_refs(view->space, &snapshot->own, ARCHIVE_REFS, err);
}

int archive_prepare(const struct view *view, const struct archive_request *request,
		    struct error *err)
{
	const struct workspace *space = view->space;
	const struct tree_status *status = &request->survey->status;
	struct snapshot *snapshot = request->snapshot;
	/* An index that says nothing but what HEAD does is made again by restore. */
	bool plain = !request->unsaved && !status->flagged.len && oid_is_set(&snapshot->head.oid);
	auto_free char *outside = unsaved_worktree_outside(view, request->survey);
	AUTO(oids) from_host = { 0 };

	if (mkdir(space->archive, 0700) < 0)
		return err_sys(err, "cannot create '%s'", space->archive);
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);
	if (dir < 0 ||
	    (space->linked && prepare_host_side(space, request, plain, dir, &from_host, err) < 0) ||
	    archive_save_git_dir(view, snapshot, &from_host, plain, err) < 0 ||
	    shelve_prepare(view, request->survey, plain, err) < 0)
		return -1;
	if ((outside && fs_create(dir, KEEP_TMP, "", 0, 0600, err) < 0) ||
	    (plain && fs_create(dir, PLAIN_INDEX, "", 0, 0600, err) < 0) ||
	    save_changed(status, dir, err) < 0 || save_plan(view, request, dir, err) < 0 ||
	    fs_sync_dir(dir, ".", err) < 0)
		return -1;
	return fs_sync_dir(AT_FDCWD, space->dir, err);
}

static int move_tree(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *archived = path_join(space->archive, ARCHIVE_TREE);
	auto_free char *aside = archive_aside_path(space);
	AUTO(strip_plan) plan = { 0 };

	if (fs_exists(AT_FDCWD, aside) &&
	    (strip_plan_load(&plan, dir, PLAN, err) < 0 || strip_tree(aside, &plan, err) < 0))
		return -1;
	return move_folder(aside, archived, err) < 0 ? -1 : erase(dir, PLAN, err);
}

/* Temp files go, unless a worktree with unknown changes is among them. */
static int move_tmp(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *archived = path_join(space->archive, ARCHIVE_TMP);

	if (fs_exists(dir, KEEP_TMP) && move_folder(space->tmp, archived, err) < 0)
		return -1;
	return erase(AT_FDCWD, space->tmp, err);
}

static int move_git_dir(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *archived = path_join(space->archive, ARCHIVE_GIT);

	if (fs_exists(AT_FDCWD, space->git_dir) &&
	    fs_rename(AT_FDCWD, space->git_dir, dir, ARCHIVE_GIT, err) < 0)
		return -1;
	if (fs_exists(dir, PLAIN_INDEX) &&
	    (strip_paths(space->archive, ARGV(ARCHIVE_GIT "/index", ARCHIVE_HOST_GIT "/index"),
			 err) < 0 ||
	     erase(dir, PLAIN_INDEX, err) < 0))
		return -1;
	if (strip_paths(archived, ARGV(LFS_OBJECTS), err) < 0)
		return -1;
	copies_forget(space);
	return seed_drop_objects_and_refs(archived, err);
}

static int move_home(const struct workspace *space, int dir, struct error *err)
{
	if (!fs_exists(AT_FDCWD, space->home))
		return 0;
	/* The agent may have taken its own rights away, and a folder needs them to be moved. */
	chmod(space->home, 0700);
	if (strip_paths(space->home, cache_home_paths, err) < 0)
		return -1;
	return fs_rename(AT_FDCWD, space->home, dir, ARCHIVE_HOME, err);
}

int archive_files(const struct workspace *space, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);

	if (dir < 0 || move_tmp(space, dir, err) < 0 || move_tree(space, dir, err) < 0 ||
	    move_git_dir(space, dir, err) < 0 || shelve_drop(space, err) < 0)
		return -1;
	return move_home(space, dir, err);
}

int archive_unlink(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->archive, ARCHIVE_HOST_REFS);
	AUTO(refs) record = { 0 };

	if (link_remove(space, err) < 0)
		return -1;
	if (!space->linked)
		return 0;
	if (refs_load(&record, path, err) < 0)
		return -1;
	return link_delete_branch(space, refs_value(&record, SPENT_BRANCH), err);
}

int64_t archive_whole_bytes(const struct workspace *space, const char *tree, int64_t tree_bytes)
{
	auto_free char *submodules = path_join(space->dir, SUBMODULES);
	const char *const *parts =
		ARGV(space->git_dir, submodules, space->home, space->tmp, tree_bytes ? NULL : tree);
	AUTO(size_meter) meter = { 0 };
	int64_t total = tree_bytes;

	for (struct size size; *parts; parts++) {
		size_measure(&meter, AT_FDCWD, *parts, NULL, &size);
		total += size.total;
	}
	return total - meter.linked_elsewhere;
}

/* `dropped` is sorted. */
static void add_remains(const char *dir, const char *const *dropped, struct archive_size *size)
{
	AUTO(size_meter) meter = { 0 };
	auto_strv list = { 0 };

	strv_add_all(&list, dropped);
	size->total += size_measure_without(&meter, dir, &list);
	size->shared += meter.linked_elsewhere;
}

struct archive_size archive_estimate(const struct workspace *space, const struct survey *survey)
{
	auto_free char *pointer = path_join(space->tree, ".git");
	/* The archive's folder and the tree's; a list of refs for each side, as small as .git is.
	 */
	struct archive_size size = { .total = survey->lasting_bytes + size_of_entry(space->dir) +
					      size_of_entry(space->tree) +
					      (1 + space->linked) * size_of_entry(pointer),
				     .shared = survey->lasting_shared };

	add_remains(space->home, cache_home_paths, &size);
	add_remains(space->git_dir, ARGV("index", LFS_OBJECTS, "objects", "packed-refs", "refs"),
		    &size);
	if (space->linked)
		add_remains(space->link,
			    survey->submodules.len ? ARGV("index", "modules") : ARGV("index"),
			    &size);
	VEC_EACH(submodule, &survey->submodules)
		SIDE_EACH(side, submodule) {
			add_remains(side->git_dir,
				    ARGV("index", "modules", "objects", "packed-refs", "refs"),
				    &size);
			add_remains(side->dir, ARGV("copied-refs", "git", "host"), &size);
			size.total += size_of_entry(side->dir) + size_of_entry(pointer);
		}
	return size;
}
