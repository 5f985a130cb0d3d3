#include "worktree/private/snapshot.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/refs_changed.h"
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
		   const struct ref *ref)
{
	struct oid copied;

	if (ref->target || str_starts(ref->name, SNAPSHOT_HOST_PREFIX))
		return false;
	refs_text_find(&snapshot->copies, ref->name, &copied);
	return str_eq(ref->name, snapshot->head.ref) ||
	       str_eq(ref->name, confined->space->branch) || !oid_eq(&ref->oid, &copied);
}

/* Git is asked only about the refs that may not be untouched copies. */
static int list_refs(const struct confined_git *confined, struct snapshot *snapshot,
		     struct error *err)
{
	enum { MAX_ASKED = 200 };
	struct strv *asked = &snapshot->asked;

	if (!refs_changed_since(confined->place.private_git_dir, &snapshot->copies, NULL, asked) ||
	    asked->len > MAX_ASKED) {
		strv_free(asked);
		return refs_list(&confined->git, NULL, true, &snapshot->listed, err);
	}
	strv_add(asked, confined->space->branch);
	if (snapshot->head.ref)
		strv_add(asked, snapshot->head.ref);
	strv_sort(asked);
	if (refs_direct_try_list(confined->place.private_git_dir, strv_argv(asked),
				 &snapshot->listed))
		return 0;
	return refs_list_named(&confined->git, strv_argv(asked), true, &snapshot->listed, err);
}

static bool is_untouched(const struct snapshot *snapshot, const char *name)
{
	return snapshot->asked.len && !strv_search(&snapshot->asked, name) &&
	       !refs_find(&snapshot->listed, name);
}

struct oid snapshot_value(const struct snapshot *snapshot, const char *name)
{
	struct oid oid = *refs_value(&snapshot->listed, name);

	if (is_untouched(snapshot, name))
		refs_text_find(&snapshot->copies, name, &oid);
	return oid;
}

static void add_ref(struct refs *refs, const struct ref *ref)
{
	refs_add(refs, "", ref->name, &ref->oid);
	refs->items[refs->len - 1].target = str_dup(ref->target);
}

int snapshot_all_refs(const struct snapshot *snapshot, struct refs *refs, struct error *err)
{
	auto_free char *lines = str_dup(snapshot->asked.len ? snapshot->copies.data : NULL);
	AUTO(refs) copies = { 0 };

	if (refs_parse(&copies, lines, err) < 0)
		return -1;
	VEC_EACH(ref, &copies)
		if (is_untouched(snapshot, ref->name))
			add_ref(refs, ref);
	VEC_EACH(ref, &snapshot->listed)
		add_ref(refs, ref);
	refs_sort(refs);
	return 0;
}

static int take_refs(const struct confined_git *confined, struct snapshot *snapshot,
		     struct error *err)
{
	snapshot_free(snapshot);
	if (copied_refs_read(confined->space, &snapshot->copies, err) < 0 ||
	    refs_direct_head(&confined->git, confined->place.private_git_dir, &snapshot->head,
			     err) < 0 ||
	    list_refs(confined, snapshot, err) < 0)
		return -1;
	/* A running agent may have committed between the two readings. */
	if (snapshot->head.ref && refs_find(&snapshot->listed, snapshot->head.ref))
		snapshot->head.oid = *refs_value(&snapshot->listed, snapshot->head.ref);
	VEC_EACH(ref, &snapshot->listed)
		if (is_own(confined, snapshot, ref))
			refs_add(&snapshot->own, "", ref->name, &ref->oid);
	return 0;
}

int snapshot_take(const struct confined_git *confined, struct snapshot *snapshot, struct error *err)
{
	if (take_refs(confined, snapshot, err) < 0)
		return -1;
	if (refs_find(&snapshot->listed, "refs/stash") &&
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
	refs_free(&snapshot->listed);
	strv_free(&snapshot->asked);
	buf_free(&snapshot->copies);
	refs_free(&snapshot->own);
	oids_free(&snapshot->stash);
	oids_free(&snapshot->reflog);
}

bool snapshot_is_as_seeded(const struct workspace *space)
{
	AUTO(git_head) head = { 0 };
	auto_strv changed = { 0 };
	auto_buf copies = { 0 };

	return !fs_has(space->private_git_dir, "logs") &&
	       refs_direct_try_head(NULL, space->private_git_dir, &head) &&
	       str_eq(head.ref, space->branch) && str_eq(head.oid.hex, space->base_commit) &&
	       copied_refs_read(space, &copies, NULL) == 0 &&
	       refs_changed_since(space->private_git_dir, &copies, NULL, &changed) &&
	       changed.len == 1;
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
