#include "worktree/warm/candidates.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/files/caches.h"
#include "worktree/git/index.h"
#include "worktree/private/confined_git.h"
#include "worktree/warm/installed.h"

/* Patterns, separated by spaces. Without a lock file, the manifests stand for it. */
static const struct {
	const char *locks, *manifests;
} projects[] = {
	[KIND_NODE] = { "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock "
			"bun.lockb",
			"package.json" },
	[KIND_PYTHON] = { "uv.lock poetry.lock pdm.lock Pipfile.lock pylock.toml "
			  "*requirements*.txt",
			  "pyproject.toml setup.py setup.cfg Pipfile" },
	[KIND_COMPOSER] = { "composer.lock", "composer.json" },
};

#define MANIFESTS                                                                                  \
	"package.json", "pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "composer.json"
#define OUTPUT_FOLDERS "build build-* _build out obj bin dist target .deps .libs"
#define OUTPUT_FILES "*.o *.d *.a *.lo *.gch *.tsbuildinfo"
/* Whole environments, which name the checkout; and bytecode, which goes by whole seconds. */
#define NEVER_OUTPUT "node_modules .tox .nox .git __pycache__"

struct search {
	int checkout, tree;
	enum warmth warmth;
	struct strv found[KIND_BUILD + 1];
	struct buf question; /* for git: which of these does the tree ignore? */
	struct strv ignored;
};

static void search_free(struct search *search)
{
	fd_close(&search->checkout);
	fd_close(&search->tree);
	for (size_t i = 0; i < ARRAY_LEN(search->found); i++)
		strv_free(&search->found[i]);
	buf_free(&search->question);
	strv_free(&search->ignored);
}

static char *below(const char *folder, const char *name)
{
	return str_eq(folder, ".") ? str_dup(name) : path_join(folder, name);
}

static void list_names(int top, const char *folder, struct strv *names)
{
	auto_close int dir = fs_open_beneath(top, folder, O_DIRECTORY, NULL);

	if (dir >= 0)
		fs_list(dir, names, NULL);
	strv_sort(names);
}

/* Dependencies lie beside a manifest, and build output anywhere. */
static void list_folders(const struct workspace *space, enum warmth warmth, struct strv *folders)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, space->private_git_dir, NULL);
	AUTO(index) index = { 0 };

	strv_add(folders, ".");
	if (git_dir < 0 || index_read(&index, git_dir, strlen(space->base_commit) / 2, NULL) < 0)
		return;
	VEC_EACH(entry, &index) {
		if (warmth != WARM_ALL && !str_in(path_basename(entry->path), ARGV(MANIFESTS)))
			continue;
		auto_free char *folder = path_dirname(entry->path);
		if (!str_eq(folder, folders->items[folders->len - 1]))
			strv_add(folders, folder);
	}
	strv_sort(folders);
}

static bool classify(int dir, const char *name, mode_t mode, enum warmth warmth,
		     enum warm_kind *kind)
{
	auto_free char *environment = path_join(name, "pyvenv.cfg");

	*kind = KIND_BUILD;
	if (!S_ISDIR(mode))
		return warmth == WARM_ALL && S_ISREG(mode) && path_matches_any(name, OUTPUT_FILES);
	enum cache_kind cache = cache_kind_of(dir, name);
	if (str_in(name, ARGV("node_modules", "vendor")))
		*kind = *name == 'n' ? KIND_NODE : KIND_COMPOSER;
	else if (fs_exists(dir, environment))
		*kind = KIND_PYTHON;
	if (*kind != KIND_BUILD)
		return cache == CACHE_TOOL;
	return warmth == WARM_ALL && !path_matches_any(name, NEVER_OUTPUT) &&
	       (cache != CACHE_NONE || path_matches_any(name, OUTPUT_FOLDERS));
}

