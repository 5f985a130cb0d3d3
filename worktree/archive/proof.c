#include "worktree/archive/proof.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/archive/nested.h"
#include "worktree/archive/proof_scratch.h"
#include "worktree/archive/proof_tracked.h"
#include "worktree/archive/recipes.h"
#include "worktree/checkout/include.h"
#include "worktree/files/size.h"

enum { MAX_NAMED_IN_FOLDER = 100 };

struct cache {
	enum area area;
	const char *path;
};

struct proof {
	const struct proof_request *request;
	struct drop_plan *plan;
	int64_t allowance;
	int tops[AREA_COUNT]; /* -1 for an area that is left alone */
	struct cache *items;
	size_t len, cap;
	struct scratch scratch;
	struct size_meter meter;
};

static void proof_free(struct proof *proof)
{
	for (enum area area = 0; area < AREA_COUNT; area++)
		fd_close(&proof->tops[area]);
	free(proof->items);
	scratch_free(&proof->scratch);
	size_meter_free(&proof->meter);
}

struct timespec proof_now(void)
{
	struct timespec now;

	/* The clock that stamps files, which lags behind the precise one. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return now;
}

char *area_name(enum area area, const char *path)
{
	static const char *const tops[] = {
		[AREA_TREE] = "", [AREA_HOME] = "~", [AREA_TMP] = "/tmp"
	};

	return str_eq(path, ".") ? str_dup(tops[area]) : path_join(tops[area], path);
}

/* The folder that holds `path`, reached through no link, or -1. */
static int open_parent(int top, const char *path)
{
	auto_free char *parent = path_dirname(path);

	return fs_open_beneath(top, parent, O_DIRECTORY, NULL);
}

static int64_t measure(struct size_meter *meter, int top, const char *path)
{
	auto_close int parent = open_parent(top, path);
	struct size size = { 0 };

	if (parent >= 0)
		size_measure(meter, parent, path_basename(path), NULL, &size);
	return size.total;
}

static int add_cache(struct proof *proof, enum area area, const char *path, enum cache_kind kind,
		     struct error *err)
{
	const struct strv *repositories = &proof->scratch.repositories[area];
	auto_close int dir = fs_open_beneath(proof->tops[area], path, O_PATH | O_DIRECTORY, NULL);
	auto_free char *parent = path_dirname(path);

	/* What lies in another repository is not ours to call a cache. */
	if (dir < 0 || strv_search(repositories, ".") || path_within_any(parent, repositories))
		return 0;
	*VEC_PUSH(proof) = (struct cache){ area, path };
	return scratch_add(&proof->scratch, area, proof->tops[area], path, kind, err);
}

static int add_tree_caches(struct proof *proof, struct error *err)
{
	const struct tree_scan *scan = proof->request->scan;

	proof->tops[AREA_TREE] = fs_open_dir(AT_FDCWD, proof->request->confined->place.tree, err);
	if (proof->tops[AREA_TREE] < 0)
		return -1;
	proof->scratch.tree_is_saved = !proof->request->unsaved;
	strv_add_all(&proof->scratch.repositories[AREA_TREE], strv_argv(&scan->repositories));
	VEC_EACH(cache, &scan->caches)
		if (add_cache(proof, AREA_TREE, *cache,
			      strv_search(&scan->scratch, *cache) ? CACHE_SCRATCH : CACHE_TOOL,
			      err) < 0)
			return -1;
	return 0;
}

/* False if the folder is not there, or cannot be looked through. It then stays as it is. */
static bool open_area(struct proof *proof, enum area area, const char *folder)
{
	proof->tops[area] = fs_open_dir(AT_FDCWD, folder, NULL);
	return proof->tops[area] >= 0 &&
	       nested_find(proof->tops[area], &proof->scratch.repositories[area], NULL) == 0;
}

static int add_home_caches(struct proof *proof, struct error *err)
{
	const char *home = proof->request->space->home;

	if (!cache_is_in_home(home) || !open_area(proof, AREA_HOME, home))
		return 0;
	for (const char *const *path = cache_home_paths; *path; path++)
		if (add_cache(proof, AREA_HOME, *path, CACHE_TOOL, err) < 0)
			return -1;
	return add_cache(proof, AREA_HOME, CACHE_HOME_SCRATCH, CACHE_SCRATCH, err);
}

static bool is_removing(const struct proof_request *request)
{
	return request->purpose == PROOF_REMOVE || request->purpose == PROOF_PREVIEW;
}

/* In a folder that the user has made read-only, it stays. Removal opens only the tree's own. */
static bool may_delete(const struct proof *proof, enum area area, const char *path)
{
	auto_close int parent = open_parent(proof->tops[area], path);

	return parent >= 0 &&
	       (faccessat(parent, ".", W_OK, 0) == 0 ||
		(area == AREA_TREE && is_removing(proof->request) && !strchr(path, '/')));
}

/* Add the highest paths at or below `path` of which nothing is kept. */
static void list_unkept(const struct proof *proof, enum area area, const char *path,
			struct strv *doomed)
{
	const struct strv *kept = &proof->scratch.kept[area];
	int top = proof->tops[area];
	bool is_top = str_eq(path, ".");
	auto_strv names = { 0 };

