/*
 * Commits on their way from one machine's repository to another's. Each side runs only host git, on
 * what has already been fetched from the session. The receiver trusts nothing that it is sent.
 */
#pragma once

#include "worktree/git/refs.h"

/* The newest commits that refs reach, sorted: enough to tell the sender what to leave out. */
int remote_pack_recent(const struct git *git, struct oids *commits, struct error *err);
/* Add those of `asked` that the repository has as commits, without asking a promisor remote. */
int remote_pack_known(const struct git *git, const struct oids *asked, struct oids *known,
		      struct error *err);
/* Add the first commits of the history of `commit`. */
int remote_pack_roots(const struct git *git, const struct oid *commit, struct oids *roots,
		      struct error *err);

/* A file without a name, on the repository's filesystem. */
int remote_pack_spool(const struct git *git, struct error *err);

/* Write a pack of what `refs` reach and `known` do not. */
int remote_pack_write(const struct git *git, const struct refs *refs, const struct oids *known,
		      int pack, struct error *err);
/* Take it in strictly. On success the repository has all that `refs` reach. */
int remote_pack_unpack(const struct git *git, int pack, const struct refs *refs,
		       const struct oids *on_host, struct error *err);

/* Add the LFS objects that the newly arrived commits point to and that the repository lacks. */
int remote_pack_lfs_wanted(const struct git *git, const struct refs *refs,
			   const struct oids *on_host, struct oids *objects, struct error *err);

/* Whether one of the newly arrived commits points a submodule at another commit. */
int remote_pack_moves_submodule(const struct git *git, const struct refs *refs,
				const struct oids *on_host, bool *moves, struct error *err);

/*
 * Make the refs below `prefix` exactly `refs`, and read them back. What only the old ones reached
 * is first added to `refs`, as @kept/OID.
 */
int remote_pack_place(const struct git *git, const char *prefix, struct refs *refs,
		      struct error *err);
