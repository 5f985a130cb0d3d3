/* The store: one private folder with the database, the locks, the object pools and the sessions. */
#pragma once

#include "db/db.h"
#include "sessions/store/reserve.h"

struct store {
	char *root; /* with no symbolic link in it */
	struct db db;
	int locks_fd;
	bool shares_blocks;  /* its files can, so sizes and freed bytes are upper bounds */
	bool may_have_moved; /* set before opening it, by the command that can mend that */
	struct reserve reserve;
	/* Told what the user should know but is no failure. May be NULL. */
	void (*notify)(const char *text);
};

/*
 * Open the store at `root`, or at $XDG_DATA_HOME/sessions if that is NULL, creating it if need be.
 * Start `store` zeroed but for `notify`. A process opens one store: see locks.h.
 * One that has moved since its oldest session was made is refused.
 */
int store_open(struct store *store, const char *root, struct error *err);
void store_free(struct store *store);
/* The store's earlier path, as a session's recorded tree shows it. NULL if it has not moved. */
char *store_former_root(const struct store *store, int64_t id, const char *tree);
int store_find_former_root(struct store *store, char **former, struct error *err);
/* Whether that session's folder is still there too, so that ours is a copy. */
bool store_has_original(const struct store *store, const char *former, int64_t id);
/* Fails, with the remedy, if session `id`'s recorded `tree` shows that the store has moved. */
int store_check_unmoved(const struct store *store, int64_t id, const char *tree, struct error *err);
bool store_exists(const char *root);
/* $XDG_DATA_HOME/sessions, or NULL without a home. The caller frees. */
char *store_usual_root(void);

/*
 * Rename the database, which store_open may have failed on, and start an empty one. The caller
 * frees *kept, its new path.
 */
int store_replace_database(struct store *store, char **kept, struct error *err);

void store_note(const struct store *store, const char *format, ...) PRINTF_LIKE(2, 3);

/* The caller owns these paths. */
char *store_session_dir(const struct store *store, int64_t id);
char *store_pool_dir(const struct store *store, int64_t id);

#define STORE_LEFTOVERS "leftovers"
/* Move there what we may not delete, for a person to see to. Returns its new path, or NULL. */
char *store_set_aside(const struct store *store, const char *path, struct error *err);

/* The numbers of the folders in `s`, `pools` or `spares`, ascending, with a row or without. */
struct store_ids {
	int64_t *items;
	size_t len, cap;
};

int store_list_ids(const struct store *store, const char *folder, struct store_ids *ids,
		   struct error *err);
int store_list_sessions(const struct store *store, struct store_ids *ids, struct error *err);
int store_list_pools(const struct store *store, struct store_ids *ids, struct error *err);
int store_list_spares(const struct store *store, struct store_ids *ids, struct error *err);
void store_ids_free(struct store_ids *ids);

/* The id of the session whose folder holds `path`, or 0. */
int64_t store_session_at(const struct store *store, const char *path);
