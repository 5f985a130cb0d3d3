/* Moves objects from a private git directory to the host, which checks each one strictly. */
#pragma once

#include "worktree/private/confined_git.h"

/*
 * On success the host has all that `wants` reach. It is known to have all that `on_host` reach;
 * `shared` are those of them that the private directory has too.
 */
int transfer_objects(const struct confined_git *confined, const struct oids *wants,
		     const struct oids *on_host, const struct oids *shared, struct error *err);

/* Store all objects of the open file `pack` if they pass the strict check, and otherwise none. */
int transfer_receive(const struct git *host, int pack, const struct oids *wants,
		     const struct oids *on_host, struct error *err);
/* The same without the strict check, for a pack that the host itself once made. */
int transfer_return(const struct git *host, int pack, const struct oids *wants,
		    const struct oids *on_host, struct error *err);
/* Fails unless the host has, or has been promised, all that `wants` reach. */
int transfer_check(const struct git *host, const struct oids *wants, const struct oids *on_host,
		   struct error *err);
/* Whether a transfer failed because an object is malformed, rather than for a passing reason. */
bool transfer_was_refused(const struct error *failure);
