#include "worktree/inspect/changes.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/str.h"

#define PLAIN_DIFF "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty"

/* The base branch may have moved on, and the agent may have rebased onto it. */
static int find_merge_base(const struct confined_git *confined, const char *base,
			   struct oid *merge_base, struct error *err)
{
	auto_free char *line = NULL;
	struct oid now = { 0 };
	struct oid head;

	oid_parse(merge_base, confined->space->base_commit);
	if (!str_starts(base, "HEAD") &&
	    !str_eq(base, str_after(confined->space->branch, "refs/heads/")))
		git_resolve(&confined->git, base, &now, NULL);
	if (git_resolve(&confined->git, "HEAD", &head, err) < 0)
		return -1;
	if (!oid_is_set(&head))
		return 0;
	if (git_line(&confined->git,
		     ARGV("merge-base", "HEAD", merge_base->hex, oid_is_set(&now) ? now.hex : NULL),
		     &line, err) < 0)
		return -1;
	if (line)
		oid_parse(merge_base, line);
	return 0;
}

/* One repository: the session's own, whose folder is "", or a submodule. */
struct comparison {
	const struct confined_git *confined;
	const char *folder;
	struct oid from;
	struct strv untracked; /* below the folder */
};

static void comparison_free(struct comparison *comparison)
{
	strv_free(&comparison->untracked);
}

static int list_files(struct comparison *comparison, struct changes *changes, struct error *err)
{
	const struct git *git = &comparison->confined->git;
	auto_buf tracked = { 0 };
	auto_buf untracked = { 0 };
	size_t offset = 0;

	if (git_run(git, err,
		    .args = ARGV("-c", "diff.autoRefreshIndex=true", "diff", PLAIN_DIFF,
				 "--name-status", "--no-renames", "-z", comparison->from.hex, "--"),
		    .out = &tracked) < 0 ||
	    git_run(git, err, .args = ARGV("ls-files", "--others", "--exclude-standard", "-z"),
		    .out = &untracked) < 0)
		return -1;
	for (const char *letter; (letter = buf_next_record(&tracked, &offset));) {
		struct change *change = VEC_PUSH(changes);

		change->path = path_join(comparison->folder,
					 str_or(buf_next_record(&tracked, &offset), "?"));
		change->kind = *letter == 'A' ? CHANGE_ADDED
					      : (*letter == 'D' ? CHANGE_DELETED : CHANGE_MODIFIED);
	}
	offset = 0;
	for (const char *path; (path = buf_next_record(&untracked, &offset));) {
		*VEC_PUSH(changes) =
			(struct change){ path_join(comparison->folder, path), CHANGE_ADDED };
		/* With a final slash it is another repository, of which there is no patch. */
		if (!str_ends(path, "/"))
			strv_add(&comparison->untracked, path);
	}
	return 0;
}

static int add_diff(const struct comparison *comparison, const char *command, const char *from,
		    const char *const *env, struct buf *patch, struct error *err)
{
	const char *folder = comparison->folder;
	auto_free char *old = str_format("--src-prefix=a/%s%s", folder, *folder ? "/" : "");
	auto_free char *new = str_format("--dst-prefix=b/%s%s", folder, *folder ? "/" : "");
	auto_strv args = { 0 };
	auto_buf out = { 0 };

	strv_add_all(&args, ARGV(command, PLAIN_DIFF, old, new, "--binary"));
	/* The lines that tell of a rename take no prefix. */
	if (*folder)
		strv_add(&args, "--no-renames");
	strv_add_all(&args, ARGV(from, "--"));
	if (git_run(&comparison->confined->git, err, .args = strv_argv(&args), .env = env,
		    .out = &out) < 0)
		return -1;
	buf_add(patch, out.data, out.len);
	return 0;
}

/* In an index with no cached times, git reads each file and ignores the object that is named. */
static int patch_untracked(const struct comparison *comparison, struct buf *patch,
			   struct error *err)
{
	const struct confined_git *confined = comparison->confined;
	const char *const *env = ARGV(confined->scratch_index);
	auto_free char *empty_tree = NULL;
	auto_buf entries = { 0 };

