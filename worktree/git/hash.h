/* The hashes by which git names objects, from Nettle, which is loaded on first use. */
#pragma once

#include <nettle/sha1.h>
#include <nettle/sha2.h>

#include "base/error.h"
#include "worktree/git/oid.h"

struct hash {
	size_t bytes; /* of the result, which tells SHA-1 from SHA-256 */
	union {
		struct sha1_ctx sha1;
		struct sha256_ctx sha256;
	};
};

/* Must have succeeded before any hash is started. */
int hash_load(struct error *err);

void hash_start(struct hash *hash, size_t bytes);
/* The same, for the name of an object of that type whose `size` bytes will follow. */
void hash_start_object(struct hash *hash, size_t bytes, const char *type, uint64_t size);
void hash_add(struct hash *hash, const void *data, size_t len);
void hash_finish(struct hash *hash, uint8_t *result);
/* Finish it, and compare. */
bool hash_is(struct hash *hash, const uint8_t *expected);

/* Whether the bytes of an open regular file, from its start, are those of this blob. */
bool hash_file_is_blob(int fd, const uint8_t *blob, size_t bytes);
bool hash_text_is_blob(const char *text, size_t len, const uint8_t *blob, size_t bytes);

struct oid hash_to_oid(const uint8_t *raw, size_t bytes);
/* Append the bytes that an object's name stands for. */
void hash_from_oid(const struct oid *oid, struct buf *raw);
