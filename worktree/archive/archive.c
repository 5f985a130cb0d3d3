#include "worktree/archive/archive.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/walk.h"
#include "worktree/archive/commits.h"
#include "worktree/archive/nested.h"
#include "worktree/archive/recipes.h"
#include "worktree/archive/sidework.h"
#include "worktree/archive/strip.h"
#include "worktree/archive/submodules.h"
#include "worktree/checkout/written.h"
#include "worktree/files/size.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/lfs.h"
#include "worktree/private/link.h"
#include "worktree/private/seed.h"
#include "worktree/private/snapshot.h"
#include "worktree/sync/fetch.h"

/* These exist only while the removal is under way. */
#define PLAN "drop-plan"
#define PLAIN_INDEX "plain-index"
/* A removal that format 1 began leaves these. Its plan is not obeyed, so more is archived. */
#define OLD_PLAN "plan", "keep-tmp"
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

bool archive_has_files(const struct workspace *space)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, NULL);

	return dir >= 0 && (fs_exists(dir, ARCHIVE_TREE) || fs_exists(dir, ARCHIVE_HOME) ||
			    fs_exists(dir, ARCHIVE_TMP) || fs_exists(dir, ARCHIVE_GIT));
}

int archive_put_back(const struct workspace *space, struct error *err)
{
	auto_free char *aside = archive_aside_path(space);

	if (archive_has_files(space))
		return err_set(err,
			       "some of its files are in '%s': take what you need from there, "
			       "and move that folder away",
			       space->archive);
	if (fs_exists(AT_FDCWD, aside)) {
		/* An editor may have made the folder again. With files in it, both stay. */
		rmdir(space->tree);
		if (fs_rename(AT_FDCWD, aside, AT_FDCWD, space->tree, err) < 0)
			return -1;
	}
	return erase(AT_FDCWD, space->archive, err);
}

/* Pack the objects that `git rev-list` finds with these further options and revisions. */
static int pack_objects(const struct git *git, const char *const *options,
			const struct buf *revisions, int dir, const char *name, struct error *err)
{
	auto_close int pack = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	auto_buf objects = { 0 };
	auto_buf names = { 0 };
	auto_strv args = { 0 };
	AUTO(oids) list = { 0 };

	if (pack < 0)
		return err_sys(err, "cannot create '%s'", name);
	strv_add_all(&args, ARGV("rev-list", "--objects", "--no-object-names"));
	strv_add_all(&args, options);
	strv_add(&args, "--stdin");
	if (git_run(git, err, .args = strv_argv(&args), .input = revisions, .out = &objects) < 0)
		return -1;
	oids_parse(&list, objects.data);
	oids_format(&list, "", &names);
	if (git_run(git, err, .args = ARGV("pack-objects", "--quiet", "--stdout"), .input = &names,
		    .output_fd = &pack) < 0)
		return -1;
	return fsync(pack) < 0 ? err_sys(err, "cannot write '%s'", name) : 0;
}

/* What the index and `others` hold beyond `head`. Staged content may be in no commit at all. */
static int pack_index(const struct git *git, bool this_worktree_only, const struct oid *head,
		      const struct oids *others, int dir, const char *name, struct error *err)
{
	auto_buf revisions = { 0 };

	oids_format(others, "", &revisions);
	if (oid_is_set(head))
		buf_format(&revisions, "^%s^{tree}\n", head->hex);
	return pack_objects(git,
			    this_worktree_only ? ARGV("--single-worktree", "--indexed-objects")
					       : ARGV("--indexed-objects"),
			    &revisions, dir, name, err);
}

