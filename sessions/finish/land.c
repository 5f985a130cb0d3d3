#include "sessions/finish/land.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/cleanup/rm.h"
#include "sessions/finish/commit.h"
#include "sessions/finish/intents.h"
#include "sessions/finish/pause.h"
#include "sessions/finish/update.h"
#include "sessions/run/task.h"
#include "sessions/work/outlook.h"
#include "sessions/work/sync.h"
#include "worktree/git/refs_direct.h"
#include "worktree/merge/resign.h"
#include "worktree/private/copied_refs.h"

/* In the session's folder: its commit that was last about to land, and what that became. */
#define RECORD "landed"

enum { MAX_ATTEMPTS = 20, MAX_NAMED = 10 };

struct lander {
	struct store *store;
	struct land_queue *queue;
	struct session *session;
	struct landing *landing;
	struct git host;
	struct intent intent;
	char *branch;
	struct oid tip;
	struct strv conflicts;
};

static void lander_free(struct lander *lander)
{
	intent_end(&lander->intent, lander->store);
	git_free(&lander->host);
	free(lander->branch);
	strv_free(&lander->conflicts);
}

static int keep(const struct lander *lander, enum land_reason reason, char *owned)
{
	lander->landing->reason = reason;
	str_take(&lander->landing->detail, owned);
	return 0;
}

static const char *short_branch(const struct lander *lander)
{
	return str_after(lander->branch, "refs/heads/");
}

/* A session that began at origin/main lands in main. */
static int find_branch(struct lander *lander, struct error *err)
{
	const struct session_row *row = &lander->session->row;
	const char *base = str_or(str_after(row->base, "refs/heads/"), row->base);
	auto_free char *tracking = str_format("refs/remotes/%s", base);
	const char *into = lander->queue->into;
	struct oid remote = { 0 };
	struct oid tip = { 0 };

	if (!into && strchr(base, '/') && git_resolve(&lander->host, tracking, &remote, err) < 0)
		return -1;
	for (const char *const *name =
		     ARGV(str_or(into, base), oid_is_set(&remote) ? strchr(base, '/') + 1 : NULL);
	     *name && !oid_is_set(&tip); name++) {
		str_take(&lander->branch, str_format("refs/heads/%s", *name));
		if (ref_name_valid(lander->branch) &&
		    refs_direct_branch(&lander->host, lander->branch, &tip, err) < 0)
			return -1;
	}
	if (oid_is_set(&tip) && !str_eq(lander->branch, lander->session->space.branch))
		return 0;
	error_set(err, ERROR_FAILURE, "'%s' is no branch that '%s' can land in",
		  str_or(into, row->base), row->name);
	return err_hint(err, "Name one with --into.");
}

/* Leaves lander->tip unset if the session is to be kept. */
static int read_work(struct lander *lander, struct error *err)
{
	const struct land_queue *queue = lander->queue;
	struct session *session = lander->session;
	AUTO(work_summary) work = { 0 };
	AUTO(pause) pause = { 0 };
	auto_error refusal = { 0 };

	if (pause_take(&pause, lander->store, session, "land", &refusal) < 0) {
		if (refusal.kind != ERROR_REFUSED)
			return err_set(err, "%s", refusal.message);
		return pause.obstacle == SESSION_NEEDS_INPUT
			       ? keep(lander, LAND_NEEDS_INPUT,
				      str_dup("it is waiting for an answer"))
			       : keep(lander, LAND_RUNNING,
				      str_format("it is working: sessions wait %s",
						 session->row.name));
	}
	if (queue->commit && !queue->is_dry) {
		pause_free(&pause);
		if (session_commit_all(lander->store, session, queue->commit, &refusal) < 0)
			return keep(lander, LAND_UNCOMMITTED,
				    str_ndup(refusal.message, strcspn(refusal.message, "\n")));
	}
	if (work_summary_take(lander->store, session, false, &work, err) < 0 ||
	    session_save_commits(lander->store, session, err) < 0)
		return -1;
	if (work.operation)
		return keep(lander, LAND_UNCOMMITTED,
			    str_format("%s has stopped half-way in it", work.operation));
	if (work.uncommitted && queue->commit && queue->is_dry) {
		lander->landing->action = LAND_WOULD_LAND;
		return keep(lander, LAND_NO_REASON,
			    str_dup("once its work is committed, and unless that conflicts"));
	}
	if (work.uncommitted)
		return keep(lander, LAND_UNCOMMITTED,
			    str_format("%zu of its files %s not committed: add --commit MESSAGE",
				       work.uncommitted, work.uncommitted == 1 ? "is" : "are"));
	if (!oid_is_set(&work.tip))
		return keep(lander, LAND_NO_COMMITS, str_dup("its branch has no commit"));
	queue->warn(&work);
	lander->tip = work.tip;
	return 0;
}

