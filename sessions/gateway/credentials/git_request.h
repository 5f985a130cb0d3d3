/*
 * What git's remote helper inside asks of the gateway: one wire message on each connection. It
 * names a remote, and never a URL, a refspec or an option.
 */
#pragma once

#include "base/wire.h"
#include "worktree/git/oid.h"

#define GIT_SOCKET "git.sock"

enum {
	GIT_MAX_NAME_BYTES = 1024, /* of a remote or a ref */
	GIT_MAX_WANTED = 20000,    /* objects in one request */
};

enum git_message {
	/* The first field of a request is the remote. */
	GIT_LIST = 1,
	GIT_LIST_FOR_PUSH,
	GIT_FETCH,      /* then the objects */
	GIT_PUSH,       /* then the ref, and the commit or "" to delete it */
	GIT_CHECK_PUSH, /* the same, for --dry-run */

	/* The answer is any number of GIT_REFS, and then one of the others. */
	GIT_REFS, /* lines, as git wants them from a helper */
	GIT_DONE,
	GIT_FAILED,  /* why */
	GIT_REFUSED, /* why */
};

struct git_request {
	enum git_message type;
	const char *remote; /* these two are borrowed from the message */
	const char *ref;
	struct oid commit;
	struct oids wanted;
};

int git_request_parse(const struct wire_message *message, struct git_request *request,
		      struct error *err);
void git_request_free(struct git_request *request);
