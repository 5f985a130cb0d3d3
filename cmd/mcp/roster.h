/* The sessions that this server has made, which are the only ones that its caller can name. */
#pragma once

#include "sessions/store/session.h"

/* Names are reused after a removal, and ids after the loss of a store. The pair is not. */
struct roster_entry {
	int64_t id;
	time_t created_at;
};

struct roster {
	struct roster_entry *items;
	size_t len, cap;
};

int roster_add(struct roster *roster, struct store *store, int64_t id, struct error *err);
/* Append those that are present and have a sandbox, oldest first. */
int roster_load(const struct roster *roster, struct store *store, struct sessions *own,
		struct error *err);
void roster_free(struct roster *roster);

/* These two take what roster_load gave. */
const struct session *roster_find(const struct sessions *own, const char *name);
size_t roster_count_live(const struct sessions *own);