/* Such as by a `land` that was killed before it could remove the session. */
static bool has_landed(const struct lander *lander, const struct oid *base)
{
	auto_free char *path = path_join(lander->session->space.dir, RECORD);
	auto_strv record = { 0 };
	struct oid result;
	bool contained = false;

	return fs_load_list(AT_FDCWD, path, &record, NULL) == 0 && record.len == 2 &&
	       str_eq(*record.items, lander->tip.hex) && oid_parse(&result, record.items[1]) &&
	       git_contains(&lander->host, base, &result, &contained, NULL) == 0 && contained;
}

static int record_landing(const struct lander *lander, const struct oid *result, struct error *err)
{
	auto_free char *path = path_join(lander->session->space.dir, RECORD);
	auto_strv record = { 0 };

	strv_add_all(&record, ARGV(lander->tip.hex, result->hex));
	return fs_save_list(AT_FDCWD, path, &record, err);
}

static char *describe_conflicts(const struct lander *lander)
{
	const struct strv *paths = &lander->conflicts;
	auto_buf text = { 0 };

	buf_format(&text, "it conflicts with %s in", short_branch(lander));
	for (size_t i = 0; i < paths->len && i < MAX_NAMED; i++)
		buf_format(&text, "%s %s", i ? "," : "", paths->items[i]);
	if (paths->len > MAX_NAMED)
		buf_format(&text, " and %zu more", paths->len - MAX_NAMED);
	return buf_steal(&text);
}

/* Leaves move->to unset if the session is to be kept. */
static int build(struct lander *lander, struct merge_tree *tree, struct base_move *move,
		 struct error *err)
{
	const struct land_queue *queue = lander->queue;
	const struct workspace *space = &lander->session->space;
	const struct oid *would_be = refs_value(&queue->would_be, lander->branch);
	const struct oid *base = oid_is_set(would_be) ? would_be : &move->from;
	bool is_contained = false;

	queue->progress("Rebasing", lander->session->row.name, 0, 0);
	merge_tree_locate(tree, space, LANDING_TREE, base);
	if (git_contains(&lander->host, base, &lander->tip, &is_contained, err) < 0 ||
	    (!is_contained &&
	     (merge_tree_make(tree, space, true, err) < 0 ||
	      merge_tree_combine(tree, queue->squashes ? MERGE_BY_SQUASH : MERGE_BY_REBASE,
				 &lander->tip, short_branch(lander), &move->to, err) < 0)))
		return -1;
	strv_add_all(&lander->conflicts, strv_argv(&tree->conflicts));
	if (tree->conflicts.len)
		return keep(lander, LAND_CONFLICT, describe_conflicts(lander));
	if (is_contained || oid_eq(&move->to, base)) {
		move->to = (struct oid){ 0 };
		return keep(lander, LAND_NO_COMMITS,
			    str_format("it has nothing that %s lacks", short_branch(lander)));
	}
	return 0;
}

/* While the move is on record, its tree must stay, for whoever finishes it. */
static int attempt_move(const struct lander *lander, struct merge_tree *tree,
			struct base_move *move, bool for_real, struct error *err)
{
	if (intent_record_move(&lander->intent, lander->session, move, err) < 0)
		return -1;
	tree->stays = true;
	if ((for_real ? base_move_run : base_move_check)(move, err) < 0 ||
	    intent_record_move(&lander->intent, NULL, NULL, err) < 0)
		return -1;
	tree->stays = false;
	return move->outcome == BASE_BUSY ? keep(lander, LAND_CHECKOUT_BUSY, STEAL(move->obstacle))
					  : 0;
}

