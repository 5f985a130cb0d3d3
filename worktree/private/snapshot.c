#include "worktree/private/snapshot.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/copied_refs.h"

static int list_commits(const struct confined_git *confined, const char *const *args,
			struct oids *commits, struct error *err)
{
	auto_buf out = { 0 };

	if (git_run(&confined->git, err, .args = args, .out = &out) < 0)
		return -1;
	oids_parse(commits, out.data);
	return 0;
}

static bool is_own(const struct confined_git *confined, const struct snapshot *snapshot,
		   const struct refs *copied, const struct ref *ref)
{
	if (ref->target || str_starts(ref->name, SNAPSHOT_HOST_PREFIX))
		return false;
	return str_eq(ref->name, snapshot->head.ref) ||
	       str_eq(ref->name, confined->space->branch) ||
	       !oid_eq(&ref->oid, refs_value(copied, ref->name));
}

int snapshot_take(const struct confined_git *confined, struct snapshot *snapshot, struct error *err)
{
	AUTO(refs) copied = { 0 };

	snapshot_free(snapshot);
	if (copied_refs_load(confined->space, &copied, err) < 0 ||
	    refs_direct_head(&confined->git, confined->place.private_git_dir, &snapshot->head,
			     err) < 0 ||
	    refs_list(&confined->git, NULL, true, &snapshot->refs, err) < 0)
		return -1;
	/* A running agent may have committed between the two readings. */
	if (snapshot->head.ref && refs_find(&snapshot->refs, snapshot->head.ref))
		snapshot->head.oid = *refs_value(&snapshot->refs, snapshot->head.ref);
	VEC_EACH(ref, &snapshot->refs)
		if (is_own(confined, snapshot, &copied, ref))
			refs_add(&snapshot->own, "", ref->name, &ref->oid);
	if (refs_find(&snapshot->refs, "refs/stash") &&
	    list_commits(confined, ARGV("rev-list", "--walk-reflogs", "refs/stash", "--"),
			 &snapshot->stash, err) < 0)
		return -1;
	if (list_commits(confined,
			 ARGV("rev-list", "--no-walk=unsorted", "--reflog",
			      confined->space->base_commit, "--"),
			 &snapshot->reflog, err) < 0)
		return -1;
	refused_leave_out(confined->space, &snapshot->reflog);
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	git_head_free(&snapshot->head);
	refs_free(&snapshot->refs);
	refs_free(&snapshot->own);
	oids_free(&snapshot->stash);
	oids_free(&snapshot->reflog);
}

bool snapshot_has_commits(const struct workspace *space, const struct snapshot *snapshot)
{
	AUTO(oids) held = { 0 };

	refs_values(&snapshot->own, &held);
	oids_add_all(&held, &snapshot->reflog);
	VEC_EACH(oid, &held)
		if (!str_eq(oid->hex, space->base_commit))
			return true;
	return false;
}

enum { RECORD_LIMIT = 64 * 1024 * 1024 };

static char *record_path(const struct workspace *space)
{
	return path_join(space->dir, "refused");
}

void refused_load(const struct workspace *space, struct oids *commits)
{
	auto_free char *path = record_path(space);
	auto_buf lines = { 0 };

	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &lines, NULL) == 0)
		oids_parse(commits, lines.data);
	oids_sort(commits);
}

int refused_add(const struct workspace *space, const struct oid *commit, struct error *err)
{
	auto_free char *path = record_path(space);
	AUTO(oids) commits = { 0 };
	auto_buf lines = { 0 };

	oids_add(&commits, commit);
	refused_load(space, &commits);
	oids_format(&commits, "", &lines);
	return fs_replace(AT_FDCWD, path, lines.data, lines.len, 0600, err);
}

void refused_leave_out(const struct workspace *space, struct oids *commits)
{
	AUTO(oids) refused = { 0 };
	size_t kept = 0;

	refused_load(space, &refused);
	VEC_EACH(commit, commits)
		if (!oids_search(&refused, commit))
			commits->items[kept++] = *commit;
	commits->len = kept;
}
