/* A session: its row in the store, and where that puts its files. */
#pragma once

#include "db/sessions.h"
#include "sessions/store/store.h"
#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

struct session {
	struct session_row row;
	struct workspace space;
	struct drop_rules *rules; /* what space.rules borrows, or NULL */
	int64_t own_bytes;        /* what deleting it would free, once session_measure has run */
	bool shares_blocks;       /* as its store does */
	const struct store *store;
};

struct sessions {
	struct session *items;
	size_t len, cap;
};

/* Read it afresh, replacing what `session` held. */
int session_load(struct store *store, int64_t id, struct session *session, struct error *err);
/* Append those that match, oldest first. */
int sessions_load(struct store *store, const struct session_filter *filter, struct sessions *list,
		  struct error *err);

/* Work out `space` again after a change to `row`. */
void session_locate(const struct store *store, struct session *session);
/* Save the row in `state`: first its backup, then the database. The caller holds LOCK_CHANGE. */
int session_enter(struct store *store, struct session *session, enum session_state state,
		  struct error *err);

/* Whether it holds its name and its tree: it has not been removed, and is not being purged. */
bool session_is_present(const struct session_row *row);
/* Fails, with the remedy, unless the session has its tree. */
int session_require_ready(const struct session *session, struct error *err);

/* Start this program as `COMMAND ID --store ROOT`, to outlive this process. */
int session_start_daemon(const struct store *store, const struct session *session,
			 const char *command, const int stdio[3], struct error *err);

void session_free(struct session *session);
void sessions_free(struct sessions *list);

/*
 * Insert the session's row, and locate it. An id that has left a folder, or refs among `host_refs`,
 * may be another store's or that of a lost database, so it is passed over.
 */
int session_insert(struct store *store, struct session *session, const struct refs *host_refs,
		   struct error *err);