static int check_and_move(struct lander *lander, struct merge_tree *tree, struct base_move *move,
			  struct error *err)
{
	struct land_queue *queue = lander->queue;
	struct landing *landing = lander->landing;
	const struct session *session = lander->session;

	if (!queue->skips_checks && queue->config.check.len) {
		queue->progress("Checking", session->row.name, 0, 0);
		check_result_free(&landing->check);
		if (check_commit(lander->store, session, &queue->config, &lander->tip, &move->to,
				 &landing->check, err) < 0)
			return -1;
		if (!landing->check.passed)
			return keep(lander, LAND_CHECK_FAILED,
				    str_format("%s, on top of %s", landing->check.failure,
					       short_branch(lander)));
	}
	if (resign(&session->space, &move->from, &(struct oid){ 0 }, &move->to, err) < 0 ||
	    record_landing(lander, &move->to, err) < 0)
		return -1;
	/* The tree's git has the commit from before it was signed, and must find this one too. */
	return copied_refs_bring_objects(&tree->space, err) < 0
		       ? -1
		       : attempt_move(lander, tree, move, true, err);
}

static void succeed(struct lander *lander, const struct base_move *move)
{
	struct land_queue *queue = lander->queue;
	struct ref *would_be = refs_find(&queue->would_be, lander->branch);

	lander->landing->action = queue->is_dry ? LAND_WOULD_LAND : LAND_LANDED;
	keep(lander, LAND_NO_REASON,
	     str_format("%s %s at %.12s%s", short_branch(lander), queue->is_dry ? "would be" : "is",
			move->to.hex,
			lander->landing->check.passed ? ", which passed the checks" : ""));
	if (would_be)
		would_be->oid = move->to;
	else if (queue->is_dry)
		refs_add(&queue->would_be, "", lander->branch, &move->to);
	refs_sort(&queue->would_be);
	if (move->obstacle)
		store_note(lander->store, "%s.", move->obstacle);
	if (move->submodules.len && !queue->is_dry)
		store_note(lander->store,
			   "The submodule '%s' has moved. To follow it: git submodule update "
			   "--recursive",
			   *move->submodules.items);
}

/* Leaves both the action and the reason unset if the base has moved meanwhile. */
static int attempt(struct lander *lander, struct error *err)
{
	AUTO(merge_tree) tree = { 0 };
	AUTO(base_move) move = { .branch = lander->branch,
				 .tree = &tree,
				 .store = lander->store->root };

	if (refs_direct_branch(&lander->host, lander->branch, &move.from, err) < 0)
		return -1;
	if (!oid_is_set(&move.from))
		return err_set(err, "the branch '%s' has been deleted", short_branch(lander));
	if (has_landed(lander, &move.from)) {
		move.to = move.from;
		succeed(lander, &move);
		return 0;
	}
	if (build(lander, &tree, &move, err) < 0 ||
	    (oid_is_set(&move.to) && attempt_move(lander, &tree, &move, false, err) < 0))
		return -1;
	if (!oid_is_set(&move.to) || move.outcome != BASE_MOVED)
		return 0;
	if (!lander->queue->is_dry && check_and_move(lander, &tree, &move, err) < 0)
		return -1;
	if (!lander->landing->reason && move.outcome == BASE_MOVED)
		succeed(lander, &move);
	return 0;
}

static int ask_agent(const struct lander *lander, struct error *err)
{
	const struct check_result *check = &lander->landing->check;
	AUTO(message_row) message = { 0 };

	if (lander->landing->reason == LAND_CONFLICT)
		return update_ask_agent(lander->store, lander->session, short_branch(lander), false,
					&lander->conflicts, err);
	if (lander->landing->reason != LAND_CHECK_FAILED)
		return 0;
	auto_free char *text = str_format("Your work, rebased on %s, fails a check: %s. Rebase on "
					  "it, fix that, and commit. The output ended:\n%s",
					  short_branch(lander), check->failure, check->output);
	message.text = text_valid_utf8(text);
	return task_send(lander->store, lander->session, &message, err);
}