static void search_folder(struct search *search, const char *folder)
{
	auto_close int dir = fs_open_beneath(search->checkout, folder, O_DIRECTORY, NULL);
	auto_strv theirs = { 0 };
	auto_strv ours = { 0 };

	list_names(search->tree, folder, &ours);
	if (dir >= 0 && ours.len)
		fs_list(dir, &theirs, NULL);
	VEC_EACH(name, &theirs) {
		enum warm_kind kind;
		struct stat st;

		if (strv_search(&ours, *name) ||
		    fstatat(dir, *name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !classify(dir, *name, st.st_mode, search->warmth, &kind))
			continue;
		auto_free char *path = below(folder, *name);
		strv_add(&search->found[kind], path);
		if (S_ISDIR(st.st_mode) && cache_ignores_itself(dir, *name)) {
			strv_add(&search->ignored, path);
			continue;
		}
		/* With "./", git reads no magic into a leading colon. */
		buf_format(&search->question, "./%s%s", path, S_ISDIR(st.st_mode) ? "/" : "");
		buf_add_char(&search->question, '\0');
	}
}

/* The base's rules count, since what they do not ignore would be the session's own work. */
static int find_ignored(const struct workspace *space, struct search *search, struct error *err)
{
	AUTO(confined_git) confined = { 0 };
	auto_buf answer = { 0 };
	size_t offset = 0;

	if (search->question.len &&
	    (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0 ||
	     git_run(&confined.git, err,
		     .args = ARGV("check-ignore", "--no-index", "-z", "--stdin"),
		     .input = &search->question, .out = &answer, .yes = &(bool){ false }) < 0))
		return -1;
	for (const char *path; (path = buf_next_record(&answer, &offset));) {
		path = str_or(str_after(path, "./"), path);
		strv_add_owned(&search->ignored,
			       str_ndup(path, strlen(path) - str_ends(path, "/")));
	}
	strv_sort(&search->ignored);
	return 0;
}

static void list_matching(int top, const char *folder, const char *patterns, struct strv *paths)
{
	auto_strv names = { 0 };

	list_names(top, folder, &names);
	VEC_EACH(name, &names)
		if (path_matches_any(*name, patterns))
			strv_add_owned(paths, below(folder, *name));
}

/* A workspace has no lock file of its own: that of the nearest folder above it counts. */
static char *project_of(const struct search *search, enum warm_kind kind, const char *path)
{
	auto_free char *folder = str_dup(path);

	while (kind == KIND_NODE && !str_eq(folder, ".")) {
		auto_strv locks = { 0 };

		str_take(&folder, path_dirname(folder));
		list_matching(search->tree, folder, projects[kind].locks, &locks);
		if (locks.len)
			return STEAL(folder);
	}
	return kind == KIND_BUILD ? str_dup(path) : path_dirname(path);
}

static void add_to_group(struct warm_groups *groups, enum warm_kind kind, const char *project,
			 const char *path)
{
	struct warm_group *group = NULL;

	/* Two environments beside one lock file have nothing to do with each other. */
	VEC_EACH(other, groups)
		if (kind != KIND_PYTHON && other->kind == kind && str_eq(other->project, project))
			group = other;
	if (!group) {
		group = VEC_PUSH(groups);
		*group = (struct warm_group){ .kind = kind, .project = str_dup(project) };
	}
	strv_add(&group->paths, path);
	char **last = &group->paths.items[group->paths.len - 1];
	if (strlen(path) < strlen(*group->paths.items)) {
		char *first = *group->paths.items;

		*group->paths.items = *last;
		*last = first;
	}
}

/* Why the group does not suit the tree, or NULL. The caller frees. */
static char *find_misfit(const struct search *search, const struct warm_group *group)
{
	auto_strv files = { 0 };

	if (group->kind == KIND_BUILD)
		return NULL;
	list_matching(search->tree, group->project, projects[group->kind].locks, &files);
	bool is_locked = files.len;
	if (!is_locked)
		list_matching(search->tree, group->project, projects[group->kind].manifests,
			      &files);
	VEC_EACH(file, &files) {
		auto_close int ours = fs_open_beneath(search->tree, *file, O_RDONLY, NULL);
		auto_close int theirs = fs_open_beneath(search->checkout, *file, O_RDONLY, NULL);

		if (ours >= 0 && (theirs < 0 || !fs_same_bytes(ours, theirs)))
			return str_format("the session's %s differs from your checkout's", *file);
		if (is_locked && !installed_matches(search->checkout, *file, *group->paths.items))
			return str_format("what is installed there does not match %s", *file);
	}
	return NULL;
}

static void warm_group_free(struct warm_group *group)
{
	free(group->project);
	strv_free(&group->paths);
}

void candidates_find(const struct workspace *space, const char *from, enum warmth warmth,
		     struct warm_groups *groups, struct strv *notes)
{
	AUTO(search) search = { .checkout = fs_open_dir(AT_FDCWD, from, NULL),
				.tree = fs_open_dir(AT_FDCWD, space->tree, NULL),
				.warmth = warmth };
	auto_error failure = { 0 };
	auto_strv folders = { 0 };
	size_t kept = 0;

	if (search.checkout < 0 || search.tree < 0 || str_eq(from, space->common_dir))
		return;
	list_folders(space, warmth, &folders);
	VEC_EACH(folder, &folders)
		search_folder(&search, *folder);
	if (find_ignored(space, &search, &failure) < 0)
		strv_format(notes, "Nothing was copied from your checkout: %s", failure.message);
	if (fs_exists(search.checkout, ".pnp.cjs") && !fs_exists(search.tree, ".pnp.cjs"))
		strv_add(notes, "Not copied: .pnp.cjs, since it names Yarn's cache in your home.");
	for (enum warm_kind kind = 0; kind <= KIND_BUILD; kind++) {
		strv_sort(&search.found[kind]);
		VEC_EACH(path, &search.found[kind]) {
			auto_free char *project = project_of(&search, kind, *path);
			bool is_small = kind == KIND_BUILD && !fs_is_dir(search.checkout, *path);

			if (strv_search(&search.ignored, *path))
				add_to_group(groups, kind, is_small ? "." : project, *path);
		}
	}
	VEC_EACH(group, groups) {
		auto_free char *why = find_misfit(&search, group);

		if (why) {
			strv_format(notes, "Not copied: %s, since %s.", *group->paths.items, why);
			warm_group_free(group);
		} else {
			groups->items[kept++] = *group;
		}
	}
	groups->len = kept;
}

void warm_groups_free(struct warm_groups *groups)
{
	VEC_EACH(group, groups)
		warm_group_free(group);
	VEC_FREE(groups);
}
