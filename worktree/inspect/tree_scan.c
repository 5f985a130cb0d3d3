#include "worktree/inspect/tree_scan.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/checkout/written.h"
#include "worktree/files/caches.h"
#include "worktree/files/size.h"

struct surveyor {
	struct walker walker;
	struct survey *survey;
	const struct drop_rules *rules;
	struct glance glance;
	bool glanced;
	struct size_meter lasting;
};

static void surveyor_free(struct surveyor *surveyor)
{
	glance_free(&surveyor->glance);
	size_meter_free(&surveyor->lasting);
}

/* The walk goes depth first, so only the cache that was found last can hold this path. */
static bool in_cache(const struct survey *survey, const char *path)
{
	return survey->caches.len &&
	       path_within(path, survey->caches.items[survey->caches.len - 1]);
}

static void note_stray(struct survey *survey, const struct walk_entry *entry)
{
	auto_free char *parent = path_dirname(entry->path);

	if (!survey->stray && strv_search(&survey->status.submodules, parent) &&
	    !fs_exists(entry->dir_fd, ".git"))
		survey->stray = str_dup(entry->path);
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

static void note_repository(struct survey *survey, const struct walk_entry *entry)
{
	auto_free char *parent = path_dirname(entry->path);
	bool with_tree = str_eq(entry->name, ".git") && !str_eq(entry->path, ".git");
	/* A bare one that git tracks is only files, such as a test's fixture. */
	bool bare = str_eq(entry->name, "HEAD") && fs_is_dir(entry->dir_fd, "objects") &&
		    fs_is_dir(entry->dir_fd, "refs") && !strstr(entry->path, "/.git/") &&
		    tree_status_ignores(&survey->status, parent);

	VEC_EACH(part, &survey->parts)
		if (str_eq(part->path, parent))
			return;
	if (with_tree || bare)
		strv_add_owned(&survey->repositories, STEAL(parent));
}

/* Whether a glance has seen all of this folder, and git has found nothing in it either. */
static bool is_plain(const struct surveyor *surveyor, const char *folder)
{
	return !path_holds_any(folder, &surveyor->glance.strangers) &&
	       !path_holds_any(folder, &surveyor->survey->status.changed) &&
	       path_holds_any(folder, &surveyor->survey->status.files);
}

/* It is not enough that git ignores all that is in it: the folder itself must be ignored. */
static enum cache_kind kind_of(const struct surveyor *surveyor, const struct walk_entry *entry)
{
	const struct tree_status *status = &surveyor->survey->status;

	if (!tree_status_ignores(status, entry->path) ||
	    (!path_within_any(entry->path, &status->ignored) &&
	     !cache_ignores_itself(entry->dir_fd, entry->name)))
		return CACHE_NONE;
	if (surveyor->rules && is_named_cache(&surveyor->rules->caches, entry))
		return CACHE_TOOL;
	return cache_kind_of(entry->dir_fd, entry->name);
}

static void examine(struct surveyor *surveyor, const struct walk_entry *entry)
{
	struct survey *survey = surveyor->survey;
	const struct tree_status *status = &survey->status;
	const char *path = entry->path;

	if (str_in(entry->name, ARGV(".git", "HEAD")))
		note_repository(survey, entry);
	if (in_cache(survey, path))
		return;
	if (status->submodules.len)
		note_stray(survey, entry);
	if (!S_ISDIR(entry->stat.stx_mode)) {
		if (!strv_search(&status->files, path) || strv_search(&status->changed, path))
			survey->lasting_bytes += size_count(&surveyor->lasting, &entry->stat);
		return;
	}
	enum cache_kind kind = kind_of(surveyor, entry);
	if (kind == CACHE_SCRATCH)
		strv_add(&survey->scratch, path);
	if (kind != CACHE_NONE)
		strv_add(&survey->caches, path);
	else if (!path_holds_any(path, &status->files))
		survey->lasting_bytes += size_count(&surveyor->lasting, &entry->stat);
}

/* Folders that the glance has not looked into are marked. */
static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct surveyor *surveyor = CONTAINER_OF(self, struct surveyor, walker);
	struct glance *glance = &surveyor->glance;
	bool is_folder = S_ISDIR(entry->stat.stx_mode);
	bool seen = surveyor->glanced && !entry->is_marked && !str_eq(entry->path, ".git") &&
		    !strv_search(&glance->strangers, entry->path);

	if (entry->is_mount)
		return err_set(err, "a filesystem is mounted at '%s'", entry->path);
	if (seen && is_folder && is_plain(surveyor, entry->path))
		return WALK_SKIP;
	examine(surveyor, entry);
	if (seen)
		return WALK_ON;
	glance->bytes += (int64_t)entry->stat.stx_blocks * S_BLKSIZE;
	glance->has_hard_links |= !is_folder && entry->stat.stx_nlink > 1;
	return is_folder ? WALK_MARK : WALK_ON;
}

/* A `build` that another repository tracks, say, is not ours to call a cache. */
static void spare_other_repositories(struct survey *survey)
{
	struct strv caches = { 0 };

	VEC_EACH(cache, &survey->caches) {
		auto_free char *parent = path_dirname(*cache);

		if (!path_within_any(parent, &survey->repositories))
			strv_add(&caches, *cache);
	}
	strv_free(&survey->caches);
	survey->caches = caches;
}

