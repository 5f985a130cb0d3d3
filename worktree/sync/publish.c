/*
 * Publishes a session's commits: moves the host's branch, HEAD and index to the agent's. Each side
 * is compared with the sync base, where the two last agreed, and that gives one of these states:
 *
 *   in step       Neither has moved, and nothing is done.
 *   agent ahead   send_out records the tip as pending, and moves the host's index and then its
 *                 refs. After a crash, the pending commit tells our half-done move from the user's.
 *   host ahead    The user has committed or switched on the host, and take_in follows that inside.
 *   diverged      Neither contains the other. The host's commit shows inside as host/BRANCH.
 *   on hold       A locked index or an unfinished rebase is in the way. The next sync tries again.
 */
#include "worktree/sync/publish.h"

#include <string.h>

#include "base/str.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/link.h"
#include "worktree/private/sparse.h"
#include "worktree/sync/index_move.h"
#include "worktree/sync/sync_base.h"

#define PUBLISHING "sessions: publish"
#define TAKING_IN "sessions: take in from the host"

struct exchange {
	const struct workspace *space;
	const struct git *inside;
	const struct snapshot *agent;
	struct git host; /* on the host-side git directory */
	struct git_head head;
	struct oid branch;
	struct sync_base agreed;
	char *hold;
	struct oid exposed; /* the host's commit to show inside while on hold */
};

static void exchange_free(struct exchange *x)
{
	git_free(&x->host);
	git_head_free(&x->head);
	sync_base_free(&x->agreed);
	free(x->hold);
}

static const char *short_branch(const struct exchange *x)
{
	return x->space->branch + strlen("refs/heads/");
}

/* A two-way merge: it keeps what is staged, and refuses to overwrite any of it. */
static int move_index(const struct exchange *x, const struct git *git, const struct oid *from,
		      const struct oid *to, struct error *err)
{
	if ((git == &x->host && index_move_quickly(git, x->space->link, from, to)) ||
	    git_run(git, err, .args = ARGV("read-tree", "-m", "-i", from->hex, to->hex)) == 0)
		return 0;
	return sparse_is_used(x->space) ? sparse_move_index(git, from, to) : -1;
}

static int agree(struct exchange *x, const struct oid *commit, const char *ref,
		 const struct oid *branch, struct error *err)
{
	struct sync_base now = { .host = { *commit, (char *)ref }, .branch = *branch };

	if (oid_eq(commit, &x->agreed.host.oid) && str_eq(ref, x->agreed.host.ref) &&
	    oid_eq(branch, &x->agreed.branch) && !oid_is_set(&x->agreed.pending))
		return 0;
	/* A branch that a power cut put back would look like one that the user had moved. */
	return link_flush_refs(x->space, err) < 0 ? -1 : sync_base_save(x->space, &now, err);
}

static void hold_diverged(struct exchange *x, const struct oid *theirs)
{
	x->exposed = *theirs;
	str_take(&x->hold,
		 str_format("both the host and the session have moved the branch; inside, "
			    "run `git merge host/%s` or rebase onto it",
			    short_branch(x)));
}

/* Whether the host's branch can move to the agent's without dropping anyone else's commit. */
static int branch_may_move(struct exchange *x, const struct oid *mine, bool *may, struct error *err)
{
	bool on_it = str_eq(x->agent->head.ref, x->space->branch);
	auto_free char *user = NULL;

	*may = oid_is_set(mine) && (oid_is_set(&x->branch) || on_it);
	if (!*may || !oid_is_set(&x->branch))
		return 0;
	if (!oid_eq(&x->branch, &x->agreed.branch) && !oid_eq(&x->branch, &x->agreed.pending) &&
	    git_contains(&x->host, mine, &x->branch, may, err) < 0)
		return -1;
	if (!*may && on_it)
		hold_diverged(x, &x->branch);
	if (!*may || str_eq(x->head.ref, x->space->branch))
		return 0;
	if (link_checked_out_at(&x->host, x->space->branch, &user, err) < 0)
		return -1;
	*may = !user;
	if (user && !oid_eq(mine, &x->branch))
		str_take(&x->hold, str_format("%s is checked out at '%s', so it is left as it is",
					      short_branch(x), user));
	return 0;
}

static int move_host_refs(struct exchange *x, struct error *err)
{
	const struct git_head *tip = &x->agent->head;
	const char *branch = x->space->branch;
	const struct oid own = snapshot_value(x->agent, branch);
	const struct oid *mine = &own;
	bool may_move = false;

	if (branch_may_move(x, mine, &may_move, err) < 0)
		return -1;
	bool attach = may_move && str_eq(tip->ref, branch);
	bool same = oid_eq(&tip->oid, &x->head.oid);
	/* The user may have put the host side on the branch that the agent is on. */
	bool stay = !attach && same && (!x->head.ref || str_eq(x->head.ref, tip->ref));

	if (!attach && !stay && head_detach(&x->host, &x->head.oid, &tip->oid, PUBLISHING, err) < 0)
		return -1;
	if (may_move && refs_swap(&x->host, branch, &x->branch, mine, PUBLISHING, err) < 0)
		return -1;
	if (attach && !str_eq(x->head.ref, branch) &&
	    head_attach(&x->host, branch, PUBLISHING, err) < 0)
		return -1;
	return agree(x, &tip->oid, attach ? branch : (stay ? x->head.ref : NULL),
		     may_move ? mine : &x->agreed.branch, err);
}

