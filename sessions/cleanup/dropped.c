#include "sessions/cleanup/dropped.h"

#include "base/fs.h"
#include "base/path.h"
#include "worktree/caches.h"
#include "worktree/size.h"

void dropped_select(const struct survey *survey, bool unsaved, struct strv *in_tree)
{
	VEC_EACH(cache, &survey->caches) {
		bool spared = false;

		VEC_EACH(repository, &survey->repositories)
			spared = spared || path_within(*repository, *cache);
		if (!spared || !unsaved)
			strv_add(in_tree, *cache);
	}
}

/* The folder that holds `path`, reached through no link, or -1. */
static int open_parent(const char *root, const char *path)
{
	auto_close int top = fs_open_dir(AT_FDCWD, root, NULL);
	auto_free char *parent = path_dirname(path);

	return top < 0 ? -1 : fs_open_beneath(top, parent, O_DIRECTORY, NULL);
}

void dropped_name(const struct workspace *space, const struct strv *in_tree, struct strv *names)
{
	strv_add_all(names, strv_argv(in_tree));
	for (const char *const *path = cache_home_paths; *path; path++) {
		auto_close int parent = open_parent(space->home, *path);

		if (parent >= 0 && fs_exists(parent, path_basename(*path)))
			strv_format(names, "~/%s", *path);
	}
}

static int64_t bytes_below(struct size_meter *meter, const char *root, const char *const *paths)
{
	int64_t total = 0;

	for (; *paths; paths++) {
		auto_close int parent = open_parent(root, *paths);
		struct size size = { 0 };

		if (parent >= 0)
			size_measure(meter, parent, path_basename(*paths), NULL, &size);
		total += size.total;
	}
	return total;
}

int64_t dropped_bytes(const struct workspace *space, const struct strv *in_tree)
{
	AUTO(size_meter) meter = { 0 };
	int64_t total = bytes_below(&meter, space->tree, strv_argv(in_tree)) +
			bytes_below(&meter, space->home, cache_home_paths);

	return total - meter.linked_elsewhere;
}
