/*
 * What the two ends of `fetch --host` say over one connection. A message is a line that holds a
 * JSON object, whose unknown members are ignored; `bytes` in it announces a file that follows.
 *
 *   receiver   {have}                              its newest commits
 *   then for each session, until the sender says {end}:
 *   sender     {name, repository, shares, anchors} whether it has one of them; the session's base
 *                                                  and, if it has none, that commit's roots
 *   receiver   {want, have}                        if it does not want it, the next one follows
 *   sender     {error}, or {refs, lfs, bytes} and a pack; `lfs` if it has any such objects
 *   receiver   {objects}                           the LFS objects that it lacks
 *   sender     for each: {bytes} and the content, or {} if it lacks it too
 *
 * After a failure the conversation is out of step and cannot go on. If the other end has gone, the
 * error has errnum EPIPE.
 */
#pragma once

#include "base/json.h"
#include "worktree/git/refs.h"

#define FETCH_PROTOCOL_COMMAND "__export"

/* Set the descriptors, which stay the caller's, and zero the rest. */
struct fetch_protocol {
	int in, out;
	struct buf ahead;
};

int fetch_protocol_send(struct fetch_protocol *protocol, const cJSON *message, struct error *err);
/* Adds `bytes` to the message. */
int fetch_protocol_send_file(struct fetch_protocol *protocol, cJSON *message, int file,
			     struct error *err);

int fetch_protocol_receive(struct fetch_protocol *protocol, cJSON **message, struct error *err);
/* Write the file that `message` announces to `file`. */
int fetch_protocol_receive_file(struct fetch_protocol *protocol, const cJSON *message, int file,
				struct error *err);

void fetch_protocol_add_oids(cJSON *message, const char *key, const struct oids *oids);
/* Add those members of the list that are object names. */
void fetch_protocol_get_oids(const cJSON *message, const char *key, struct oids *oids);

/* Each end has its own `prefix`. The rest of a name need not be UTF-8, so it travels encoded. */
void fetch_protocol_add_refs(cJSON *message, const char *prefix, const struct refs *refs);
int fetch_protocol_get_refs(const cJSON *message, const char *prefix, struct refs *refs,
			    struct error *err);

void fetch_protocol_free(struct fetch_protocol *protocol);