static int send_out(struct exchange *x, struct error *err)
{
	const struct oid *tip = &x->agent->head.oid;
	struct oid half_done = x->agreed.pending;
	auto_error blocked = { 0 };

	if (oid_eq(tip, &x->head.oid))
		return move_host_refs(x, err);
	/* After a crash the index may be at the commit that was pending, and HEAD not yet. */
	if (oid_is_set(&half_done) && !oid_eq(&half_done, &x->head.oid))
		move_index(x, &x->host, &half_done, &x->head.oid, NULL);
	x->agreed.pending = *tip;
	if (sync_base_save(x->space, &x->agreed, err) < 0)
		return -1;
	if (move_index(x, &x->host, &x->head.oid, tip, &blocked) == 0)
		return move_host_refs(x, err);
	x->hold = str_format("the host-side index is locked, or has other changes staged (%s)",
			     blocked.message);
	x->agreed.pending = (struct oid){ 0 };
	return sync_base_save(x->space, &x->agreed, err);
}

static int move_private_refs(struct exchange *x, bool switched, struct error *err)
{
	const struct git_head *tip = &x->agent->head;
	const char *ref = switched ? x->head.ref : tip->ref;
	const struct oid before = snapshot_value(x->agent, str_or(ref, ""));
	const struct oid *old = &before;
	bool forward = true;

	/* A branch of the same name inside may hold work of its own. */
	if (switched && oid_is_set(old) &&
	    git_contains(x->inside, &x->head.oid, old, &forward, err) < 0)
		return -1;
	if (!ref || !forward)
		return head_detach(x->inside, &tip->oid, &x->head.oid, TAKING_IN, err);
	if (refs_swap(x->inside, ref, old, &x->head.oid, TAKING_IN, err) < 0)
		return -1;
	return str_eq(ref, tip->ref) ? 0 : head_attach(x->inside, ref, TAKING_IN, err);
}

static int take_in(struct exchange *x, bool switched, bool *took_in, struct error *err)
{
	const char *operation = operation_in_progress(x->space->private_git_dir);
	const struct oid *tip = &x->agent->head.oid;
	auto_error blocked = { 0 };

	if (copied_refs_bring_objects(x->space, err) < 0)
		return -1;
	if (operation || move_index(x, x->inside, tip, &x->head.oid, &blocked) < 0) {
		x->exposed = x->head.oid;
		x->hold = operation ? str_format("the host's commit waits for %s inside", operation)
				    : str_format("the host's commit cannot be taken in (%s)",
						 blocked.message);
		return 0;
	}
	if (move_private_refs(x, switched, err) < 0) {
		move_index(x, x->inside, &x->head.oid, tip, NULL);
		return -1;
	}
	*took_in = true;
	return agree(x, &x->head.oid, x->head.ref,
		     str_eq(x->head.ref, x->space->branch) ? &x->branch : &x->agreed.branch, err);
}

static int reconcile(struct exchange *x, bool *took_in, struct error *err)
{
	const struct oid *tip = &x->agent->head.oid;
	const char *operation = operation_in_progress(x->space->link);
	bool interrupted = oid_is_set(&x->agreed.pending);
	bool agent_moved = !oid_eq(tip, &x->agreed.host.oid);
	bool host_moved = !oid_eq(&x->head.oid, &x->agreed.host.oid) &&
			  !oid_eq(&x->head.oid, &x->agreed.pending);
	bool switched = !interrupted && !str_eq(x->head.ref, x->agreed.host.ref) &&
			(x->head.ref || host_moved);
	bool contained = true;

	if (operation || !oid_is_set(&x->head.oid)) {
		x->hold = str_format("%s is in progress on the host",
				     str_or(operation, "a new branch"));
		return 0;
	}
	if (!agent_moved && (host_moved || switched))
		return take_in(x, switched, took_in, err);
	if (host_moved && git_contains(&x->host, tip, &x->head.oid, &contained, err) < 0)
		return -1;
	if (contained)
		return send_out(x, err);
	hold_diverged(x, &x->head.oid);
	return 0;
}

static int expose(struct exchange *x, struct error *err)
{
	auto_free char *name = str_format(SNAPSHOT_HOST_PREFIX "%s", short_branch(x));
	const struct oid shown = snapshot_value(x->agent, name);
	auto_buf transaction = { 0 };

	refs_plan(&transaction, name, &shown, &x->exposed);
	if (transaction.len && copied_refs_bring_objects(x->space, err) < 0)
		return -1;
	return refs_commit_unlogged(x->inside, &transaction, err);
}

int publish(const struct confined_git *confined, const struct snapshot *snapshot, bool *took_in,
	    struct error *err)
{
	AUTO(exchange)
	x = { .space = confined->space, .inside = &confined->git, .agent = snapshot };

	*took_in = false;
	if (!oid_is_set(&snapshot->head.oid))
		return 0;
	x.host = git_on_host_side(workspace_host_side_refs(x.space), x.space->link);
	if (sync_base_load(x.space, &x.agreed, err) < 0 ||
	    refs_direct_head(&x.host, x.space->link, &x.head, err) < 0 ||
	    refs_direct_branch(&x.host, x.space->branch, &x.branch, err) < 0 ||
	    reconcile(&x, took_in, err) < 0 || expose(&x, err) < 0)
		return -1;
	if (sparse_is_used(x.space) && !x.hold &&
	    (*took_in ? sparse_follow_commit(confined, &snapshot->head.oid, &x.head.oid, err)
		      : sparse_follow_session(confined, err)) < 0)
		return -1;
	return sync_base_set_hold(x.space, x.hold, err);
}
