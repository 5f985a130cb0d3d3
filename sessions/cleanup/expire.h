/* Purges removed sessions, and reports it as outcomes. */
#pragma once

#include "sessions/cleanup/act.h"

struct expiry {
	int64_t age;        /* seconds since the removal */
	bool finished_only; /* those removed as merged or landed, with nothing else unmerged */
};

/* Add the removed sessions of `list` that are due. Each one's verdict is why it was removed. */
void expire_select(struct store *store, struct sessions *list, const struct expiry *expiry,
		   time_t now, struct assessments *due);

/* Of a removed session: what keeps it from expiring, and what its removal destroyed. */
void expire_describe(const struct session *session, struct strv *unmerged, struct drops *dropped);

void expire_preview(struct assessment *due, struct outcomes *outcomes);
/* One that has been restored or purged since it was selected is passed over. */
void expire_act(struct store *store, struct assessment *due, struct outcomes *outcomes);
