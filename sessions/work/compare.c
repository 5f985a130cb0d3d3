#include "sessions/work/compare.h"

#include "sessions/work/checkpoint.h"

static const struct checkpoint *start_of_last_turn(const struct session_capture *now)
{
	const struct checkpoints *list = &now->checkpoints;
	const struct checkpoint *step = checkpoints_find(list, list->position);

	/* A turn that is under way has no checkpoint yet. */
	if (step && lock_is_held(now->lock.store, LOCK_RUN, now->lock.id) &&
	    !tree_state_same(&step->state, &now->capture.state))
		return step;
	for (const struct checkpoint *end = step; end; end = checkpoints_before(list, end))
		if (end->cause == CAUSE_TURN || end->cause == CAUSE_END)
			return checkpoints_before(list, end) ? checkpoints_before(list, end) : end;
	return step;
}

int compare_since(const struct store *store, const struct session *session, int64_t number,
		  struct changes *changes, struct error *err)
{
	AUTO(session_capture) now = { 0 };

	if (session_require_checkpoints(session, "compare the turns of", err) < 0 ||
	    session_capture_take(&now, store, session, err) < 0 ||
	    session_capture_load(&now, err) < 0)
		return -1;
	const struct checkpoint *from = start_of_last_turn(&now);
	if (number && session_capture_find(&now, number, &from, err) < 0)
		return -1;
	if (!from)
		return err_set(err, "session '%s' has had no turn yet", session->row.name);
	return changes_since_state(&now.capture, &from->state, changes, err);
}

int compare_sessions(const struct store *store, const struct session *from,
		     const struct session *to, struct changes *changes, struct error *err)
{
	AUTO(session_capture) old = { 0 };
	AUTO(session_capture) new = { 0 };
	bool in_order = from->row.id < to->row.id;

	if (from->row.repo_id != to->row.repo_id)
		return err_set(err, "'%s' and '%s' belong to different repositories",
			       from->row.name, to->row.name);
	/* The lower id first, since another command may want the same two locks. */
	if (session_capture_take(in_order ? &old : &new, store, in_order ? from : to, err) < 0 ||
	    session_capture_take(in_order ? &new : &old, store, in_order ? to : from, err) < 0)
		return -1;
	return changes_between_trees(&old.capture, &new.capture, changes, err);
}
