#include "sessions/finish/undo.h"

#include "base/str.h"
#include "sessions/finish/pause.h"
#include "sessions/messages/inbox.h"
#include "sessions/work/outlook.h"
#include "sessions/work/sync.h"

enum { MAX_NAMED = 20 };

static int find_step_back(struct session_capture *now, int64_t *number, struct error *err)
{
	const struct checkpoints *list = &now->checkpoints;
	const struct checkpoint *step = checkpoints_find(list, list->position);

	if (capture_take(&now->capture, err) < 0)
		return -1;
	while (step && tree_state_same(&step->state, &now->capture.state))
		step = checkpoints_before(list, step);
	if (!step)
		return err_set(err, "session '%s' has no earlier checkpoint",
			       now->session->row.name);
	*number = step->number;
	return 0;
}

/* Where the tree is not quite the target's, it gets a checkpoint in the target's place in the line.
 */
static int settle(struct store *store, struct session_capture *now, int64_t to, struct error *err)
{
	struct checkpoints *list = &now->checkpoints;
	const struct checkpoint *target = checkpoints_find(list, to);
	int64_t parent = target ? target->parent : 0;

	now->capture.also = NULL;
	list->position = to;
	if (capture_take(&now->capture, err) < 0 ||
	    checkpoints_add(&now->capture.vault, list, &now->capture.state, CAUSE_UNDO, err) < 0)
		return -1;
	checkpoints_find(list, list->position)->parent = parent;
	return checkpoints_save(&now->capture.vault, list, err) < 0
		       ? -1
		       : outlook_update(store, now, err);
}

static int tell_agent(const struct session *session, const struct strv *changed, struct error *err)
{
	auto_buf text = { 0 };

	buf_add_str(&text, "The user has undone work here: the files, the index and HEAD are back "
			   "at an earlier checkpoint.");
	for (size_t i = 0; i < changed->len && i < MAX_NAMED; i++)
		buf_format(&text, "%s%s", i ? ", " : " Read these again before you rely on them: ",
			   changed->items[i]);
	if (changed->len > MAX_NAMED)
		buf_format(&text, " and %zu more", changed->len - MAX_NAMED);
	return inbox_leave_notice(session, text.data, err);
}

int session_undo(struct store *store, struct session *session, struct undo *undo, struct error *err)
{
	const struct checkpoint *found = NULL;
	AUTO(pause) pause = { 0 };
	AUTO(session_capture) now = { 0 };
	AUTO(tree_state) target = { 0 };

	if (pause_take(&pause, store, session, "undo", err) < 0 ||
	    session_capture_open(&now, store, session, err) < 0 ||
	    session_capture_load(&now, err) < 0 ||
	    (!undo->to && find_step_back(&now, &undo->to, err) < 0) ||
	    session_capture_find(&now, undo->to, &found, err) < 0)
		return -1;
	/* A commit that the agent has just made must be on the host before HEAD leaves it. */
	session_sync(store, session, NULL);
	tree_state_copy(&found->state, &target);
	now.capture.also = &target;
	if (capture_take(&now.capture, err) < 0 ||
	    session_capture_save(&now, store, CAUSE_UNDO, NULL, err) < 0)
		return err_wrap(err, "cannot save the tree as it is, so nothing is undone");
	undo->redo = now.checkpoints.position;
	if (rewind_to(&now.capture, &now.capture.vault, &target, &undo->report, err) < 0 ||
	    settle(store, &now, undo->to, err) < 0)
		return err_hint(err, "To return to how it was: sessions undo %s --to %lld",
				session->row.name, (long long)undo->redo);
	strv_sort(&undo->report.changed);
	if ((session->row.agent || pause.hold >= 0) &&
	    tell_agent(session, &undo->report.changed, err) < 0)
		return -1;
	return session_sync(store, session, err);
}

void undo_free(struct undo *undo)
{
	rewind_report_free(&undo->report);
}
