#include "worktree/archive/rebuild.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/archive/archive.h"
#include "worktree/archive/commits.h"
#include "worktree/archive/nested.h"
#include "worktree/archive/recipes.h"
#include "worktree/archive/submodules.h"
#include "worktree/checkout/checkout.h"
#include "worktree/checkout/include.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"
#include "worktree/git/refs_direct.h"
#include "worktree/inspect/stat_compare.h"
#include "worktree/private/link.h"
#include "worktree/private/seed.h"
#include "worktree/private/submodule.h"

#define RESTORING "sessions: restore"
/* The files that are to be written. Kept, since after a crash one may be there but cut short. */
#define MISSING "missing"
/* The new .git file is written beside the tree, so that no crash leaves a part of it in there. */
#define NEW_LINK "link"
/* Marks a tree that holds no other repository, and so no path that placing would have to change. */
#define NOTHING_NESTED "nothing-nested"

enum { LINK_LIMIT = 16 * 1024 };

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

/* What the session's files are made with, for as long as this lasts. */
struct making {
	struct recipes recipes;
	bool has_umask;
	mode_t usual_umask;
};

static int making_begin(struct making *making, const struct workspace *space, struct error *err)
{
	if (recipes_load(workspace_session(space), &making->recipes, err) < 0)
		return -1;
	const struct recipe *mask = recipes_find(&making->recipes, RECIPE_UMASK);
	making->has_umask = mask;
	if (mask)
		making->usual_umask = umask((mode_t)strtoul(mask->value, NULL, 8));
	return 0;
}

static void making_free(struct making *making)
{
	if (making->has_umask)
		umask(making->usual_umask);
	recipes_free(&making->recipes);
}

static int load_changed(const struct workspace *space, struct strv *changed, struct error *err)
{
	auto_free char *list = path_join(workspace_session(space)->archive, ARCHIVE_CHANGED);

	return fs_load_list(AT_FDCWD, list, changed, err);
}

/* As `read-tree HEAD`, which reads each tree twice. */
static bool index_head_quickly(const struct workspace *space, const char *git_dir)
{
	AUTO(git) host = git_on_host(space->common_dir);
	AUTO(git_head) head = { 0 };
	AUTO(index) index = { 0 };
	auto_buf file = { 0 };

	if (!refs_direct_try_head(NULL, git_dir, &head) || hash_load(NULL) < 0 ||
	    listing_read(&host, head.oid.hex, &index, NULL) < 0)
		return false;
	record_format(&index, &file);
	return index_write_file(&file, git_dir, NULL) == 0;
}

/* An index without a pack was not archived: any that is there is left from an earlier try. */
static int ensure_index(const struct workspace *space, const struct git *git, const char *git_dir,
			const char *pack, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);
	auto_strv changed = { 0 };

	if (dir < 0 || unpack(git, dir, pack, err) < 0)
		return -1;
	if (!fs_exists(dir, pack) && erase_below(git_dir, ARGV("index"), err) < 0)
		return -1;
	if (!fs_has(git_dir, "index"))
		return index_head_quickly(space, git_dir)
			       ? 0
			       : git_run(git, err, .args = ARGV("read-tree", "HEAD"));
	if (!rewritten_was_followed(space))
		return 0;
	return load_changed(space, &changed, err) < 0
		       ? -1
		       : rewritten_move_index(git, &changed, folder, err);
}

int rebuild_commits_of(const struct workspace *space, const char *const *git_dirs,
		       struct commits_found *found, struct error *err)
{
	auto_free char *base_name = str_format("%sbase", space->durable);
	AUTO(refs) saved = { 0 };
	AUTO(refs) now = { 0 };

	if (commits_load_refs(space, &saved, err) < 0 || commits_list_refs(space, &now, err) < 0)
		return -1;
	if (!commits_were_rewritten(space, &now))
		return commits_return(space, &saved, &now, &found->displaced, err);
	found->new_base = *refs_value(&now, base_name);
	if (!oid_is_set(&found->new_base))
		return err_set(err, "the history has been rewritten, and '%s' has gone", base_name);
	return rewritten_follow(space, &saved, &now, git_dirs, err);
}