static int pack_refused(const struct confined_git *confined, int dir, struct error *err)
{
	AUTO(oids) refused = { 0 };
	auto_buf revisions = { 0 };

	refused_load(confined->space, &refused);
	if (!refused.len)
		return 0;
	oids_format(&refused, "", &revisions);
	buf_format(&revisions, "^%s\n", confined->space->base_commit);
	return pack_objects(&confined->git, ARGV("--ignore-missing"), &revisions, dir,
			    ARCHIVE_REFUSED_PACK, err);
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
	AUTO(git) host = git_on_host_side(space->common_dir, space->link);
	struct oid branch;

	if (refs_direct_head(&host, space->link, &head, err) < 0 ||
	    refs_direct_branch(&host, space->branch, &branch, err) < 0 ||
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

static int save_plan(const struct confined_git *confined, const struct archive_request *request,
		     int dir, struct error *err)
{
	const struct proof_request proof = { PROOF_REMOVE, confined->space, confined, request->scan,
					     request->unsaved };
	auto_free char *mask = str_format("%o", (unsigned)strip_umask_of(confined->place.tree));
	auto_free char *dropped = path_join(confined->space->archive, ARCHIVE_DROPPED);
	struct drop_plan *plan = request->plan;
	auto_strv unsaved = { 0 };

	if (nested_prepare(confined, request->scan, &unsaved, err) < 0 ||
	    (unsaved.len && fs_save_list(dir, SIDEWORK_REPOSITORIES, &unsaved, err) < 0) ||
	    proof_make_plan(&proof, plan, err) < 0)
		return -1;
	recipe_add(&plan->recipes, RECIPE_UMASK, mask, "");
	recipe_add(&plan->recipes, RECIPE_LINK, "", confined->space->link);
	if (fs_save_list(dir, RECIPES, &plan->recipes, err) < 0 ||
	    drops_save(&plan->drops, dropped, err) < 0)
		return -1;
	return strip_plan_save(plan, dir, PLAN, err);
}

int archive_save_git_dir(const struct confined_git *confined, struct snapshot *snapshot,
			 const struct oids *from_host, bool plain, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, confined->space->archive, err);
	AUTO(oids) others = { 0 };

	if (dir < 0 ||
	    operation_objects(&confined->git, confined->place.private_git_dir, false,
			      &snapshot->reflog, &others, err) < 0 ||
	    fetch_save(confined, snapshot, from_host, err) < 0 ||
	    lfs_save_for_good(confined, err) < 0 || commits_archive(confined->space, err) < 0 ||
	    pack_refused(confined, dir, err) < 0)
		return -1;
	if (!plain && pack_index(&confined->git, false, &snapshot->head.oid, &others, dir,
				 ARCHIVE_PACK, err) < 0)
		return -1;
	return save_refs(confined->space, &snapshot->own, ARCHIVE_REFS, err);
}

int archive_prepare(const struct confined_git *confined, const struct archive_request *request,
		    struct error *err)
{
	TRACE_STEP();
	const struct workspace *space = confined->space;
	const struct tree_status *status = &request->scan->status;
	struct snapshot *snapshot = request->snapshot;
	/* An index that says nothing but what HEAD does is made again by restore. */
	bool plain = !request->unsaved && !status->flagged.len && oid_is_set(&snapshot->head.oid) &&
		     !fs_has(space->private_git_dir, "worktrees");
	AUTO(oids) from_host = { 0 };

	if (mkdir(space->archive, 0700) < 0)
		return err_sys(err, "cannot create '%s'", space->archive);
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);
	if (dir < 0 ||
	    (space->linked && prepare_host_side(space, request, plain, dir, &from_host, err) < 0) ||
	    archive_save_git_dir(confined, snapshot, &from_host, plain, err) < 0 ||
	    shelve_prepare(confined, request->scan, plain, err) < 0)
		return -1;
	if ((plain && fs_create(dir, PLAIN_INDEX, "", 0, 0600, err) < 0) ||
	    fs_save_list(dir, ARCHIVE_CHANGED, &status->changed, err) < 0 ||
	    save_plan(confined, request, dir, err) < 0 || flush_path(space->archive, err) < 0)
		return -1;
	return flush_parent(confined->place.tree, err) < 0 ? -1 : flush_parent(space->archive, err);
}

static int strip_as_planned(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *aside = archive_aside_path(space);
	AUTO(drop_plan) plan = { 0 };
	struct stat st;

	if (lstat(aside, &st) == 0 && S_ISDIR(st.st_mode))
		chmod(aside, st.st_mode | S_IRWXU);
	if (strip_plan_load(&plan, dir, PLAN, err) < 0 ||
	    strip_session(space, aside, &plan, err) < 0)
		return -1;
	return erase_below(space->archive, ARGV(PLAN, OLD_PLAN), err);
}

static int move_folders(const struct workspace *space, struct error *err)
{
	auto_free char *aside = archive_aside_path(space);
	const struct {
		const char *place, *name;
	} parts[] = { { aside, ARCHIVE_TREE },
		      { space->tmp, ARCHIVE_TMP },
		      { space->home, ARCHIVE_HOME } };

	rmdir(space->tmp);
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		auto_free char *archived = path_join(space->archive, parts[i].name);

		if (move_folder(parts[i].place, archived, err) < 0)
			return -1;
	}
	return 0;
}

