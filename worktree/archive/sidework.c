#include "worktree/archive/sidework.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/archive/archive.h"
#include "worktree/archive/commits.h"
#include "worktree/private/submodule.h"
#include "worktree/sync/fetch.h"

/* A commit is merged if `safe` reaches it or, on the host, if a branch or a tag does. */
static bool is_unmerged(const struct git *git, const struct oid *commit, const struct oids *safe)
{
	auto_buf revisions = { 0 };
	auto_buf out = { 0 };

	if (oids_search(safe, commit))
		return false;
	buf_format(&revisions, "%s\n", commit->hex);
	oids_format(safe, "^", &revisions);
	return git_run(git, NULL,
		       .args = ARGV("rev-list", "-n1", "--stdin", git->common_dir ? "--not" : NULL,
				    "--branches", "--remotes", "--tags"),
		       .input = &revisions, .out = &out) < 0 ||
	       out.len;
}

static void name_unmerged(const struct git *git, const struct refs *own, const struct oids *safe,
			  struct strv *names)
{
	VEC_EACH(ref, own) {
		const char *name = str_after(ref->name, "refs/");

		if (str_eq(name, "stash") ||
		    (!str_starts(name, "remotes/") && is_unmerged(git, &ref->oid, safe)))
			strv_add(names, str_or(str_after(name, "heads/"), name));
	}
}

/* A submodule's tip counts too, since the merge of its parent takes only its name along. */
static void add_submodules(const struct workspace *session, struct strv *names)
{
	AUTO(submodules) list = { 0 };

	submodules_load(session, &list, NULL);
	VEC_EACH(submodule, &list) {
		const struct workspace *space = submodule->sides;
		AUTO(refs) saved = { 0 };
		AUTO(oids) base = { 0 };
		AUTO(git) host = { 0 };
		bool unmerged = commits_load_refs(space, &saved, NULL) < 0 ||
				(!saved.len && commits_list_refs(space, &saved, NULL) < 0);

		host = git_on_host(space->common_dir);
		oid_parse(VEC_PUSH(&base), space->base_commit);
		VEC_EACH(ref, &saved)
			unmerged = unmerged ||
				   (!str_starts(ref->name + strlen(space->durable), "kept/") &&
				    is_unmerged(&host, &ref->oid, &base));
		if (unmerged)
			strv_format(names, "submodule %s", submodule->path);
	}
}

void sidework_in_session(const struct confined_git *confined, const struct snapshot *snapshot,
			 struct strv *names)
{
	AUTO(oids) safe = { 0 };
	AUTO(refs) all = { 0 };
	bool is_all_at_head = true;

	oids_add(&safe, &snapshot->head.oid);
	VEC_EACH(ref, &snapshot->own)
		is_all_at_head &= oid_eq(&ref->oid, &snapshot->head.oid);
	if (!is_all_at_head)
		snapshot_all_refs(snapshot, &all, NULL);
	VEC_EACH(ref, &all)
		if (str_starts(ref->name, "refs/remotes/") || !refs_find(&snapshot->own, ref->name))
			oids_add(&safe, &ref->oid);
	oids_sort(&safe);
	name_unmerged(&confined->git, &snapshot->own, &safe, names);
	add_submodules(confined->space, names);
}

void sidework_in_archive(const struct workspace *space, struct strv *names)
{
	auto_free char *repositories = path_join(space->archive, SIDEWORK_REPOSITORIES);
	auto_free char *tip_name = str_format("%stip", space->durable);
	auto_free char *list = path_join(space->archive, ARCHIVE_REFS);
	AUTO(refs) saved = { 0 };
	AUTO(oids) safe = { 0 };
	AUTO(refs) own = { 0 };
	AUTO(git) host = { 0 };
	struct oid tip = { 0 };

	if (space->direct || !fs_exists(AT_FDCWD, space->archive))
		return;
	host = git_on_host(space->common_dir);
	if (refs_load(&own, list, NULL) < 0 || commits_load_refs(space, &saved, NULL) < 0 ||
	    fs_load_list(AT_FDCWD, repositories, names, NULL) < 0)
		strv_add(names, "an archive that cannot be read");
	if (fs_has(space->dir, REWRITTEN_OLD_PACKS))
		strv_add(names, "commits from before a rewrite");
	if (saved.len)
		tip = *refs_value(&saved, tip_name);
	else
		fetch_saved_tip(space, &tip, NULL);
	oids_add(&safe, &tip);
	name_unmerged(&host, &own, &safe, names);
	add_submodules(space, names);
}

static bool has_any(const struct refs *refs, const char *prefix)
{
	auto_free char *folder = str_format("%skept", prefix);

	return refs_clash(refs, folder);
}

int64_t abandoned_bytes(struct abandoned *known, const struct workspace *space)
{
	auto_free char *kept = str_format("%skept/", space->durable);
	auto_buf revisions = { 0 };
	AUTO(refs) saved = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);
	auto_buf out = { 0 };
	int64_t bytes = 0;

	if (!str_eq(known->common_dir, space->common_dir)) {
		abandoned_free(known);
		known->common_dir = str_dup(space->common_dir);
		refs_list(&host, "refs/sessions/*/kept/*", false, &known->refs, NULL);
	}
	if (!has_any(&known->refs, space->durable) || commits_list_refs(space, &saved, NULL) < 0)
		return 0;
	VEC_EACH(ref, &saved)
		buf_format(&revisions, "%s%s\n", str_starts(ref->name, kept) ? "" : "^",
			   ref->oid.hex);
	if (git_run(&host, NULL,
		    .args = ARGV("rev-list", "--objects-edge-aggressive", "--disk-usage",
				 "--missing=allow-any", "--stdin", "--not", "--branches",
				 "--remotes", "--tags"),
		    .input = &revisions, .out = &out) < 0)
		return 0;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));)
		if (*line != '-')
			str_to_int(line, &bytes);
	return bytes;
}

void abandoned_free(struct abandoned *known)
{
	str_take(&known->common_dir, NULL);
	refs_free(&known->refs);
}