int rebuild_commits(const struct workspace *space, struct commits_found *found, struct error *err)
{
	auto_free char *host_side = path_join(space->archive, ARCHIVE_HOST_GIT);
	auto_free char *git_dir = path_join(space->archive, ARCHIVE_GIT);

	if (unshelve_commits(space, err) < 0)
		return -1;
	return rebuild_commits_of(space, ARGV(git_dir, host_side), found, err);
}

/* If the branch has moved or is checked out elsewhere, leave it, and leave HEAD detached. */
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

static int restore_host_side(const struct workspace *space, const struct refs *record,
			     struct error *err)
{
	auto_free char *saved = path_join(space->archive, ARCHIVE_HOST_GIT);
	AUTO(git) host = git_on_host_side(space->common_dir, space->link);

	/* What ties a worktree to its repository, git has just written afresh. */
	if (erase_below(saved,
			ARGV("HEAD", "commondir", "gitdir", "index.lock", "locked", "reftable"),
			err) < 0 ||
	    copy_tree(AT_FDCWD, saved, AT_FDCWD, space->link, err) < 0)
		return -1;
	/* An index that was not archived is made once the files are back. */
	if (fs_has(space->archive, ARCHIVE_HOST_PACK) &&
	    ensure_index(space, &host, space->link, ARCHIVE_HOST_PACK, "", err) < 0)
		return -1;
	return restore_branch(&host, space, record, err);
}

int rebuild_link(struct workspace *space, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->archive, err);
	auto_free char *dot_git = path_join(space->tree, ".git");
	AUTO(refs) record = { 0 };
	AUTO(making) making = { 0 };
	auto_buf link = { 0 };
	struct oid commit;

	if (dir < 0 || making_begin(&making, space, err) < 0 ||
	    (space->linked && load_refs(space, ARCHIVE_HOST_REFS, &record, err) < 0))
		return -1;
	commit = *refs_value(&record, ARCHIVE_HOST_HEAD);
	if (!oid_is_set(&commit))
		oid_parse(&commit, space->base_commit);
	if (link_create(space, &commit, NULL, err) < 0 ||
	    (space->linked && restore_host_side(space, &record, err) < 0))
		return -1;
	if (fs_read(AT_FDCWD, dot_git, LINK_LIMIT, &link, err) < 0 ||
	    fs_replace(dir, NEW_LINK, link.data, link.len, 0666, err) < 0)
		return -1;
	if (renameat(dir, NEW_LINK, dir, ARCHIVE_TREE "/.git") < 0 || unlink(dot_git) < 0 ||
	    rmdir(space->tree) < 0)
		return err_sys(err, "cannot move '%s'", dot_git);
	return 0;
}

/* Every tracked file that is not there, but for those that the user had deleted. */
static int list_missing(const struct confined_git *confined, int top, const char *folder,
			struct strv *missing, struct error *err)
{
	auto_free char *list = path_join(confined->space->archive, MISSING);
	auto_strv changed = { 0 };
	auto_buf records = { 0 };
	size_t offset = 0;

	if (fs_load_list(AT_FDCWD, list, missing, err) < 0)
		return -1;
	VEC_EACH(path, missing) {
		auto_free char *parent = path_dirname(*path);
		auto_close int dir = fs_open_beneath(top, parent, O_DIRECTORY, NULL);

		unlinkat(dir, path_basename(*path), 0);
	}
	strv_free(missing);
	if (load_changed(confined->space, &changed, err) < 0 ||
	    git_run(&confined->git, err, .args = ARGV("ls-files", "--deleted", "-z"),
		    .out = &records) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&records, &offset));) {
		auto_free char *from_top = path_join(folder, path);

		if (!strv_search(&changed, from_top))
			strv_add(missing, path);
	}
	return fs_save_list(AT_FDCWD, list, missing, err);
}

