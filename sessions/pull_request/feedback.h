/*
 * Passes a pull request's failed checks and open comments on to the session's agent. They are
 * untrusted text, so they are quoted, and a comment goes only if its author has write access.
 */
#pragma once

#include "pr/feedback.h"
#include "sessions/config/config.h"
#include "sessions/store/session.h"

enum { FEEDBACK_MAX_ROUNDS = 3 }; /* unasked, for each pull request */

/* What became of the feedback. */
struct feedback_delivery {
	int64_t message_id; /* 0 if there was nothing to send */
	size_t checks, comments;
	size_t by_readers; /* comments left out, since their authors have no write access */
	size_t by_unknown; /* comments left out, since the forge would not say */
	size_t too_long;   /* checks and comments left out, since the message was full */
};

/* Ask the forge, and store the checks and review state. Free `feedback` also after a failure. */
int feedback_read(struct store *store, const struct config *config, struct session *session,
		  const struct pull_request *pull, struct pr_feedback *feedback, struct error *err);

/* Queue all that may be sent as one message. Start `delivery` zeroed. */
int feedback_send(struct store *store, const struct session *session,
		  const struct pull_request *pull, const struct pr_feedback *feedback,
		  struct feedback_delivery *delivery, struct error *err);
/* The same for what has not been sent before, if feedback_is_wanted. This counts as a round. */
int feedback_send_new(struct store *store, const struct session *session,
		      const struct pull_request *pull, const struct pr_feedback *feedback,
		      struct feedback_delivery *delivery, struct error *err);
/*
 * Whether `feedback.auto` is on for the session, no turn is under way or queued, and its pull
 * request has rounds left. `pull` is NULL while that is not known. Contacts nothing.
 */
bool feedback_is_wanted(struct store *store, const struct session *session,
			const struct pull_request *pull);

/* "LOGIN on PATH:LINE", as one printable line. The caller frees. */
char *feedback_comment_heading(const struct pr_comment *comment);
/* Add `text`, made printable, with "> " before each line. */
void feedback_quote(struct buf *out, const char *text);
