/*
 * How a session's work stands: its distance from the base, and what it would conflict with,
 * uncommitted work included. It is stored in the row, so that `list` need not work it out.
 */
#pragma once

#include "sessions/work/checkpoint.h"

/* For one session whose tree has just been captured. The others count as they were last seen. */
int outlook_update(struct store *store, struct session_capture *now, struct error *err);
/* For these sessions, on all cores. One that cannot be read becomes unknown. Load their rows again.
 */
void outlook_refresh(struct store *store, const struct sessions *list);

/* Make a checkpoint and update the outlook. `notes` gains what the checkpoint newly leaves out. */
int session_checkpoint(struct store *store, const struct session *session,
		       enum checkpoint_cause cause, struct strv *notes, struct error *err);
