#include "worktree/private/copied_refs.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/operation.h"
#include "worktree/git/ref_move.h"
#include "worktree/git/refs_changed.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/pool.h"
#include "worktree/private/shallow.h"

enum {
	/* Past this many files, the refs inside are packed. Each file takes a block. */
	MAX_LOOSE_REFS = 64,
	/* Each of these reads the packed refs, which git does once for all. */
	MAX_DIRECT_MOVES = 16,
};

static const char *const private_to_host[] = {
	"refs/stash",    "refs/sessions",  "refs/sandboxes", "refs/bisect",
	"refs/worktree", "refs/rewritten", "refs/prefetch",  NULL,
};

static bool is_copied(const struct workspace *space, const char *name)
{
	for (size_t i = 0; private_to_host[i]; i++)
		if (path_within(name, private_to_host[i]))
			return false;
	return !str_eq(name, space->branch) && !str_starts(name, "refs/remotes/sandbox-");
}

static void add_copy(struct refs *refs, const struct ref *ref)
{
	refs_add(refs, "", ref->name, &ref->oid);
	refs->items[refs->len - 1].target = str_dup(ref->target);
}

void copied_refs_select(const struct workspace *space, const struct refs *all, struct refs *refs)
{
	VEC_EACH(ref, all)
		if (is_copied(space, ref->name))
			add_copy(refs, ref);
}

int copied_refs_on_host(const struct workspace *space, struct refs *refs, struct error *err)
{
	AUTO(git) host = git_on_host(space->common_dir);
	AUTO(refs) all = { 0 };

	if (refs_list(&host, NULL, false, &all, err) < 0)
		return -1;
	copied_refs_select(space, &all, refs);
	return 0;
}

static char *record_path(const struct workspace *space)
{
	return path_join(space->dir, "copied-refs");
}

int copied_refs_load(const struct workspace *space, struct refs *record, struct error *err)
{
	auto_free char *path = record_path(space);

	return refs_load(record, path, err);
}

int copied_refs_read(const struct workspace *space, struct buf *lines, struct error *err)
{
	auto_free char *path = record_path(space);

	return fs_read(AT_FDCWD, path, REFS_FILE_LIMIT, lines, err);
}

bool copied_refs_are_current(const struct workspace *space)
{
	auto_strv changed = { 0 };
	auto_buf record = { 0 };

	if (copied_refs_read(space, &record, NULL) < 0 ||
	    !refs_changed_since(space->common_dir, &record, private_to_host, &changed))
		return false;
	VEC_EACH(name, &changed)
		if (is_copied(space, *name))
			return false;
	return true;
}

int copied_refs_save(const struct workspace *space, const struct refs *record, struct error *err)
{
	auto_free char *path = record_path(space);

	return refs_save(record, path, err);
}

void copied_refs_forget(const struct workspace *space)
{
	auto_free char *path = record_path(space);

	unlink(path);
}

struct advance {
	const struct workspace *space;
	struct confined_git *confined;
	char *checked_out;
	bool operating; /* a rebase, say, expects its branch to stay where it was */
	struct refs inside, before, host, after;
	struct buf deletions;
	struct refs moves;
	struct strv old_links; /* symbolic refs to delete, before all else */
	struct refs new_links; /* and those to make, after it */
};

static void advance_free(struct advance *advance)
{
	refs_free(&advance->inside);
	refs_free(&advance->before);
	refs_free(&advance->host);
	refs_free(&advance->after);
	buf_free(&advance->deletions);
	refs_free(&advance->moves);
	free(advance->checked_out);
	strv_free(&advance->old_links);
	refs_free(&advance->new_links);
}

static bool may_move(const struct advance *advance, const char *name)
{
	const struct refs *inside = &advance->inside;
	const struct ref *ref = refs_find(inside, name);

	if (!oid_eq(refs_value(inside, name), refs_value(&advance->before, name)))
		return false;
	if (str_eq(name, advance->checked_out) ||
	    (ref && advance->operating && str_starts(name, "refs/heads/")))
		return false;
	return ref ? !ref->target : !refs_clash(inside, name);
}

static void leave_out(struct refs *refs, const struct strv *names)
{
	struct refs left = { 0 };

	VEC_EACH(ref, refs)
		if (!strv_search(names, ref->name))
			add_copy(&left, ref);
	refs_free(refs);
	*refs = left;
}

/* What the host has in their place then comes as a new ref. One that leads nowhere is not listed.
 */
static void plan_old_links(struct advance *advance)
{
	VEC_EACH(ref, &advance->before) {
		if (!ref->target || str_eq(ref->name, advance->checked_out))
			continue;
		const struct ref *inside = refs_find(&advance->inside, ref->name);
		const struct ref *host = refs_find(&advance->host, ref->name);

		if (!(host && str_eq(host->target, ref->target)) &&
		    (!inside || str_eq(inside->target, ref->target)))
			strv_add(&advance->old_links, ref->name);
	}
	if (!advance->old_links.len)
		return;
	leave_out(&advance->before, &advance->old_links);
	leave_out(&advance->inside, &advance->old_links);
}

