#include "worktree/inspect/tree_scan.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/walk.h"
#include "worktree/checkout/written.h"
#include "worktree/files/caches.h"
#include "worktree/files/size.h"

struct scanner {
	struct walker walker;
	struct tree_scan *scan;
	const struct drop_rules *rules;
	struct stat_compare compared;
	bool glanced;
	struct size_meter lasting;
};

static void scanner_free(struct scanner *scanner)
{
	stat_compare_free(&scanner->compared);
	size_meter_free(&scanner->lasting);
}

/* The walk goes depth first, so only the cache that was found last can hold this path. */
static bool in_cache(const struct tree_scan *scan, const char *path)
{
	return scan->caches.len && path_within(path, scan->caches.items[scan->caches.len - 1]);
}

static void note_stray(struct tree_scan *scan, const struct walk_entry *entry)
{
	auto_free char *parent = path_dirname(entry->path);

	if (!scan->stray && strv_search(&scan->status.submodules, parent) &&
	    !fs_exists(entry->dir_fd, ".git"))
		scan->stray = str_dup(entry->path);
}

static bool is_named_cache(const struct strv *globs, const struct walk_entry *entry)
{
	/* As in .gitignore, a pattern with a slash in front or inside is anchored at the top. */
	for (size_t i = 0; i < globs->len; i++) {
		const char *glob = globs->items[i];
		auto_free char *bare = str_ndup(glob, strlen(glob) - str_ends(glob, "/"));
		const char *anywhere = str_after(bare, "**/");

		if (anywhere) {
			for (const char *tail = entry->path; tail; tail = strchr(tail + 1, '/'))
				if (fnmatch(anywhere, tail + (*tail == '/'), FNM_PATHNAME) == 0)
					return true;
		} else if (fnmatch(bare + (*bare == '/'),
				   strchr(bare, '/') ? entry->path : entry->name,
				   FNM_PATHNAME) == 0) {
			return true;
		}
	}
	return false;
}

static void note_repository(struct tree_scan *scan, const struct walk_entry *entry)
{
	auto_free char *parent = path_dirname(entry->path);
	bool with_tree = str_eq(entry->name, ".git") && !str_eq(entry->path, ".git");
	/* A bare one that git tracks is only files, such as a test's fixture. */
	bool bare = str_eq(entry->name, "HEAD") && fs_is_dir(entry->dir_fd, "objects") &&
		    fs_is_dir(entry->dir_fd, "refs") && !strstr(entry->path, "/.git/") &&
		    tree_status_ignores(&scan->status, parent);

	VEC_EACH(part, &scan->parts)
		if (str_eq(part->path, parent))
			return;
	if (with_tree || bare)
		strv_add_owned(&scan->repositories, STEAL(parent));
}

/* Whether a stat comparison has seen all of this folder, and git has found nothing in it either. */
static bool is_plain(const struct scanner *scanner, const char *folder)
{
	return !path_holds_any(folder, &scanner->compared.strangers) &&
	       !path_holds_any(folder, &scanner->scan->status.changed) &&
	       path_holds_any(folder, &scanner->scan->status.files);
}

/* It is not enough that git ignores all that is in it: the folder itself must be ignored. */
static enum cache_kind kind_of(const struct scanner *scanner, const struct walk_entry *entry)
{
	const struct tree_status *status = &scanner->scan->status;

	if (!tree_status_ignores(status, entry->path) ||
	    (!path_within_any(entry->path, &status->ignored) &&
	     !cache_ignores_itself(entry->dir_fd, entry->name)))
		return CACHE_NONE;
	if (scanner->rules && is_named_cache(&scanner->rules->caches, entry))
		return CACHE_TOOL;
	return cache_kind_of(entry->dir_fd, entry->name);
}

