/* How much disk sessions take, in allocated bytes with hard links counted once. */
#pragma once

#include "sessions/store/session.h"

struct usage {
	int64_t tree; /* without its caches */
	int64_t caches;
	int64_t git;
	int64_t home;
	int64_t temp;
	int64_t archive;
	int64_t total;
	int64_t own; /* the part of `total` that has no hard link outside the session */
};

/* Measure now, by part. `caches` is a sorted list of paths in the tree, or NULL. */
void session_usage(const struct session *session, const struct strv *caches, struct usage *usage);
/*
 * The same without being told the caches, for a session that plainly has none in its tree. False if
 * it may have some. It uses no database, so several threads may call it.
 */
bool session_usage_cacheless(const struct session *session, struct usage *usage);
/* The same for a tree that has just been measured, and has no caches and no hard links. */
void session_usage_beside(const struct session *session, int64_t tree_bytes, struct usage *usage);
/* What its folder holds beside those parts: its log, and the small files that describe it. */
int64_t session_record_bytes(const struct session *session);
/* Measure now what deleting all of it would free. */
int64_t session_own_bytes(const struct session *session);
int session_store_size(struct store *store, struct session *session, int64_t bytes,
		       struct error *err);
/* Measure now, store the total, and set `own_bytes`. */
int session_measure(struct store *store, struct session *session, struct error *err);
typedef void measure_progress(const char *doing, const char *name, size_t done, size_t total);
/* The same for those whose size `exec` or `restore` has left stale. `progress` may be NULL. */
void sessions_measure_stale(struct store *store, struct sessions *list, measure_progress *progress);

/* What the pools of these sessions hold that their repositories no longer do. */
int64_t sessions_pool_bytes(const struct sessions *list);