	if (git_line(&confined->git, ARGV("hash-object", "-t", "tree", "--stdin"), &empty_tree,
		     err) < 0)
		return -1;
	VEC_EACH(path, &comparison->untracked) {
		buf_format(&entries, "100644 %s\t", empty_tree);
		buf_add_record(&entries, *path);
	}
	if (git_run(&confined->git, err, .args = ARGV("read-tree", "--empty"), .env = env) < 0 ||
	    git_run(&confined->git, err, .args = ARGV("update-index", "-z", "--index-info"),
		    .env = env, .input = &entries) < 0)
		return -1;
	return add_diff(comparison, "diff-index", empty_tree, env, patch, err);
}

static int compare(const struct confined_git *confined, const char *folder, const struct oid *from,
		   struct changes *changes, struct buf *patch, struct error *err)
{
	AUTO(comparison) comparison = { .confined = confined, .folder = folder, .from = *from };

	if (list_files(&comparison, changes, err) < 0 ||
	    (patch && add_diff(&comparison, "diff", from->hex, NULL, patch, err) < 0))
		return -1;
	return patch && comparison.untracked.len ? patch_untracked(&comparison, patch, err) : 0;
}

/* From where the merge base has it or, failing that, from where it began. */
static int compare_part(const struct confined_git *confined, const struct tree_scan *scan,
			const struct tree_scan_part *part, struct changes *changes,
			struct buf *patch, struct error *err)
{
	struct oid from =
		submodules_gitlink(&scan->submodules, part->submodule, &changes->merge_base);
	auto_free char *revision = str_format("%s^{commit}", from.hex);
	AUTO(confined_git) inner = { 0 };

	confined_git_submodule(confined, part->submodule->sides, part->path, &inner);
	if (!oid_is_set(&from) || git_resolve(&inner.git, revision, &from, NULL) < 0 ||
	    !oid_is_set(&from))
		oid_parse(&from, inner.space->base_commit);
	if (compare(&inner, part->path, &from, changes, patch, err) < 0)
		return err_wrap(err, "in the submodule '%s'", part->path);
	return 0;
}

int changes_list(const struct confined_git *confined, const struct tree_scan *scan,
		 const char *base, struct changes *changes, struct buf *patch, struct error *err)
{
	struct distance distance;

	if (find_merge_base(confined, base, &changes->merge_base, err) < 0 ||
	    compare(confined, "", &changes->merge_base, changes, patch, err) < 0)
		return -1;
	/* On a branch that has no commit yet, there is no HEAD to count from. */
	if (git_distance(&confined->git, "HEAD", changes->merge_base.hex, &distance, NULL) == 0)
		changes->commits = (int64_t)distance.ahead;
	VEC_EACH(part, &scan->parts)
		if (compare_part(confined, scan, part, changes, patch, err) < 0)
			return -1;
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
	*changes = (struct changes){ 0 };
}

bool runnable_on_host(const char *path, const char *hooks_path)
{
	/* Each is matched against every part of the path. */
	static const char *const names[] = {
		/* Git and its hook managers. */
		".gitattributes",
		".gitmodules",
		".lfsconfig",
		".githooks",
		".husky",
		".pre-commit-config.yaml",
		"lefthook*.yml",
		/* Shells, editors and agents. */
		".envrc",
		".mise.toml",
		"mise.toml",
		".vscode",
		".idea",
		".devcontainer",
		".exrc",
		".nvim.lua",
		".dir-locals.el",
		".claude",
		".codex",
		".cursor",
		".gemini",
		".mcp.json",
		".sessions.json",
		".worktreeinclude",
		/* Builds, package managers and CI. */
		"Makefile",
		"makefile",
		"GNUmakefile",
		"[Jj]ustfile",
		"CMakeLists.txt",
		"configure",
		"package.json",
		".npmrc",
		".yarnrc*",
		"setup.py",
		"pyproject.toml",
		"conftest.py",
		"build.rs",
		".cargo",
		"gradlew",
		"mvnw",
		"*.gradle",
		"*.gradle.kts",
		"pom.xml",
		"Rakefile",
		"Gemfile",
		"flake.nix",
		"shell.nix",
		"workflows",
		".gitlab-ci.yml",
	};
	auto_strv parts = { 0 };

	if (hooks_path && path_within(path, str_or(str_after(hooks_path, "./"), hooks_path)))
		return true;
	strv_split(&parts, path, '/');
	VEC_EACH(part, &parts)
		for (size_t i = 0; i < ARRAY_LEN(names); i++)
			if (fnmatch(names[i], *part, 0) == 0)
				return !str_eq(*part, "workflows") || str_starts(path, ".");
	return false;
}