static int move_git_dir(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *archived = path_join(space->archive, ARCHIVE_GIT);

	if (fs_exists(AT_FDCWD, space->private_git_dir) &&
	    fs_rename(AT_FDCWD, space->private_git_dir, dir, ARCHIVE_GIT, err) < 0)
		return -1;
	if (fs_exists(dir, PLAIN_INDEX) &&
	    (erase_below(space->archive, ARGV(ARCHIVE_GIT "/index", ARCHIVE_HOST_GIT "/index"),
			 err) < 0 ||
	     erase(dir, PLAIN_INDEX, err) < 0))
		return -1;
	if (erase_below(archived, ARGV(LFS_OBJECTS), err) < 0)
		return -1;
	copied_refs_forget(space);
	return seed_drop_objects_and_refs(archived, err);
}

int archive_files(const struct workspace *space, struct error *err)
{
	TRACE_STEP();
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);

	if (dir < 0 || strip_as_planned(space, dir, err) < 0 || move_folders(space, err) < 0 ||
	    move_git_dir(space, dir, err) < 0 || shelve_drop(space, err) < 0 ||
	    erase_below(space->dir, ARGV(WRITTEN), err) < 0)
		return -1;
	return flush_path(space->archive, err);
}

int archive_unlink(const struct workspace *space, struct checkouts *known, struct error *err)
{
	auto_free char *path = path_join(space->archive, ARCHIVE_HOST_REFS);
	AUTO(refs) record = { 0 };

	if (link_remove(space, err) < 0)
		return -1;
	if (!space->linked)
		return 0;
	if (refs_load(&record, path, err) < 0)
		return -1;
	return link_delete_branch_among(space, refs_value(&record, SPENT_BRANCH), known, err);
}

int64_t archive_whole_bytes(const struct workspace *space, const char *tree, int64_t tree_bytes)
{
	auto_free char *submodules = path_join(space->dir, SUBMODULES);
	const char *const *parts = ARGV(space->private_git_dir, submodules, space->home, space->tmp,
					tree_bytes ? NULL : tree);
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

struct object_count {
	struct walker walker;
	int64_t bytes;
};

static enum walk_step count_object(struct walker *self, const struct walk_entry *entry,
				   UNUSED struct error *err)
{
	if (S_ISREG(entry->stat.stx_mode) && !str_starts(entry->path, "info/"))
		CONTAINER_OF(self, struct object_count, walker)->bytes +=
			(int64_t)entry->stat.stx_size;
	return WALK_ON;
}

/* The session's own objects are compressed already, and take as much again in a pack. */
static int64_t pack_estimate(const struct workspace *space)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, space->private_git_dir, NULL);
	auto_close int objects = fs_open_beneath(git_dir, "objects", O_DIRECTORY, NULL);
	struct object_count count = { .walker = { .visit = count_object,
						  .skip_unreadable = true } };

	if (objects >= 0)
		walk(objects, &count.walker, NULL);
	return count.bytes;
}

struct archive_size archive_estimate(const struct workspace *space, const struct tree_scan *scan,
				     const struct drop_plan *plan)
{
	auto_free char *pointer = path_join(space->tree, ".git");
	/* The archive's folder and the tree's, and a few lists that are as small as .git is. */
	struct archive_size size = { .total = scan->lasting_bytes + plan->spared_bytes +
					      size_of_entry(space->dir) +
					      size_of_entry(space->tree) +
					      (4 + space->linked) * size_of_entry(pointer),
				     .shared = scan->lasting_shared };

	add_remains(space->home, strv_argv(&plan->doomed[AREA_HOME]), &size);
	/* An empty temp folder is not archived. */
	int64_t before = size.total;
	add_remains(space->tmp, strv_argv(&plan->doomed[AREA_TMP]), &size);
	if (size.total - before == size_of_entry(space->tmp))
		size.total = before;
	int64_t block = size_of_entry(pointer);
	if (block)
		size.total += (pack_estimate(space) + block - 1) / block * block +
			      (plan->drops.len ? block : 0);
	add_remains(space->private_git_dir,
		    ARGV("index", LFS_OBJECTS, "objects", "packed-refs", "refs"), &size);
	if (space->linked)
		add_remains(space->link,
			    scan->submodules.len ? ARGV("index", "modules") : ARGV("index"), &size);
	VEC_EACH(submodule, &scan->submodules)
		SIDE_EACH(side, submodule) {
			add_remains(side->private_git_dir,
				    ARGV("index", "modules", "objects", "packed-refs", "refs"),
				    &size);
			add_remains(side->dir, ARGV("copied-refs", "git", "host"), &size);
			size.total += size_of_entry(side->dir) + size_of_entry(pointer);
		}
	return size;
}