static void examine(struct scanner *scanner, const struct walk_entry *entry)
{
	struct tree_scan *scan = scanner->scan;
	const struct tree_status *status = &scan->status;
	const char *path = entry->path;

	if (str_in(entry->name, ARGV(".git", "HEAD")))
		note_repository(scan, entry);
	if (in_cache(scan, path))
		return;
	if (status->submodules.len)
		note_stray(scan, entry);
	if (!S_ISDIR(entry->stat.stx_mode)) {
		if (!strv_search(&status->files, path) || strv_search(&status->changed, path))
			scan->lasting_bytes += size_count(&scanner->lasting, &entry->stat);
		return;
	}
	enum cache_kind kind = kind_of(scanner, entry);
	if (kind == CACHE_SCRATCH)
		strv_add(&scan->scratch, path);
	if (kind != CACHE_NONE)
		strv_add(&scan->caches, path);
	else if (!path_holds_any(path, &status->files))
		scan->lasting_bytes += size_count(&scanner->lasting, &entry->stat);
}

/* Folders that the stat comparison has not looked into are marked. */
static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct scanner *scanner = CONTAINER_OF(self, struct scanner, walker);
	struct stat_compare *compared = &scanner->compared;
	bool is_folder = S_ISDIR(entry->stat.stx_mode);
	bool seen = scanner->glanced && !entry->is_marked && !str_eq(entry->path, ".git") &&
		    !strv_search(&compared->strangers, entry->path);

	if (entry->is_mount)
		return err_set(err, "a filesystem is mounted at '%s'", entry->path);
	if (seen && is_folder && is_plain(scanner, entry->path))
		return WALK_SKIP;
	examine(scanner, entry);
	if (seen)
		return WALK_ON;
	compared->bytes += (int64_t)entry->stat.stx_blocks * S_BLKSIZE;
	compared->has_hard_links |= !is_folder && entry->stat.stx_nlink > 1;
	return is_folder ? WALK_MARK : WALK_ON;
}

/* A `build` that another repository tracks, say, is not ours to call a cache. */
static void spare_other_repositories(struct tree_scan *scan)
{
	struct strv caches = { 0 };

	VEC_EACH(cache, &scan->caches) {
		auto_free char *parent = path_dirname(*cache);

		if (!path_within_any(parent, &scan->repositories))
			strv_add(&caches, *cache);
	}
	strv_free(&scan->caches);
	scan->caches = caches;
}

/* Whatever makes this fail is found again, and reported, by git or by the walk. */
static bool compare_with_index(const struct confined_git *confined, int tree,
			       struct scanner *scanner)
{
	const struct workspace *space = confined->space;
	auto_close int git_dir =
		space->direct ? -1 : fs_open_dir(AT_FDCWD, confined->place.private_git_dir, NULL);
	struct tree_scan *scan = scanner->scan;
	AUTO(index) written = { 0 };
	auto_error reason = { 0 };

	written_load(space, &written);
	if (git_dir < 0 ||
	    index_read(&scan->index, git_dir, strlen(space->base_commit) / 2, &reason) < 0 ||
	    stat_compare_take(tree, &scan->index, &written, &scanner->compared, &reason) < 0) {
		trace("fallback: git reads the tree: %s",
		      str_or(reason.message, "there is no private index"));
		index_free(&scan->index);
		return false;
	}
	scan->touched = scanner->compared.touched;
	scanner->compared.touched = (struct strv){ 0 };
	return true;
}

static bool matches_head(const struct confined_git *confined, const struct oid *head,
			 struct scanner *scanner)
{
	auto_free char *revision = str_format("%s^{tree}", head->hex);
	struct oid tree;

	if (!oid_is_set(head) || git_resolve(&confined->git, revision, &tree, NULL) < 0 ||
	    !stat_compare_index_makes(&scanner->scan->index, &tree))
		return false;
	scanner->scan->head = *head;
	scanner->scan->head_tree = tree;
	return true;
}

static int read_status(const struct confined_git *confined, const struct oid *head, int tree,
		       struct scanner *scanner, struct error *err)
{
	struct tree_status *status = &scanner->scan->status;

	scanner->glanced = compare_with_index(confined, tree, scanner);
	if (!scanner->glanced || !matches_head(confined, head, scanner))
		return tree_status_read(&confined->git, confined->scratch_index, tree, status, err);
	return tree_status_complete(&confined->git, confined->scratch_index, tree,
				    &scanner->scan->index, &scanner->compared, status, err);
}