static int remove_landed(const struct lander *lander, struct error *err)
{
	struct session *session = lander->session;
	struct removal removal = { .reason = verdict_name(REMOVE_LANDED),
				   .tip = lander->tip,
				   .merged_branch = lander->tip };
	AUTO(pause) pause = { 0 };
	bool was_live = false;

	if (pause_take(&pause, lander->store, session, "remove", NULL) < 0 || pause.is_in_use ||
	    session->row.pinned)
		return err_set(err, "it is %s", session->row.pinned ? "pinned" : "in use");
	if (client_stop(lander->store, session, &was_live, err) < 0)
		return -1;
	pause_free(&pause);
	if (remove_if_safe(lander->store, session, &removal, &lander->landing->dropped, err) < 0)
		return -1;
	lander->landing->is_removed = true;
	lander->landing->freed_bytes = removal.freed_bytes;
	return 0;
}

/* Whatever conflicted with it now conflicts with the base. */
static void refresh_rivals(const struct lander *lander, const char *rivals)
{
	const struct session_row *row = &lander->session->row;
	AUTO(sessions) affected = { 0 };
	auto_strv names = { 0 };

	strv_split(&names, str_or(rivals, ""), '\n');
	if (!lander->landing->is_removed)
		strv_add(&names, row->name);
	VEC_EACH(name, &names)
		sessions_load(lander->store,
			      &(struct session_filter){ .repo_id = row->repo_id, .name = *name },
			      &affected, NULL);
	outlook_refresh(lander->store, &affected);
}

static int load_settings(const struct lander *lander, struct error *err)
{
	struct land_queue *queue = lander->queue;

	if (queue->skips_checks || queue->repo_id == lander->session->row.repo_id)
		return 0;
	config_free(&queue->config);
	refs_free(&queue->would_be);
	if (check_load_settings(lander->store, lander->session, &queue->config, err) < 0)
		return -1;
	queue->repo_id = lander->session->row.repo_id;
	return 0;
}

int land_session(struct store *store, struct land_queue *queue, struct session *session,
		 struct landing *landing, struct error *err)
{
	AUTO(lander) lander = { .store = store,
				.queue = queue,
				.session = session,
				.landing = landing,
				.host = git_on_host(session->space.common_dir) };
	auto_error why = { 0 };

	if (session->space.direct)
		return keep(&lander, LAND_DIRECT, str_dup("its tree is your own checkout"));
	if (session_require_ready(session, err) < 0 || load_settings(&lander, err) < 0 ||
	    find_branch(&lander, err) < 0 ||
	    intent_begin_landing(&lander.intent, store, session->row.repo_id, err) < 0 ||
	    read_work(&lander, err) < 0)
		return -1;
	for (int i = 0; !landing->action && !landing->reason; i++) {
		if (i == MAX_ATTEMPTS)
			keep(&lander, LAND_CHECKOUT_BUSY,
			     str_format("%s keeps moving", short_branch(&lander)));
		else if (attempt(&lander, err) < 0)
			return -1;
	}
	auto_free char *rivals = str_dup(session->row.outlook.rivals);
	if (landing->action == LAND_LANDED && !queue->keeps && remove_landed(&lander, &why) < 0)
		str_take(&landing->detail,
			 str_format("%s; the session stays: %s", landing->detail, why.message));
	if (landing->action == LAND_LANDED)
		refresh_rivals(&lander, rivals);
	return queue->asks_agent && !queue->is_dry ? ask_agent(&lander, err) : 0;
}

const char *land_action_name(enum land_action action)
{
	static const char *const names[] = {
		[LAND_KEPT] = "kept", [LAND_WOULD_LAND] = "would_land", [LAND_LANDED] = "landed"
	};

	return names[action];
}

const char *land_reason_name(enum land_reason reason)
{
	static const char *const names[] = {
		[LAND_DIRECT] = "direct",
		[LAND_RUNNING] = "running",
		[LAND_NEEDS_INPUT] = "needs_input",
		[LAND_UNCOMMITTED] = "uncommitted",
		[LAND_NO_COMMITS] = "no_commits",
		[LAND_CONFLICT] = "conflict",
		[LAND_CHECK_FAILED] = "check_failed",
		[LAND_CHECKOUT_BUSY] = "checkout_busy",
	};

	return names[reason];
}

void landing_free(struct landing *landing)
{
	free(landing->detail);
	check_result_free(&landing->check);
	drops_free(&landing->dropped);
}

void land_queue_free(struct land_queue *queue)
{
	config_free(&queue->config);
	refs_free(&queue->would_be);
}
