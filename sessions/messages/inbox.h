/* A session's queue of messages. */
#pragma once

#include "db/messages.h"
#include "sessions/store/locks.h"
#include "sessions/store/session.h"

enum {
	INBOX_MAX_BYTES = 32 * 1024, /* of one message */
	INBOX_MAX_QUEUED = 100,
};

int inbox_check_text(const char *text, struct error *err);
/* What the agent is given: the sender is named, and no control character is left. Caller frees. */
char *inbox_wording(const struct message_row *message);

/* Have the agent's next message start with `text`. It begins no turn of its own. */
int inbox_leave_notice(const struct session *session, const char *text, struct error *err);
/* `message` with any notices before it, which then count as given. The caller frees. */
char *inbox_with_notices(const struct session *session, const char *message);

/* Queue a message with `text`, `steer` and `sender` set, set its id, and wake the supervisor. */
int inbox_add(struct store *store, const struct session *session, struct message_row *message,
	      struct error *err);
/* Have `text` typed into the run's terminal at once, past the queue. It may be empty. */
int inbox_answer(const struct store *store, const struct session *session, const char *text,
		 struct error *err);
/* Give a queued message another text, or with NULL cancel it. Any other is refused. */
int inbox_amend(struct store *store, const struct session *session, int64_t id, const char *text,
		struct error *err);
int inbox_list(struct store *store, const struct session *session, struct message_rows *messages,
	       struct error *err);

/* A message that `run` is about to start the agent with. Start it zeroed. */
struct taken_message {
	char *text; /* the prompt; NULL if nothing was taken */
	int64_t id;
	struct lock lock;
};

/*
 * Take the next message, unless an agent is running. Keep `taken` until the run has started:
 * the supervisor then records the message as delivered, and as done when its turn ends. If this
 * process dies sooner, the message is queued again.
 */
int inbox_take(struct store *store, int64_t session_id, struct taken_message *taken,
	       struct error *err);
/* After a failed run: the message, if any, gets its place back unless the agent had started. */
int inbox_put_back(struct store *store, struct taken_message *taken, struct error *err);
void taken_message_free(struct taken_message *taken);