int rebuild_refs(const struct workspace *space, const char *git_dir, struct error *err)
{
	AUTO(refs) own = { 0 };

	if (load_refs(space, ARCHIVE_REFS, &own, err) < 0 ||
	    seed_objects_and_refs(space, git_dir, &own, err) < 0)
		return -1;
	return erase_below(git_dir, ARGV("index.lock"), err);
}

int rebuild_index(const struct confined_git *confined, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, confined->space->archive, err);

	if (dir < 0 || unpack(&confined->git, dir, ARCHIVE_REFUSED_PACK, err) < 0)
		return -1;
	return ensure_index(confined->space, &confined->git, confined->place.private_git_dir,
			    ARCHIVE_PACK, folder, err);
}

int rebuild_files(const struct confined_git *confined, int tree, const char *folder, int64_t *bytes,
		  struct error *err)
{
	auto_close int top = fs_open_beneath(tree, str_or(folder, "."), O_DIRECTORY, err);
	AUTO(making) making = { 0 };
	auto_strv missing = { 0 };
	auto_buf rest = { 0 };
	bool indexed = false;
	int status = 0;

	if (top < 0 || making_begin(&making, confined->space, err) < 0 ||
	    list_missing(confined, top, folder, &missing, err) < 0)
		return -1;
	if (making.recipes.len && !rewritten_was_followed(confined->space) &&
	    recipes_write(confined, &making.recipes, top, folder, &missing, &indexed, bytes, err) <
		    0)
		return -1;
	if (indexed)
		return 0;
	strv_to_records(&missing, &rest);
	if (rest.len && checkout_paths(confined, &rest, err) < 0)
		return -1;
	if (rest.len && syncfs(top) < 0)
		return err_sys(err, "cannot write the files of '%s'", confined->space->tree);
	/* This only spares the first `git status` from reading the files. */
	git_run(&confined->git, NULL, .args = ARGV("update-index", "-q", "--unmerged", "--refresh"),
		.status = &status);
	*confined->git.stalled = false;
	return 0;
}

static int copy_included(const struct workspace *space, int tree, struct rebuilt *rebuilt,
			 struct error *err)
{
	AUTO(recipes) recipes = { 0 };

	if (recipes_load(space, &recipes, err) < 0)
		return -1;
	VEC_EACH(recipe, &recipes) {
		bool gone = false;

		if (recipe->kind == RECIPE_INCLUDED &&
		    include_copy_again(space, tree, recipe->path, &gone, err) < 0)
			return err_wrap(err, "cannot copy '%s' again", recipe->path);
		if (recipe->kind == RECIPE_INCLUDED)
			strv_add(gone ? &rebuilt->lost : &rebuilt->copied, recipe->path);
	}
	return 0;
}

void rebuilt_free(struct rebuilt *rebuilt)
{
	strv_free(&rebuilt->copied);
	strv_free(&rebuilt->lost);
}

/* With the status of the files, which spares the host's git from reading them all. */
static bool share_index(const struct workspace *space, const struct git *host, const char *git_dir)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	AUTO(index) index = { 0 };
	auto_buf file = { 0 };
	struct oid tree;

	if (dir < 0 || hash_load(NULL) < 0 ||
	    index_read(&index, dir, strlen(space->base_commit) / 2, NULL) < 0 ||
	    git_resolve(host, "HEAD^{tree}", &tree, NULL) < 0)
		return false;
	/* A filter may have written that index, so its own cache tree proves nothing. */
	record_cache_tree(&index);
	if (!stat_compare_index_makes(&index, &tree))
		return false;
	record_format(&index, &file);
	return index_write_file(&file, space->link, NULL) == 0;
}

static int rebuild_host_index(const struct workspace *space, const char *git_dir, struct error *err)
{
	AUTO(git) host = git_on_host_side(space->common_dir, space->link);

	if (fs_has(space->archive, ARCHIVE_HOST_PACK) || share_index(space, &host, git_dir))
		return 0;
	return ensure_index(space, &host, space->link, ARCHIVE_HOST_PACK, "", err);
}

