/*
 * The vault is a session's own bare repository, which no sandbox of the agent's shows. It holds the
 * objects of checkpoints, and whatever else we must compare without the agent's git directory
 * having a say. It borrows from the pool. Its config names no program, so git reads it on the host.
 *
 *   checkpoints/list      see checkpoints.h. All else but objects/ can be made again
 *   checkpoints/known     objects that it is known to have, with all that they reach
 *   checkpoints/seen-N    as an index: the files of repository N when they were last read
 *   checkpoints/clean-N   the same, with what git would commit for them
 *   checkpoints/rules/    a git directory with the user's ignore rules, attributes and filters
 *
 * The caller keeps others from writing to it.
 */
#pragma once

#include "worktree/checkpoint/entries.h"
#include "worktree/git/git.h"
#include "worktree/private/workspace.h"

#define VAULT "checkpoints"

/* Start it zeroed. */
struct vault {
	const struct workspace *space;
	char *dir;
	struct git git;
	size_t hash_bytes;
	struct oids known;
};

/* Makes it if need be. */
int vault_open(struct vault *vault, const struct workspace *space, struct error *err);
void vault_free(struct vault *vault);
/* Git in it that also sees the host's objects, and those of the vault of `other` unless that is
 * NULL. */
void vault_reader(const struct vault *vault, const struct workspace *other, struct git *git);

bool vault_knows(const struct vault *vault, const struct oid *oid);
void vault_remember(struct vault *vault, const struct oid *oid);
/* Keep only those of `objects` that it lacks, sorted. */
int vault_keep_missing(const struct vault *vault, struct oids *objects, struct error *err);

/* Blobs on their way in. Start it zeroed, and end with vault_flush_blobs. */
struct blob_batch {
	struct buf stream;
};

/* `hash` gets the blob's name. */
int vault_add_blob(const struct vault *vault, struct blob_batch *batch, const struct buf *content,
		   uint8_t *hash, struct error *err);
int vault_flush_blobs(const struct vault *vault, struct blob_batch *batch, struct error *err);
void blob_batch_free(struct blob_batch *batch);

int vault_write_tree(struct vault *vault, const struct entries *sorted, struct oid *tree,
		     struct error *err);
int vault_read_tree(const struct vault *vault, const struct oid *tree, struct entries *sorted,
		    struct error *err);
/* A commit that only serves to be merged. `parent` may be unset. */
int vault_commit(const struct vault *vault, const struct oid *tree, const struct oid *parent,
		 struct oid *commit, struct error *err);

/* Copy what `wants` reach and `had` do not from one git to another, but for what `from` borrows. */
int vault_copy_objects(const struct vault *vault, const struct git *from, const struct git *to,
		       const struct oids *wants, const struct oids *had, struct error *err);
/* Delete all that `roots` do not reach, and all that can be made again. */
int vault_shrink(struct vault *vault, const struct oids *roots, struct error *err);
/* Only the latter. It needs no open vault. */
void vault_drop_caches(const struct workspace *space);

/* An index file in it, which is not flushed. One that cannot be read is empty. */
void vault_load_cache(const struct vault *vault, const char *name, struct index *index);
void vault_save_cache(const struct vault *vault, const char *name, const struct entries *sorted,
		      struct timespec read_at);
