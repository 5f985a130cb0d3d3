/* Notices when a session's refs, or the host's, may have changed. */
#pragma once

#include "sessions/store/session.h"

/* In rising order of haste. */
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

void watch_open(struct watch *watch);
/* Watch the folders that matter now. What is new among them may have changed unseen. */
enum watch_news watch_refresh(struct watch *watch, const struct session *session);
enum watch_news watch_read(const struct watch *watch);
void watch_free(struct watch *watch);
