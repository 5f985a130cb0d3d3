#include "worktree/git/squash_proof.h"

#include <git2.h>
#include <pthread.h>
#include <string.h>

#include "base/dynlib.h"

#define LIBGIT2_FUNCTIONS(X)                                                                       \
	X(git_libgit2_init)                                                                        \
	X(git_repository_open_bare)                                                                \
	X(git_repository_is_shallow)                                                               \
	X(git_repository_free)                                                                     \
	X(git_oid_fromstr)                                                                         \
	X(git_odb_open)                                                                            \
	X(git_odb_free)                                                                            \
	X(git_repository_wrap_odb)                                                                 \
	X(git_commit_lookup)                                                                       \
	X(git_commit_tree)                                                                         \
	X(git_commit_free)                                                                         \
	X(git_tree_free)                                                                           \
	X(git_tree_entry_bypath)                                                                   \
	X(git_tree_entry_id)                                                                       \
	X(git_tree_entry_filemode)                                                                 \
	X(git_tree_entry_free)                                                                     \
	X(git_blob_lookup)                                                                         \
	X(git_blob_is_binary)                                                                      \
	X(git_blob_rawcontent)                                                                     \
	X(git_blob_rawsize)                                                                        \
	X(git_blob_free)                                                                           \
	X(git_merge_file)                                                                          \
	X(git_merge_file_result_free)

struct libgit2 {
	LIBGIT2_FUNCTIONS(DYNLIB_MEMBER)
};

/* libgit2, loaded and set up on first use. It reads history; it is no authority on a tree. */

#define SYMBOL(function) DYNLIB_SYMBOL(struct libgit2, function)

static struct libgit2 table;
static struct error failure;

static void load(void)
{
	static const struct dynlib_symbol symbols[] = { LIBGIT2_FUNCTIONS(SYMBOL) };

	if (dynlib_load(GIT2_SONAME, symbols, ARRAY_LEN(symbols), &table, &failure) == 0 &&
	    table.git_libgit2_init() < 0)
		error_set(&failure, ERROR_FAILURE, "libgit2 could not start");
}

/* NULL if it cannot be loaded. */
static const struct libgit2 *libgit2_get(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!failure.message)
		return &table;
	error_set(err, ERROR_FAILURE, "%s", failure.message);
	return NULL;
}

enum {
	MAX_CANDIDATES = 5000,
	MAX_PATH_FILTERS = 500, /* past this, trying every commit is cheaper than choosing */
};

/* The three sides of a merge. */
enum side { ANCESTOR, CANDIDATE, TIP, SIDES };

struct search {
	const struct libgit2 *lib;
	git_odb *odb;
	git_repository *repo;
	git_tree *trees[SIDES];
	struct strv paths; /* that differ between the ancestor and the tip */
	size_t stubborn;   /* the path that ruled out the last candidate, and likely the next */
};

/* One path on each side; NULL where it is absent. */
struct versions {
	const struct libgit2 *lib;
	git_tree_entry *entries[SIDES];
	git_blob *blobs[SIDES];
};

static void search_free(struct search *search)
{
	strv_free(&search->paths);
	if (!search->lib)
		return;
	for (int side = 0; side < SIDES; side++)
		search->lib->git_tree_free(search->trees[side]);
	search->lib->git_repository_free(search->repo);
	search->lib->git_odb_free(search->odb);
}

static void versions_free(struct versions *versions)
{
	for (int side = 0; side < SIDES; side++) {
		versions->lib->git_tree_entry_free(versions->entries[side]);
		versions->lib->git_blob_free(versions->blobs[side]);
	}
}

static int load_tree(struct search *search, enum side side, const struct oid *name,
		     struct error *err)
{
	const struct libgit2 *lib = search->lib;
	git_commit *commit = NULL;
	git_oid oid;

	lib->git_tree_free(STEAL(search->trees[side]));
	bool loaded = lib->git_oid_fromstr(&oid, name->hex) == 0 &&
		      lib->git_commit_lookup(&commit, search->repo, &oid) == 0 &&
		      lib->git_commit_tree(&search->trees[side], commit) == 0;
	lib->git_commit_free(commit);
	return loaded ? 0 : err_set(err, "cannot read the commit %s", name->hex);
}

static bool same_content(const struct libgit2 *lib, const git_tree_entry *a,
			 const git_tree_entry *b)
{
	return memcmp(lib->git_tree_entry_id(a), lib->git_tree_entry_id(b), sizeof(git_oid)) == 0;
}

/* The candidate has other edits to this file too. It has ours if a merge adds nothing to it. */
static bool merge_adds_nothing(const struct search *search, struct versions *versions)
{
	const struct libgit2 *lib = search->lib;
	git_merge_file_input inputs[SIDES];
	git_merge_file_result merged = { 0 };

	for (int side = 0; side < SIDES; side++) {
		git_blob **blob = &versions->blobs[side];

		if (lib->git_blob_lookup(blob, search->repo,
					 lib->git_tree_entry_id(versions->entries[side])) < 0 ||
		    lib->git_blob_is_binary(*blob))
			return false;
		inputs[side] =
			(git_merge_file_input){ .version = GIT_MERGE_FILE_INPUT_VERSION,
						.ptr = lib->git_blob_rawcontent(*blob),
						.size = (size_t)lib->git_blob_rawsize(*blob) };
	}
	if (lib->git_merge_file(&merged, &inputs[ANCESTOR], &inputs[CANDIDATE], &inputs[TIP],
				NULL) < 0)
		return false;
	bool same = merged.automergeable && merged.len == inputs[CANDIDATE].size &&
		    (!merged.len || memcmp(merged.ptr, inputs[CANDIDATE].ptr, merged.len) == 0);
	lib->git_merge_file_result_free(&merged);
	return same;
}

