#include "worktree/sync/fetch.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"
#include "worktree/private/lfs.h"
#include "worktree/private/snapshot.h"
#include "worktree/sync/stale_locks.h"
#include "worktree/sync/transfer.h"

static void name_base(const struct workspace *space, struct refs *named)
{
	struct oid base;

	oid_parse(&base, space->base_commit);
	refs_add(named, space->durable, "base", &base);
}

static void name_everything(const struct workspace *space, const struct snapshot *snapshot,
			    struct refs *named)
{
	name_base(space, named);
	if (oid_is_set(&snapshot->head.oid))
		refs_add(named, space->durable, "tip", &snapshot->head.oid);
	VEC_EACH(ref, &snapshot->own) {
		const char *rest = ref->name + strlen("refs/");
		bool usual = str_starts(rest, "heads/") || str_starts(rest, "tags/");
		auto_free char *name = str_format("%s%s", usual ? "" : "other/", rest);

		if (!str_eq(rest, "stash") || !snapshot->stash.len)
			refs_add(named, space->durable, name, &ref->oid);
	}
	for (size_t i = 0; i < snapshot->stash.len; i++) {
		auto_free char *name = str_format("stash/%zu", i);

		refs_add(named, space->durable, name, &snapshot->stash.items[i]);
	}
}

static bool names_all(const struct refs *named, const struct oids *commits)
{
	AUTO(oids) values = { 0 };

	refs_values(named, &values);
	oids_sort(&values);
	VEC_EACH(commit, commits)
		if (!oids_search(&values, commit))
			return false;
	return true;
}

/* Add a ref for each of `candidates` that neither `named` nor another candidate reaches. */
static int name_the_rest(const struct git *host, const struct workspace *space,
			 const struct oids *candidates, struct refs *named, struct error *err)
{
	auto_free char *prefix = str_format("%skept/", space->durable);
	AUTO(oids) commits = { 0 };
	AUTO(oids) parents = { 0 };
	auto_buf revisions = { 0 };
	auto_buf out = { 0 };

	if (names_all(named, candidates))
		return 0;
	oids_format(candidates, "", &revisions);
	VEC_EACH(ref, named)
		buf_format(&revisions, "^%s\n", ref->oid.hex);
	if (git_run(host, err, .args = ARGV("rev-list", "--parents", "--stdin"),
		    .input = &revisions, .out = &out) < 0)
		return -1;
	oids_parse(&commits, out.data);
	for (const char *gap = out.data; (gap = strchr(gap, ' '));)
		oid_parse(VEC_PUSH(&parents), ++gap);
	oids_sort(&parents);
	VEC_EACH(commit, &commits)
		if (!oids_search(&parents, commit))
			refs_add(named, prefix, commit->hex, commit);
	return 0;
}

/* Only we write these refs, and one of us at a time, so a lock there is what a killed git left. */
static int replace_durable(const struct git *host, const struct workspace *space,
			   const struct refs *wanted, struct error *err)
{
	if (refs_replace(host, space->durable, wanted, NULL) == 0)
		return 0;
	if (git_await_writers(space->common_dir, err) < 0)
		return -1;
	auto_free char *folder = path_join(space->common_dir, space->durable);
	stale_locks_in(folder, true, NULL);
	return refs_replace(host, space->durable, wanted, err);
}

/* Whether saving would change nothing. If git cannot tell, objects are missing, and it would. */
static bool is_saved(const struct git *host, const struct workspace *space,
		     const struct oids *commits, const struct refs *named, const struct refs *saved)
{
	AUTO(refs) wanted = { 0 };

	VEC_EACH(ref, named) {
		if (!oid_eq(&ref->oid, refs_value(saved, ref->name)))
			return false;
		refs_add(&wanted, "", ref->name, &ref->oid);
	}
	if (name_the_rest(host, space, commits, &wanted, NULL) < 0)
		return false;
	refs_sort(&wanted);
	return refs_equal(&wanted, saved);
}

/* A submodule's host side saves these for itself. */
static void leave_host_side(const struct workspace *space, const struct refs *saved,
			    struct refs *named)
{
	VEC_EACH(ref, saved)
		if (str_starts(ref->name + strlen(space->durable), WORKSPACE_HOST_SIDE))
			refs_add(named, "", ref->name, &ref->oid);
}

