/* The `spare` setting: one tree kept ready for each repository, in the store's spares/ID/. */
#pragma once

#include "sessions/store/session.h"

#define SPARES_COMMAND "__refill"

/* As checkout_new, but from the repository's spare if it has one that fits. */
int spares_checkout(const struct store *store, const struct session *session, int64_t *bytes,
		    bool *taken, struct error *err);

/* Start a process that calls spares_refill, and do not wait for it. */
void spares_order(const struct store *store, const struct session *like);
/* Make a spare at the base of session `id`, unless there is one, or too little room for it. */
int spares_refill(struct store *store, int64_t id, struct error *err);

/* The size of the spare trees. Here and below, `repo_id` is 0 for every repository. */
int64_t spares_bytes(const struct store *store, int64_t repo_id);
/* Adds to *freed. A spare that is being made or taken is left alone. */
int spares_drop(const struct store *store, int64_t repo_id, int64_t *freed, struct error *err);

/* Drop those that nothing will take: half-made ones, and those whose repository has gone. */
int spares_drop_useless(const struct store *store, int64_t *freed, struct error *err);
/* What spares_drop_useless would free. */
int64_t spares_useless_bytes(const struct store *store);