/* Before the tracked files are back, while there is little to look through. */
static int mark_if_nothing_nested(const struct workspace *space, int tree, struct error *err)
{
	auto_free char *mark = path_join(space->archive, NOTHING_NESTED);
	auto_strv repositories = { 0 };

	if (erase(AT_FDCWD, mark, err) < 0 || nested_find(tree, &repositories, err) < 0)
		return -1;
	if (fs_has(space->dir, SUBMODULES) || repositories.len != 1 ||
	    !str_eq(repositories.items[0], "."))
		return 0;
	return fs_create(AT_FDCWD, mark, "", 0, 0600, err);
}

/* What the record of written files cannot mend. It covers no submodule, and no copy of the tree. */
static int flush_unrecorded(const struct workspace *space, const struct workspace_place *place,
			    const struct recipes *recipes, struct error *err)
{
	auto_strv made = { 0 };

	if (fs_has(space->dir, SUBMODULES) || !path_within(space->tree, space->dir))
		return flush_path(space->dir, err);
	strv_add_all(&made, ARGV(".", ".git"));
	VEC_EACH(recipe, recipes)
		if (recipe->kind != RECIPE_UMASK && recipe->kind != RECIPE_LINK)
			strv_add(&made, recipe->path);
	if (flush_files(place->tree, &made, err) < 0)
		return -1;
	return flush_path(place->private_git_dir, err);
}

int rebuild_content(const struct workspace *space, struct rebuilt *rebuilt, struct error *err)
{
	TRACE_STEP();
	auto_free char *tree = path_join(space->archive, ARCHIVE_TREE);
	auto_free char *git_dir = path_join(space->archive, ARCHIVE_GIT);
	struct workspace_place place = { .tree = tree, .private_git_dir = git_dir };
	auto_close int top = fs_open_dir(AT_FDCWD, tree, err);
	AUTO(making) making = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (top < 0 || making_begin(&making, space, err) < 0 ||
	    mark_if_nothing_nested(space, top, err) < 0 || rebuild_refs(space, git_dir, err) < 0 ||
	    unshelve_git_dirs(space, err) < 0 ||
	    confined_git_open(&confined, space, &place, SANDBOX_WRITE, err) < 0 ||
	    rebuild_index(&confined, "", err) < 0 || unshelve_files(&confined, err) < 0 ||
	    rebuild_files(&confined, top, "", &rebuilt->bytes, err) < 0 ||
	    copy_included(space, top, rebuilt, err) < 0 ||
	    (space->linked && rebuild_host_index(space, git_dir, err) < 0))
		return -1;
	return flush_unrecorded(space, &place, &making.recipes, err) < 0 ? -1
									 : link_flush(space, err);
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
		{ ARCHIVE_GIT, space->private_git_dir },
		{ ARCHIVE_HOME, space->home },
		{ ARCHIVE_TMP, space->tmp },
		{ ARCHIVE_TREE, space->tree },
	};
	AUTO(recipes) recipes = { 0 };

	if (recipes_load(space, &recipes, err) < 0)
		return -1;
	/* The worktree may have another name in the repository now, and the pool another number. */
	const struct recipe *link = recipes_find(&recipes, RECIPE_LINK);
	const struct path_change changes[] = { { link ? link->path : NULL, space->link }, { 0 } };
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		auto_free char *from = path_join(space->archive, parts[i].name);
		bool plain =
			parts[i].place == space->tree && fs_has(space->archive, NOTHING_NESTED);

		if ((!plain && nested_repoint(from, changes, space->pool, err) < 0) ||
		    move_folder(from, parts[i].place, err) < 0)
			return -1;
	}
	if (flush_parent(space->tree, err) < 0 || fs_sync_dir(AT_FDCWD, space->dir, err) < 0)
		return -1;
	return erase(AT_FDCWD, space->archive, err);
}