/* What the host is known to have, and which of that the private git directory has too. */
struct common_ground {
	const struct confined_git *confined;
	const struct oids *on_host, *shared;
};

/* Halves the list until each commit that the strict check refuses stands alone. */
static int transfer_or_refuse(const struct common_ground *ground, struct oid *commits, size_t count,
			      struct error *err)
{
	struct oids part = { .items = commits, .len = count };

	if (!count ||
	    transfer_objects(ground->confined, &part, ground->on_host, ground->shared, err) == 0)
		return 0;
	if (!transfer_was_refused(err))
		return -1;
	error_free(err);
	if (count == 1)
		return refused_add(ground->confined->space, commits, err);
	if (transfer_or_refuse(ground, commits, count / 2, err) < 0)
		return -1;
	return transfer_or_refuse(ground, commits + count / 2, count - count / 2, err);
}

/* All that `named` reach must arrive. The rest of `wants` may be refused. */
static int transfer_wanted(const struct common_ground *ground, const struct oids *named,
			   const struct oids *wants, struct error *err)
{
	auto_error failure = { 0 };

	if (transfer_objects(ground->confined, wants, ground->on_host, ground->shared, &failure) ==
	    0)
		return 0;
	if (transfer_objects(ground->confined, named, ground->on_host, ground->shared, err) < 0)
		return -1;
	error_free(&failure);
	if (transfer_or_refuse(ground, wants->items, wants->len, &failure) < 0)
		return err_set(err, "%s", failure.message);
	return 0;
}

int fetch_save(const struct confined_git *confined, const struct snapshot *snapshot,
	       const struct oids *from_host, struct error *err)
{
	const struct workspace *space = confined->space;
	AUTO(oids) on_host = { 0 };
	AUTO(oids) shared = { 0 };
	AUTO(oids) needed = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(refs) saved = { 0 };
	AUTO(refs) named = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);
	AUTO(oids) all = { 0 };

	if (refs_list(&host, space->durable, true, &saved, err) < 0)
		return -1;
	refs_values(&saved, &on_host);
	name_everything(space, snapshot, &named);
	refs_values(&named, &needed);
	oids_add_all(&wants, &needed);
	oids_add_all(&wants, &snapshot->reflog);
	oids_sort(&wants);
	leave_host_side(space, &saved, &named);
	oids_add_all(&all, &wants);
	oids_add_all(&all, &on_host);
	if (from_host)
		oids_add_all(&all, from_host);
	if (is_saved(&host, space, &all, &named, &saved))
		return 0;

	VEC_EACH(oid, &on_host)
		if (oids_search(&wants, oid))
			oids_add(&shared, oid);
	if (transfer_wanted(&(struct common_ground){ confined, &on_host, &shared }, &needed, &wants,
			    err) < 0)
		return -1;
	refused_leave_out(space, &all);
	if (name_the_rest(&host, space, &all, &named, err) < 0)
		return -1;
	refs_sort(&named);
	return replace_durable(&host, space, &named, err);
}

static void mirror_saved(const struct workspace *space, const struct snapshot *snapshot,
			 const struct refs *saved, struct refs *mirrored)
{
	AUTO(refs) branches = { 0 };

	VEC_EACH(ref, saved) {
		const char *branch = str_after(ref->name + strlen(space->durable), "heads/");

		if (branch)
			refs_add(&branches, space->mirror, branch, &ref->oid);
	}
	VEC_EACH(ref, saved) {
		const char *rest = ref->name + strlen(space->durable);
		bool tip = str_eq(rest, "tip");
		auto_free char *name = str_format("%s@%s", space->mirror, tip ? "detached" : rest);

		if (str_starts(rest, "heads/") || str_eq(rest, "base") ||
		    str_starts(rest, WORKSPACE_HOST_SIDE) || (tip && snapshot->head.ref))
			continue;
		/* A branch may have any name, even one of these. It wins; both stay saved. */
		if (!refs_find(&branches, name) && !refs_clash(&branches, name))
			refs_add(mirrored, "", name, &ref->oid);
	}
	VEC_EACH(ref, &branches)
		refs_add(mirrored, "", ref->name, &ref->oid);
	refs_sort(mirrored);
}

