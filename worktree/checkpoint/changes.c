#include "worktree/checkpoint/changes.h"

#include <fnmatch.h>
#include <string.h>

#include "base/str.h"
#include "worktree/checkpoint/as_committed.h"

/* Returns false if none of the pathspecs reaches into the folder `prefix`. */
static bool add_pathspecs(const struct strv *paths, const char *prefix, struct strv *args)
{
	size_t before = args->len;

	VEC_EACH(path, paths) {
		const char *rest = str_after(*path, prefix);

		if (rest || strchr("*:", **path))
			strv_add(args, str_or(rest ? rest : *path, "."));
		else if (str_eq(*path, ".") || path_within(prefix, *path))
			strv_add(args, ".");
	}
	return !paths->len || args->len > before;
}

/* Git lists every file's letter first, and then every file's counts, in the same order. */
static void parse_listing(const struct buf *out, const char *prefix, struct changes *changes)
{
	size_t counted = changes->len;
	size_t offset = 0;

	for (char *record; (record = buf_next_record(out, &offset));) {
		if (*record == ':') {
			char letter = record[strlen(record) - 1];

			*VEC_PUSH(changes) = (struct change){
				str_format("%s%s", prefix,
					   str_or(buf_next_record(out, &offset), "?")),
				letter == 'A' ? CHANGE_ADDED
					      : (letter == 'D' ? CHANGE_DELETED : CHANGE_MODIFIED),
				-1, -1
			};
		} else if (counted < changes->len) {
			struct change *change = &changes->items[counted++];

			if (!str_to_int(str_or(str_next(&record, '\t'), ""), &change->added) ||
			    !str_to_int(str_or(str_next(&record, '\t'), ""), &change->removed))
				change->added = change->removed = -1;
		}
	}
}

static int diff_trees(const struct git *git, const char *const *options,
		      const struct strv *operands, struct buf *out, struct error *err)
{
	auto_strv args = { 0 };

	strv_add_all(&args, ARGV("diff-tree", "-r"));
	strv_add_all(&args, options);
	strv_add_all(&args, strv_argv(operands));
	return git_run(git, err, .args = strv_argv(&args), .out = out);
}

int changes_add(const struct git *git, const struct oid *from, const struct oid *to,
		const char *prefix, struct changes *changes, struct error *err)
{
	auto_free char *old = str_format("--src-prefix=a/%s", prefix);
	auto_free char *new = str_format("--dst-prefix=b/%s", prefix);
	auto_strv operands = { 0 };
	auto_buf out = { 0 };

	strv_add_all(&operands, ARGV(from->hex, to->hex, "--"));
	if (oid_eq(from, to) ||
	    (changes->paths && !add_pathspecs(changes->paths, prefix, &operands)))
		return 0;
	/* A partial clone may lack the blobs that the counts need. */
	if (diff_trees(git, ARGV("-z", "--raw", "--numstat"), &operands, &out, NULL) < 0 &&
	    diff_trees(git, ARGV("-z", "--raw"), &operands, &out, err) < 0)
		return -1;
	parse_listing(&out, prefix, changes);
	if (!changes->wants_patch || !out.len)
		return 0;
	/* The lines that tell of a rename take no prefix. */
	if (diff_trees(git, ARGV("-p", "--binary", *prefix ? "--no-renames" : "-M", old, new),
		       &operands, &out, err) < 0)
		return -1;
	buf_add(&changes->patch, buf_str(&out), out.len);
	return 0;
}

static bool is_listed(const struct changes *changes, const char *path)
{
	VEC_EACH(change, changes)
		if (str_eq(change->path, path))
			return true;
	return false;
}

static bool is_wanted(const struct changes *changes, const char *path)
{
	if (!changes->paths || !changes->paths->len)
		return true;
	VEC_EACH(spec, changes->paths)
		if (str_eq(*spec, ".") || path_within(path, *spec) || fnmatch(*spec, path, 0) == 0)
			return true;
	return false;
}

/* They are named, though no patch can show them. */
static void add_unread(const struct capture *capture, struct changes *changes)
{
	VEC_EACH(path, &capture->unread)
		if (is_wanted(changes, *path) && !is_listed(changes, *path))
			*VEC_PUSH(changes) =
				(struct change){ str_dup(*path),
						 entries_find(&capture->repos.items->index, *path)
							 ? CHANGE_MODIFIED
							 : CHANGE_ADDED,
						 -1, -1 };
}