/* Whatever makes this fail is found again, and reported, by git or by the walk. */
static bool take_glance(const struct view *view, int tree, struct surveyor *surveyor)
{
	const struct workspace *space = view->space;
	auto_close int git_dir =
		space->direct ? -1 : fs_open_dir(AT_FDCWD, view->place.private_git_dir, NULL);
	struct survey *survey = surveyor->survey;
	AUTO(index) written = { 0 };

	written_load(space, &written);
	if (git_dir < 0 ||
	    index_read(&survey->index, git_dir, strlen(space->base_commit) / 2, NULL) < 0 ||
	    glance_take(tree, &survey->index, &written, &surveyor->glance, NULL) < 0) {
		index_free(&survey->index);
		return false;
	}
	survey->touched = surveyor->glance.touched;
	surveyor->glance.touched = (struct strv){ 0 };
	return true;
}

static bool matches_head(const struct view *view, const struct oid *head, struct surveyor *surveyor)
{
	auto_free char *revision = str_format("%s^{tree}", head->hex);
	struct oid tree;

	if (!oid_is_set(head) || git_resolve(&view->git, revision, &tree, NULL) < 0 ||
	    !glance_index_makes(&surveyor->survey->index, &tree))
		return false;
	surveyor->survey->head = *head;
	surveyor->survey->head_tree = tree;
	return true;
}

static int read_status(const struct view *view, const struct oid *head, int tree,
		       struct surveyor *surveyor, struct error *err)
{
	struct tree_status *status = &surveyor->survey->status;

	surveyor->glanced = take_glance(view, tree, surveyor);
	if (!surveyor->glanced || !matches_head(view, head, surveyor))
		return tree_status_read(&view->git, view->scratch_index, tree, status, err);
	return tree_status_complete(&view->git, view->scratch_index, tree, &surveyor->survey->index,
				    &surveyor->glance, status, err);
}

const struct survey_part *survey_part_of(const struct survey *survey,
					 const struct submodule *submodule)
{
	VEC_EACH(part, &survey->parts)
		if (part->submodule == submodule)
			return part;
	return NULL;
}

static void add_below(struct strv *list, const char *folder, const struct strv *paths)
{
	VEC_EACH(path, paths)
		strv_add_owned(list, path_join(folder, *path));
}

static int add_part(const struct view *view, int tree, const struct survey_part *part,
		    struct tree_status *whole, struct error *err)
{
	auto_close int top = fs_open_beneath(tree, part->path, O_DIRECTORY, err);
	AUTO(tree_status) status = { 0 };
	AUTO(view) inner = { 0 };

	view_submodule(view, part->submodule->sides, part->path, &inner);
	if (top < 0 || tree_status_read(&inner.git, inner.scratch_index, top, &status, err) < 0)
		return err_wrap(err, "in the submodule '%s'", part->path);
	add_below(&whole->files, part->path, &status.files);
	add_below(&whole->submodules, part->path, &status.submodules);
	add_below(&whole->changed, part->path, &status.changed);
	add_below(&whole->ignored, part->path, &status.ignored);
	add_below(&whole->flagged, part->path, &status.flagged);
	return 0;
}

static int read_parts(const struct view *view, int tree, struct survey *survey, struct error *err)
{
	struct tree_status *status = &survey->status;

	if (submodules_load(view->space, &survey->submodules, err) < 0)
		return -1;
	/* Each part adds its own gitlinks to the list. */
	for (size_t i = 0; i < status->submodules.len; i++) {
		const char *path = status->submodules.items[i];
		const struct submodule *submodule = submodules_at(&survey->submodules, tree, path);

		if (!submodule || survey_part_of(survey, submodule))
			continue;
		struct survey_part *part = VEC_PUSH(&survey->parts);
		*part = (struct survey_part){ submodule, str_dup(path) };
		if (add_part(view, tree, part, status, err) < 0)
			return -1;
	}
	struct strv *lists[] = { &status->files, &status->submodules, &status->changed,
				 &status->ignored, &status->flagged };
	for (size_t i = 0; survey->parts.len && i < ARRAY_LEN(lists); i++)
		strv_sort(lists[i]);
	return 0;
}

int survey_tree_quickly(const struct view *view, const struct oid *head, struct survey *survey,
			struct error *err)
{
	AUTO(surveyor)
	surveyor = { .walker.visit = visit, .survey = survey, .rules = view->space->rules };
	auto_close int tree = fs_open_dir(AT_FDCWD, view->place.tree, err);

	if (tree < 0 || read_status(view, head, tree, &surveyor, err) < 0 ||
	    read_parts(view, tree, survey, err) < 0 || walk(tree, &surveyor.walker, err) < 0)
		return view->stalled ? view_explain_stall(view, err)
				     : err_wrap(err, "in '%s'", view->space->tree);
	if (surveyor.glanced && !surveyor.glance.has_hard_links)
		survey->bytes = surveyor.glance.bytes;
	survey->lasting_shared = surveyor.lasting.linked_elsewhere;
	strv_sort(&survey->repositories);
	spare_other_repositories(survey);
	strv_sort(&survey->caches);
	strv_sort(&survey->scratch);
	return 0;
}

int survey_tree(const struct view *view, struct survey *survey, struct error *err)
{
	return survey_tree_quickly(view, &(struct oid){ 0 }, survey, err);
}

void survey_free(struct survey *survey)
{
	VEC_EACH(part, &survey->parts)
		free(part->path);
	free(STEAL(survey->parts.items));
	submodules_free(&survey->submodules);
	tree_status_free(&survey->status);
	strv_free(&survey->caches);
	strv_free(&survey->scratch);
	index_free(&survey->index);
	strv_free(&survey->touched);
	strv_free(&survey->repositories);
	str_take(&survey->stray, NULL);
}