/* First, since a ref that goes may make way for another. */
static void plan_deletions(struct advance *advance)
{
	struct refs left = { 0 };

	VEC_EACH(ref, &advance->inside)
		if (refs_find(&advance->before, ref->name) &&
		    !refs_find(&advance->host, ref->name) && may_move(advance, ref->name))
			refs_plan(&advance->deletions, ref->name, &ref->oid, &(struct oid){ 0 });
		else
			add_copy(&left, ref);
	refs_free(&advance->inside);
	advance->inside = left;
}

static void plan_updates(struct advance *advance)
{
	const struct refs *inside = &advance->inside;

	VEC_EACH(ref, &advance->host) {
		const struct ref *before = refs_find(&advance->before, ref->name);
		const struct oid *now = refs_value(inside, ref->name);

		if (ref->target && may_move(advance, ref->name) && !(before && before->target)) {
			add_copy(&advance->new_links, ref);
			add_copy(&advance->after, ref);
		} else if (ref->target || oid_eq(now, &ref->oid)) {
			add_copy(&advance->after, ref);
		} else if (may_move(advance, ref->name)) {
			add_copy(&advance->moves, ref);
			add_copy(&advance->after, ref);
		} else if (before) {
			add_copy(&advance->after, before);
		}
	}
}

/* With no reflog, as for the other copies. */
#define SYMBOLIC_REF "-c", "core.logAllRefUpdates=false", "symbolic-ref"

static int need_git(const struct advance *advance, struct error *err)
{
	return advance->confined->space ? 0
					: confined_git_open(advance->confined, advance->space, NULL,
							    SANDBOX_READ, err);
}

static int read_inside(struct advance *advance, struct error *err)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, advance->space->private_git_dir, NULL);
	const struct git *inside = &advance->confined->git;
	AUTO(git_head) head = { 0 };

	if (git_dir >= 0 && refs_direct_head_names(git_dir, "HEAD", &advance->checked_out) &&
	    refs_direct_try_list(advance->space->private_git_dir, ARGV(NULL), &advance->inside))
		return 0;
	if (need_git(advance, err) < 0 || git_head_read(inside, &head, err) < 0)
		return -1;
	str_set(&advance->checked_out, head.ref);
	return refs_list(inside, NULL, true, &advance->inside, err);
}

static bool may_move_directly(const struct advance *advance)
{
	return !advance->confined->space && !advance->deletions.len && !advance->old_links.len &&
	       !advance->new_links.len && advance->moves.len <= MAX_DIRECT_MOVES;
}

static int carry_out(const struct advance *advance, struct error *err)
{
	const struct git *inside = &advance->confined->git;
	bool is_direct = may_move_directly(advance);
	auto_buf updates = { 0 };

	VEC_EACH(ref, &advance->moves) {
		const struct oid *now = refs_value(&advance->inside, ref->name);

		if (!is_direct ||
		    !ref_move_try(advance->space->private_git_dir, ref->name, now, &ref->oid))
			refs_plan(&updates, ref->name, now, &ref->oid);
	}
	if (is_direct && !updates.len)
		return 0;
	if (need_git(advance, err) < 0)
		return -1;
	/* This fails for one that the agent has deleted. */
	VEC_EACH(name, &advance->old_links)
		git_run(inside, NULL, .args = ARGV(SYMBOLIC_REF, "--delete", *name));
	if (refs_commit_unlogged(inside, &advance->deletions, err) < 0 ||
	    refs_commit_unlogged(inside, &updates, err) < 0)
		return -1;
	VEC_EACH(link, &advance->new_links)
		if (git_run(inside, err, .args = ARGV(SYMBOLIC_REF, link->name, link->target)) < 0)
			return -1;
	return 0;
}

int copied_refs_bring_objects(const struct workspace *space, struct error *err)
{
	AUTO(oids) ends = { 0 };

	if (shallow_on_host(space, &ends, err) < 0 ||
	    pool_top_up(space->pool, space->common_dir, err) < 0)
		return -1;
	return shallow_follow(space, &ends, err);
}

int copied_refs_advance(const struct workspace *space, struct confined_git *confined,
			struct error *err)
{
	AUTO(advance)
	advance = { space, confined, .operating = operation_in_progress(space->private_git_dir) };

	ref_move_recover(space->private_git_dir);
	/* Even if no ref moves: the host may have got older, promised or LFS objects. */
	if (read_inside(&advance, err) < 0 || copied_refs_load(space, &advance.before, err) < 0 ||
	    copied_refs_on_host(space, &advance.host, err) < 0 ||
	    copied_refs_bring_objects(space, err) < 0)
		return -1;
	plan_old_links(&advance);
	plan_deletions(&advance);
	plan_updates(&advance);
	if (carry_out(&advance, err) < 0)
		return -1;
	if (!advance.old_links.len && !advance.new_links.len &&
	    refs_equal(&advance.before, &advance.after))
		return 0;
	if (copied_refs_save(space, &advance.after, err) < 0)
		return -1;
	/* The agent's git may hold the lock, and the next change tries again. */
	if (refs_count_loose(space->private_git_dir) > MAX_LOOSE_REFS &&
	    need_git(&advance, NULL) == 0)
		git_run(&confined->git, NULL, .args = ARGV("pack-refs", "--all"));
	return 0;
}