static int find_undone(const struct git *git, const struct oid *tip, struct changes *changes,
		       struct error *err)
{
	auto_strv in_tree = { 0 };
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err,
		    .args = ARGV("diff-tree", "-r", "-z", "--name-only", changes->merge_base.hex,
				 tip->hex),
		    .out = &out) < 0)
		return -1;
	VEC_EACH(change, changes)
		strv_add(&in_tree, change->path);
	strv_sort(&in_tree);
	for (const char *path; (path = buf_next_record(&out, &offset));)
		if (!strv_search(&in_tree, path) && is_wanted(changes, path))
			strv_add(&changes->undone, path);
	return 0;
}

/* The base may have moved on, and the session may have been rebased onto it. */
static int find_merge_base(const struct git *git, const struct oid *tip, const struct oid *base_tip,
			   struct changes *changes, struct error *err)
{
	auto_free char *line = NULL;
	struct distance distance;

	if (git_line(git,
		     ARGV("merge-base", tip->hex, changes->merge_base.hex,
			  oid_is_set(base_tip) ? base_tip->hex : NULL),
		     &line, err) < 0)
		return -1;
	if (line)
		oid_parse(&changes->merge_base, line);
	if (oid_eq(tip, &changes->merge_base))
		return 0;
	if (git_distance(git, tip->hex, changes->merge_base.hex, &distance, err) < 0)
		return -1;
	changes->commits = (int64_t)distance.ahead;
	return 0;
}

/* From where the merge base has it or, failing that, from where it began. */
static struct oid start_of(const struct capture *capture, const struct git *git,
			   const struct submodule *submodule, const struct oid *merge_base)
{
	struct oid from = submodules_gitlink(&capture->submodules, submodule, merge_base);
	auto_free char *revision = str_format("%s^{commit}", from.hex);

	if (!oid_is_set(&from) || git_resolve(git, revision, &from, NULL) < 0 || !oid_is_set(&from))
		oid_parse(&from, submodule->sides->base_commit);
	return from;
}

int changes_since_base(struct capture *capture, const struct oid *tip, const struct oid *base_tip,
		       struct changes *changes, struct error *err)
{
	AUTO(git) git = { 0 };

	vault_reader(&capture->vault, NULL, &git);
	oid_parse(&changes->merge_base, capture->vault.space->base_commit);
	if (oid_is_set(tip) && !oid_eq(tip, &changes->merge_base) &&
	    find_merge_base(&git, tip, base_tip, changes, err) < 0)
		return -1;
	for (size_t i = 0; i < capture->repos.len; i++) {
		const struct captured_repo *repo = &capture->repos.items[i];
		struct oid from = i ? start_of(capture, &git, repo->submodule, &changes->merge_base)
				    : changes->merge_base;
		struct oid tree;

		if (as_committed(capture, i, &tree, err) < 0 ||
		    changes_add(&git, &from, &tree, repo->prefix, changes, err) < 0)
			return -1;
		if (!i)
			changes->tree = tree;
	}
	add_unread(capture, changes);
	return changes->commits ? find_undone(&git, tip, changes, err) : 0;
}

int changes_since_state(struct capture *capture, const struct tree_state *from,
			struct changes *changes, struct error *err)
{
	for (size_t i = 0; i < capture->repos.len; i++) {
		const struct repo_state *now = &capture->state.items[i];
		const struct repo_state *then = tree_state_find(from, now->path);

		if (then && changes_add(&capture->vault.git, &then->files, &now->files,
					capture->repos.items[i].prefix, changes, err) < 0)
			return -1;
	}
	return 0;
}

int changes_between_trees(struct capture *from, struct capture *to, struct changes *changes,
			  struct error *err)
{
	AUTO(git) git = { 0 };

	vault_reader(&to->vault, from->vault.space, &git);
	for (size_t i = 0; i < to->repos.len; i++) {
		const struct repo_state *other =
			tree_state_find(&from->state, to->state.items[i].path);
		struct oid trees[2];

		if (other &&
		    (as_committed(from, (size_t)(other - from->state.items), &trees[0], err) < 0 ||
		     as_committed(to, i, &trees[1], err) < 0 ||
		     changes_add(&git, &trees[0], &trees[1], to->repos.items[i].prefix, changes,
				 err) < 0))
			return -1;
	}
	return 0;
}

const char *change_kind_name(enum change_kind kind)
{
	static const char *const names[] = {
		[CHANGE_ADDED] = "added",
		[CHANGE_MODIFIED] = "modified",
		[CHANGE_DELETED] = "deleted",
	};

	return names[kind];
}

void changes_free(struct changes *changes)
{
	VEC_EACH(change, changes)
		free(change->path);
	free(changes->items);
	buf_free(&changes->patch);
	strv_free(&changes->undone);
	*changes = (struct changes){ 0 };
}
