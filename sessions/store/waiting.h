/* Waits until sessions reach a status. An agent that is about to get a message counts as running.
 */
#pragma once

#include "sessions/store/status.h"

struct awaited {
	struct session *session;
	enum status status;
	bool was_live;
	bool has_arrived; /* at a wanted status, which it may have left since */
};

/* The caller sets `store`, `wanted`, `any` and the session of each item. */
struct waiting {
	struct store *store;
	struct strv wanted; /* names of statuses; empty for all but `running` */
	bool any;
	struct awaited *items;
	size_t len, cap;
};

/* Fails if a session comes to rest in another status. *is_over stays false if time runs out. */
int waiting_run(struct waiting *waiting, int64_t seconds, bool *is_over, struct error *err);
void waiting_free(struct waiting *waiting);
