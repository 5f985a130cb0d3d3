/* The supervisor's event loop: serves clients for as long as one of them has a job. */
#pragma once

#include "sessions/gateway/gateway.h"
#include "sessions/limits/limiter.h"
#include "sessions/store/locks.h"
#include "sessions/supervisor/delivery.h"
#include "sessions/supervisor/run.h"

struct server {
	struct store *store;
	struct session *session;
	struct sandbox sandbox;
	const struct gateway *gateway;
	struct syncer syncer;
	int listener;
	int signals; /* a signalfd: any signal on it stops the session */
	struct lock run_lock;
	struct run run;
	struct delivery delivery;
	struct limiter limiter;
	bool is_past_disk_limit;
	const struct config *config;              /* as it was at the start */
	int64_t park_tried_at, feedback_asked_at; /* on clock_ms */
	bool stopping;
	bool has_had_run;     /* and not only commands from `exec` */
	bool was_active;      /* and the database does not say so yet */
	struct strv warnings; /* for the clients that are answered next */
	struct {
		struct connection *items;
		size_t len, cap;
	} connections;
};

/* Takes over the socket. `notes`, which may be NULL, are for the client to show. */
void server_admit(struct server *server, int socket, const char *const *notes);
/* Returns when no job is left. The last jobs are yet to be recorded, and their clients answered. */
void server_run(struct server *server);
void server_record_activity(struct server *server);
/* Give every client that is left its last message. */
void server_answer_all(struct server *server);
void server_free(struct server *server);
/* Log it, and tell the clients that are answered next. */
void server_warn(struct server *server, const char *format, ...) PRINTF_LIKE(2, 3);