const struct tree_scan_part *tree_scan_part_of(const struct tree_scan *scan,
					       const struct submodule *submodule)
{
	VEC_EACH(part, &scan->parts)
		if (part->submodule == submodule)
			return part;
	return NULL;
}

static void add_below(struct strv *list, const char *folder, const struct strv *paths)
{
	VEC_EACH(path, paths)
		strv_add_owned(list, path_join(folder, *path));
}

static int add_part(const struct confined_git *confined, int tree,
		    const struct tree_scan_part *part, struct tree_status *whole, struct error *err)
{
	auto_close int top = fs_open_beneath(tree, part->path, O_DIRECTORY, err);
	AUTO(tree_status) status = { 0 };
	AUTO(confined_git) inner = { 0 };

	confined_git_submodule(confined, part->submodule->sides, part->path, &inner);
	if (top < 0 || tree_status_read(&inner.git, inner.scratch_index, top, &status, err) < 0)
		return err_wrap(err, "in the submodule '%s'", part->path);
	add_below(&whole->files, part->path, &status.files);
	add_below(&whole->submodules, part->path, &status.submodules);
	add_below(&whole->changed, part->path, &status.changed);
	add_below(&whole->ignored, part->path, &status.ignored);
	add_below(&whole->flagged, part->path, &status.flagged);
	return 0;
}

static int read_parts(const struct confined_git *confined, int tree, struct tree_scan *scan,
		      struct error *err)
{
	struct tree_status *status = &scan->status;

	if (submodules_load(confined->space, &scan->submodules, err) < 0)
		return -1;
	/* Each part adds its own gitlinks to the list. */
	for (size_t i = 0; i < status->submodules.len; i++) {
		const char *path = status->submodules.items[i];
		const struct submodule *submodule = submodules_at(&scan->submodules, tree, path);

		if (!submodule || tree_scan_part_of(scan, submodule))
			continue;
		struct tree_scan_part *part = VEC_PUSH(&scan->parts);
		*part = (struct tree_scan_part){ submodule, str_dup(path) };
		if (add_part(confined, tree, part, status, err) < 0)
			return -1;
	}
	struct strv *lists[] = { &status->files, &status->submodules, &status->changed,
				 &status->ignored, &status->flagged };
	for (size_t i = 0; scan->parts.len && i < ARRAY_LEN(lists); i++)
		strv_sort(lists[i]);
	return 0;
}

int tree_scan_take_quickly(const struct confined_git *confined, const struct oid *head,
			   struct tree_scan *scan, struct error *err)
{
	AUTO(scanner)
	scanner = { .walker.visit = visit, .scan = scan, .rules = confined->space->rules };
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->place.tree, err);

	if (tree < 0 || read_status(confined, head, tree, &scanner, err) < 0 ||
	    read_parts(confined, tree, scan, err) < 0 || walk(tree, &scanner.walker, err) < 0)
		return confined->stalled ? confined_git_explain_stall(confined, err)
					 : err_wrap(err, "in '%s'", confined->space->tree);
	if (scanner.glanced && !scanner.compared.has_hard_links)
		scan->bytes = scanner.compared.bytes;
	scan->lasting_shared = scanner.lasting.linked_elsewhere;
	strv_sort(&scan->repositories);
	spare_other_repositories(scan);
	strv_sort(&scan->caches);
	strv_sort(&scan->scratch);
	return 0;
}

int tree_scan_take(const struct confined_git *confined, struct tree_scan *scan, struct error *err)
{
	return tree_scan_take_quickly(confined, &(struct oid){ 0 }, scan, err);
}

void tree_scan_free(struct tree_scan *scan)
{
	VEC_EACH(part, &scan->parts)
		free(part->path);
	free(STEAL(scan->parts.items));
	submodules_free(&scan->submodules);
	tree_status_free(&scan->status);
	strv_free(&scan->caches);
	strv_free(&scan->scratch);
	index_free(&scan->index);
	strv_free(&scan->touched);
	strv_free(&scan->repositories);
	str_take(&scan->stray, NULL);
}