int fetch_mirror(const struct workspace *space, const struct snapshot *snapshot,
		 struct refs *mirrored, struct error *err)
{
	AUTO(refs) before = { 0 };
	AUTO(refs) wanted = { 0 };
	AUTO(refs) saved = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	if (refs_list(&host, space->durable, true, &saved, err) < 0 ||
	    refs_list(&host, space->mirror, false, &before, err) < 0)
		return -1;
	mirror_saved(space, snapshot, &saved, mirrored);
	VEC_EACH(ref, mirrored)
		refs_add(&wanted, "", ref->name, &ref->oid);
	/* `git fetch sandbox-NAME` also brings the untouched copies. Leave those as they are. */
	VEC_EACH(ref, &before) {
		auto_free char *branch = path_join("refs/heads", ref->name + strlen(space->mirror));
		const struct oid inside = snapshot_value(snapshot, branch);

		if (oid_is_set(&inside) && !refs_find(mirrored, ref->name))
			refs_add(&wanted, "", ref->name, &ref->oid);
	}
	refs_sort(&wanted);
	return refs_replace(&host, space->mirror, &wanted, err);
}

/* A missing object makes git fail, which also means no. */
static bool reached_from(const struct git *host, const char *prefix, const struct buf *revisions)
{
	auto_buf input = { 0 };
	AUTO(refs) refs = { 0 };
	auto_buf out = { 0 };

	/* Not by --glob, for which git reads every ref, and so those of all other sessions. */
	if (refs_list(host, prefix, false, &refs, NULL) < 0)
		return false;
	buf_add(&input, revisions->data, revisions->len);
	VEC_EACH(ref, &refs)
		buf_format(&input, "^%s\n", ref->oid.hex);
	return git_run(host, NULL, .args = ARGV("rev-list", "-n1", "--stdin"), .input = &input,
		       .out = &out) == 0 &&
	       !out.len;
}

/*
 * A `git fetch` inside is made by the host, which gets the objects but moves no ref. What the
 * remote-tracking branches reach, or once did, is the remote's work, if indeed the host has it.
 */
static bool has_only_fetched(const struct git *host, const struct snapshot *snapshot)
{
	AUTO(oids) tracked = { 0 };
	auto_buf revisions = { 0 };
	AUTO(oids) tips = { 0 };

	VEC_EACH(ref, &snapshot->own)
		oids_add(str_starts(ref->name, "refs/remotes/") ? &tracked : &tips, &ref->oid);
	oids_add(&tips, &snapshot->head.oid);
	oids_add_all(&tips, &snapshot->stash);
	oids_format(&tips, "", &revisions);
	oids_format(&tracked, "^", &revisions);
	return tracked.len && reached_from(host, "refs/", &revisions) &&
	       transfer_check(host, &snapshot->reflog, &tracked, NULL) == 0;
}

bool fetch_is_due(const struct workspace *space, const struct snapshot *snapshot)
{
	auto_buf revisions = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	oids_add(&wants, &snapshot->head.oid);
	refs_values(&snapshot->own, &wants);
	oids_add_all(&wants, &snapshot->stash);
	oids_add_all(&wants, &snapshot->reflog);
	oids_format(&wants, "", &revisions);
	return !reached_from(&host, space->durable, &revisions) &&
	       !reached_from(&host, "refs/", &revisions) && !has_only_fetched(&host, snapshot);
}

int fetch_saved_tip(const struct workspace *space, struct oid *tip, struct error *err)
{
	auto_free char *name = str_format("%stip", space->durable);
	AUTO(git) host = git_on_host(space->common_dir);

	return git_resolve(&host, name, tip, err);
}

int fetch_begin(const struct workspace *space, bool with_branch, struct error *err)
{
	auto_buf transaction = { 0 };
	AUTO(refs) named = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);

	name_base(space, &named);
	refs_plan(&transaction, named.items->name, &(struct oid){ 0 }, &named.items->oid);
	if (with_branch)
		refs_plan(&transaction, space->branch, &(struct oid){ 0 }, &named.items->oid);
	return refs_commit(&host, &transaction, "sessions: create", err);
}

int fetch_forget(const struct workspace *space, struct error *err)
{
	AUTO(git) host = git_on_host(space->common_dir);

	if (replace_durable(&host, space, &(struct refs){ 0 }, err) < 0)
		return -1;
	return lfs_unpin(space, err);
}
