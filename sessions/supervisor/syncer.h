/* Decides when a live session is synced, and does it in a child, so the supervisor stays alert. */
#pragma once

#include "base/clock.h"
#include "sessions/store/session.h"

/* Notices when a session's refs, or the host's, may have changed. */

/* The later the value, the sooner a sync is due. */
enum watch_news {
	WATCH_QUIET,
	WATCH_RELAXED, /* the host's refs */
	WATCH_URGENT,  /* commits to publish */
};

struct watch {
	int fd;        /* readable when watch_read has something; -1 if the system gave us none */
	bool is_blind; /* some folder is not watched, so changes may go unnoticed */
	int newest;    /* the highest watch number so far */
	struct {
		int *items;
		size_t len, cap;
	} relaxed; /* watch numbers */
};

void watch_free(struct watch *watch);

struct syncer {
	const struct store *store;
	const struct session *session;
	struct watch watch;
	int64_t due;     /* when the next round starts, on clock_ms */
	pid_t worker;    /* 0 between rounds */
	int report;      /* from the worker; readable when it is through */
	int64_t started; /* rounds so far */
	int64_t finished;
	char *problem; /* why the last round failed, or NULL */
};

/* Watching begins with a round a moment later, so a brief command is spared it. */
void syncer_open(struct syncer *syncer, const struct store *store, const struct session *session);

/* Sync in this process, after any round that is under way. */
void syncer_sync_here(struct syncer *syncer);
/* Ask for a round soon. It is over once `finished` reaches the number returned. */
int64_t syncer_request(struct syncer *syncer);

/* For an event loop: when to call syncer_tick, and what to call for a readable descriptor. */
int64_t syncer_deadline(const struct syncer *syncer);
void syncer_tick(struct syncer *syncer);
void syncer_on_watch(struct syncer *syncer);
void syncer_on_report(struct syncer *syncer);

/* Does nothing to a zeroed one. */
void syncer_free(struct syncer *syncer);