	if (strv_search(kept, path))
		return;
	if (!is_top && !path_holds_any(path, kept)) {
		if (may_delete(proof, area, path))
			strv_add(doomed, path);
		return;
	}
	auto_close int dir = fs_open_beneath(top, path, O_DIRECTORY, NULL);
	if (dir >= 0)
		fs_list(dir, &names, NULL);
	fd_close(&dir);
	strv_sort(&names);
	VEC_EACH(name, &names) {
		auto_free char *below = path_join(is_top ? "" : path, *name);

		list_unkept(proof, area, below, doomed);
	}
}

/* Where the store lies below /tmp, the sandbox makes an empty folder on the way to it. */
static bool is_our_mount_point(const struct proof *proof, const char *path)
{
	auto_close int dir = fs_open_beneath(proof->tops[AREA_TMP], path, O_DIRECTORY, NULL);
	auto_free char *inside = area_name(AREA_TMP, path);
	auto_strv names = { 0 };

	return path_within(proof->request->space->dir, inside) && dir >= 0 &&
	       fs_list(dir, &names, NULL) == 0 && !names.len;
}

/* `paths` lie in `folder`, which stands for them if they are many. Returns their bytes. */
static int64_t doom(struct proof *proof, enum area area, const char *folder,
		    const struct strv *paths)
{
	struct drops *drops = &proof->plan->drops;
	int64_t total = 0;

	VEC_EACH(path, paths) {
		int64_t bytes = measure(&proof->meter, proof->tops[area], *path);

		strv_add(&proof->plan->doomed[area], *path);
		if (area == AREA_TMP && is_our_mount_point(proof, *path))
			continue;
		total += bytes;
		if (paths->len <= MAX_NAMED_IN_FOLDER)
			*VEC_PUSH(drops) = (struct drop){ area_name(area, *path), .bytes = bytes };
	}
	if (paths->len > MAX_NAMED_IN_FOLDER)
		*VEC_PUSH(drops) = (struct drop){ area_name(area, folder), total, .partial = true };
	return total;
}

static void doom_caches(struct proof *proof)
{
	AUTO(size_meter) spared = { 0 };

	scratch_choose(&proof->scratch, proof->allowance);
	VEC_EACH(cache, proof) {
		auto_strv paths = { 0 };

		list_unkept(proof, cache->area, cache->path, &paths);
		doom(proof, cache->area, cache->path, &paths);
		if (paths.len)
			strv_add_owned(&proof->plan->caches, area_name(cache->area, cache->path));
	}
	VEC_EACH(path, &proof->scratch.kept[AREA_TREE])
		proof->plan->spared_bytes += measure(&spared, proof->tops[AREA_TREE], *path);
	strv_add_all(&proof->plan->foreign, strv_argv(&proof->scratch.foreign));
}

/* The ignored file or folder that `path` is or lies in, unless a cache or repository has it. */
static const char *ignored_unit(const struct tree_scan *scan, const char *path, const char *last)
{
	if (path_within_any(path, &scan->caches) || path_within_any(path, &scan->repositories) ||
	    strv_search(&scan->status.files, path))
		return NULL;
	if (last && path_within(path, last))
		return last;
	VEC_EACH(ignored, &scan->status.ignored)
		if (path_within(path, *ignored))
			return *ignored;
	return NULL;
}

/* A copied folder is judged as a whole, since a part of it is no use to anyone. */
static void judge_copies(struct proof *proof, const char *unit, const struct included *files,
			 size_t count, int64_t *left)
{
	auto_close int checkout = fs_open_dir(AT_FDCWD, proof->request->space->checkout, NULL);
	int tree = proof->tops[AREA_TREE];
	AUTO(size_meter) meter = { 0 };
	auto_strv unchanged = { 0 };
	int64_t bytes = measure(&meter, tree, unit);

	if (bytes < *left) {
		*left -= bytes;
		return;
	}
	for (size_t i = 0; checkout >= 0 && i < count; i++) {
		if (!may_delete(proof, AREA_TREE, files[i].path) ||
		    !include_is_unchanged(checkout, tree, &files[i]))
			continue;
		strv_add(&unchanged, files[i].path);
		recipe_add(&proof->plan->recipes, RECIPE_INCLUDED, "", files[i].path);
	}
	proof->plan->spared_bytes -= doom(proof, AREA_TREE, unit, &unchanged);
}

static void doom_copies(struct proof *proof)
{
	const struct tree_scan *scan = proof->request->scan;
	AUTO(included_files) files = { 0 };
	int64_t left = proof->allowance;

	if (proof->allowance >= 0)
		include_list(proof->request->space, &files);
	for (size_t first = 0, end = 1; first < files.len; first = end++) {
		const char *unit = ignored_unit(scan, files.items[first].path, NULL);

		while (unit && end < files.len &&
		       ignored_unit(scan, files.items[end].path, unit) == unit)
			end++;
		if (unit)
			judge_copies(proof, unit, files.items + first, end - first, &left);
	}
}

int proof_make_plan(const struct proof_request *request, struct drop_plan *plan, struct error *err)
{
	const struct workspace *space = request->space;
	bool removing = is_removing(request);
	AUTO(proof)
	proof = { .request = request,
		  .plan = plan,
		  .allowance = space->rules ? space->rules->keep_up_to : -1,
		  .tops = { -1, -1, -1 } };

	if (request->purpose != PROOF_RETIRE &&
	    (add_tree_caches(&proof, err) < 0 || add_home_caches(&proof, err) < 0))
		return -1;
	if (request->purpose != PROOF_TRIM && open_area(&proof, AREA_TMP, space->tmp) &&
	    add_cache(&proof, AREA_TMP, ".", CACHE_SCRATCH, err) < 0)
		return -1;
	doom_caches(&proof);
	if (removing)
		doom_copies(&proof);
	for (enum area area = 0; area < AREA_COUNT; area++)
		strv_sort(&plan->doomed[area]);
	plan->freed_bytes = drops_bytes(&plan->drops) - proof.meter.linked_elsewhere;
	return removing ? proof_tracked(request, plan, err) : 0;
}

void drop_plan_shrink(struct drop_plan *plan)
{
	strv_free(&plan->tracked);
	strv_free(&plan->recipes);
	for (enum area area = 0; area < AREA_COUNT; area++)
		strv_free(&plan->doomed[area]);
}

void drop_plan_free(struct drop_plan *plan)
{
	drop_plan_shrink(plan);
	drops_free(&plan->drops);
	strv_free(&plan->caches);
	strv_free(&plan->foreign);
	*plan = (struct drop_plan){ 0 };
}

int drops_save(const struct drops *drops, const char *path, struct error *err)
{
	auto_strv records = { 0 };

	VEC_EACH(drop, drops)
		strv_format(&records, "%lld%c%s", (long long)drop->bytes, drop->partial ? '~' : ' ',
			    drop->path);
	return drops->len ? fs_save_list(AT_FDCWD, path, &records, err) : 0;
}

void drops_load(struct drops *drops, const char *path)
{
	auto_strv records = { 0 };

	fs_load_list(AT_FDCWD, path, &records, NULL);
	VEC_EACH(record, &records) {
		char *rest = NULL;
		int64_t bytes = strtoll(*record, &rest, 10);

		if (*rest)
			*VEC_PUSH(drops) = (struct drop){ str_dup(rest + 1), bytes, *rest == '~' };
	}
}

int64_t drops_bytes(const struct drops *drops)
{
	int64_t total = 0;

	VEC_EACH(drop, drops)
		total += drop->bytes;
	return total;
}

void drops_free(struct drops *drops)
{
	VEC_EACH(drop, drops)
		free(drop->path);
	VEC_FREE(drops);
}
