/* Reads blobs from the host's objects, one after the other, and none of them whole. */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "worktree/git/git.h"
#include "worktree/git/index.h"

/* Start it zeroed, and do not move it once it is open. */
struct blobs {
	struct buf wanted;
	const struct git *host;
	pthread_t thread; /* runs git */
	bool running;
	int git_output;
	FILE *stream;
	uint64_t left; /* of the current blob */
};

/* Name all of them before opening, in the order in which they will be read. */
void blobs_want(struct blobs *blobs, const struct index *index, const struct index_entry *entry);
int blobs_open(struct blobs *blobs, const struct git *host, struct error *err);
/* Go on to the next, once nothing is left of the one before. */
int blobs_next(struct blobs *blobs, struct error *err);
/* Read what is left of the current blob, or as much as there is room for. Returns how much. */
ssize_t blobs_read(struct blobs *blobs, char *chunk, size_t room, struct error *err);
void blobs_free(struct blobs *blobs);

/* Whether git finds a blob of this size for the entry. */
bool blobs_size_is(const struct git *host, const struct index *index,
		   const struct index_entry *entry, int64_t size);