static bool has_change(const struct search *search, const char *path)
{
	const struct libgit2 *lib = search->lib;
	AUTO(versions) versions = { .lib = lib };
	git_tree_entry **entries = versions.entries;
	git_filemode_t modes[SIDES] = { 0 };

	for (int side = 0; side < SIDES; side++) {
		int code = lib->git_tree_entry_bypath(&entries[side], search->trees[side], path);

		if (code < 0 && code != GIT_ENOTFOUND)
			return false;
		/* A folder in a file's place is that file's absence; its content has paths too. */
		if (code == 0 && lib->git_tree_entry_filemode(entries[side]) != GIT_FILEMODE_TREE)
			modes[side] = lib->git_tree_entry_filemode(entries[side]);
	}
	if (modes[TIP] != modes[CANDIDATE] && (modes[TIP] != modes[ANCESTOR] || !modes[CANDIDATE]))
		return false;
	if (!modes[TIP] || same_content(lib, entries[TIP], entries[CANDIDATE]))
		return true;
	return modes[ANCESTOR] && merge_adds_nothing(search, &versions);
}

static bool has_every_change(struct search *search)
{
	for (size_t i = 0; i < search->paths.len; i++) {
		size_t at = (search->stubborn + i) % search->paths.len;

		if (!has_change(search, search->paths.items[at])) {
			search->stubborn = at;
			return false;
		}
	}
	return true;
}

static int list_paths(const struct git *git, const struct oid *from, const struct oid *to,
		      struct strv *paths, struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err,
		    .args = ARGV("diff-tree", "-r", "--name-only", "--no-renames",
				 "--ignore-submodules=none", "-z", from->hex, to->hex),
		    .out = &out) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&out, &offset));)
		strv_add(paths, path);
	return 0;
}

/* The commit that completed the landing touched one of these paths. */
static int list_candidates(const struct git *git, const struct oid *ancestor,
			   const struct oid *target, const struct strv *paths,
			   struct oids *candidates, struct error *err)
{
	auto_strv args = { 0 };
	auto_buf out = { 0 };

	strv_add_all(&args, ARGV("rev-list", "--reverse", "--full-history", target->hex, "--not",
				 ancestor->hex, "--"));
	if (paths->len <= MAX_PATH_FILTERS)
		strv_add_all(&args, strv_argv(paths));
	if (git_run(git, err, .args = strv_argv(&args), .env = ARGV("GIT_LITERAL_PATHSPECS=1"),
		    .out = &out) < 0)
		return -1;
	oids_parse(candidates, out.data);
	if (candidates->len > MAX_CANDIDATES)
		candidates->len = MAX_CANDIDATES;
	return 0;
}

/* libgit2 reads no SHA-256. Without its merge, only a candidate with the very same files counts. */
static int find_identical(const struct git *git, const struct oid *tip, const struct strv *paths,
			  const struct oids *candidates, struct oid *holder, struct error *err)
{
	VEC_EACH(candidate, candidates) {
		auto_strv different = { 0 };
		bool same = true;

		if (list_paths(git, tip, candidate, &different, err) < 0)
			return -1;
		strv_sort(&different);
		VEC_EACH(path, paths)
			same = same && !strv_search(&different, *path);
		if (same) {
			*holder = *candidate;
			break;
		}
	}
	return 0;
}

/* Just the objects, so that no form of refs or config can stop libgit2. */
static int open_objects(struct search *search, const char *objects, struct error *err)
{
	search->lib = libgit2_get(err);
	if (!search->lib)
		return -1;
	if (search->lib->git_odb_open(&search->odb, objects) < 0 ||
	    search->lib->git_repository_wrap_odb(&search->repo, search->odb) < 0)
		return err_set(err, "cannot read the objects in '%s'", objects);
	return 0;
}

int squash_proof_find(const struct git *git, const char *objects, const struct oid *tip,
		      const struct oid *target, struct oid *holder, struct error *err)
{
	AUTO(oids) candidates = { 0 };
	AUTO(search) search = { 0 };
	auto_free char *line = NULL;
	struct oid ancestor;

	*holder = (struct oid){ 0 };
	if (git_line(git, ARGV("merge-base", tip->hex, target->hex), &line, err) < 0)
		return -1;
	if (!line || !oid_parse(&ancestor, line))
		return 0;
	if (list_paths(git, &ancestor, tip, &search.paths, err) < 0)
		return -1;
	/* Commits that cancel out are in every commit, which proves nothing. */
	if (search.paths.len &&
	    list_candidates(git, &ancestor, target, &search.paths, &candidates, err) < 0)
		return -1;
	if (strlen(tip->hex) != OID_SHA1_HEX)
		return find_identical(git, tip, &search.paths, &candidates, holder, err);
	if (candidates.len &&
	    (open_objects(&search, objects, err) < 0 || load_tree(&search, TIP, tip, err) < 0 ||
	     load_tree(&search, ANCESTOR, &ancestor, err) < 0))
		return -1;
	VEC_EACH(candidate, &candidates) {
		if (load_tree(&search, CANDIDATE, candidate, err) < 0)
			return -1;
		if (has_every_change(&search)) {
			*holder = *candidate;
			break;
		}
	}
	return 0;
}
