/*
 * The user's side of requests. They live in the gateway's memory alone, and are listed and answered
 * over a socket in the session's folder, which no sandbox shows.
 */
#pragma once

#include "sessions/gateway/requests/request.h"
#include "sessions/store/session.h"

#define APPROVALS_SOCKET "approvals.sock"

/* A gateway may be older than its client: add to the end, and change no number. */
enum approvals_message {
	/* From the client, once. They differ from all that the socket inside takes. */
	APPROVALS_LIST = 1001,
	APPROVALS_APPROVE, /* an id */
	APPROVALS_REJECT,  /* an id */
	/* From the gateway. */
	APPROVALS_ENTRY, /* an id, when it was asked, and what request_encode writes */
	APPROVALS_DONE,
	APPROVALS_UNKNOWN,
};

struct open_request {
	char *id;
	time_t asked_at;
	struct request request;
};

struct open_requests {
	struct open_request *items;
	size_t len, cap;
};

/* Append the session's waiting requests, oldest first. */
int approvals_list(const struct store *store, const struct session *session,
		   struct open_requests *list, struct error *err);
/* Fails unless that request still waits. */
int approvals_find(struct store *store, const char *id, struct session *session,
		   struct open_request *waiting, struct error *err);
/* With APPROVALS_APPROVE or APPROVALS_REJECT. Of several answers, only the first succeeds. */
int approvals_answer(const struct session *session, const char *id, enum approvals_message answer,
		     struct error *err);

void open_request_free(struct open_request *waiting);
void open_requests_free(struct open_requests *list);
