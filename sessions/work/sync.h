/* Keeps a session's private git directory and the host's repository in step. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/private/snapshot.h"

/*
 * Top up the pool and advance the copied refs; for a worktree, also publish its commits and take in
 * the host's. Takes LOCK_SYNC, and uses no database, so a forked child may call it. Starts no
 * process if nothing has moved since the last complete one (worktree/sync/sync_fingerprint.h).
 *
 * Failing here must not stop a command from starting: an agent may need to repair its own git
 * directory. Where publishing has to wait, that is no failure; see session_sync_hold.
 */
int session_sync(const struct store *store, const struct session *session, struct error *err);

/* Delete the lock files in its private git directories. No command may be running in it. */
void session_clear_locks(const struct store *store, const struct session *session);

/* Why the last sync could not publish yet, or NULL if it could. The caller frees. */
char *session_sync_hold(const struct session *session);
/* A sentence about the commits that the strict check refused, or NULL. The caller frees. */
char *session_sync_refusals(const struct session *session);

/*
 * The folders in which a new, renamed or deleted entry calls for a sync. Changes in `urgent` are
 * commits to publish; those in `relaxed` are the host's refs. None is watched recursively, and some
 * may not exist. Ask again after each sync. A sync that finds nothing to do changes none of them.
 */
void session_sync_paths(const struct session *session, struct strv *urgent, struct strv *relaxed);

/* Whether it has commits, in a submodule or not, that no ref on the host reaches. */
bool session_fetch_is_due(const struct session *session, const struct snapshot *snapshot);

/* Bring all of the session's commits to the host, and mirror them. Takes LOCK_SYNC. */
int session_fetch(const struct store *store, const struct session *session, struct refs *mirrored,
		  struct error *err);

/* Sync, and for a clone also fetch, so that the host has all of its commits. */
int session_save_commits(const struct store *store, const struct session *session,
			 struct error *err);

/*
 * For a caller that has a confined git open: take a snapshot, after bringing a worktree's two sides
 * together. Takes LOCK_SYNC.
 */
int session_snapshot(const struct store *store, const struct session *session,
		     const struct confined_git *confined, struct snapshot *snapshot,
		     struct error *err);

/* Serve `git fetch sandbox-NAME` on standard input and output. */
int session_serve_fetch(const struct session *session, struct error *err);

/* For a session that is being made, and in which nothing has run: its first exchange is spared. */
void session_note_in_step(const struct session *session);
