/* The host's ports that lead into a session, or did when it was last live. It needs no database. */
#pragma once

#include "sessions/store/session.h"

struct port_pair {
	int host, inside;
};

struct port_pairs {
	struct port_pair *items;
	size_t len, cap;
};

void port_record_load(const struct session *session, struct port_pairs *pairs);
int port_record_save(const struct session *session, const struct port_pairs *pairs,
		     struct error *err);
void port_pairs_free(struct port_pairs *pairs);
