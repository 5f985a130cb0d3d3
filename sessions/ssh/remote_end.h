/*
 * The far end of --host. `sessions __remote PIECE...` gets, encoded as in
 * base/argv_encode.h, the caller's traits, a mark, and then the arguments as they were
 * typed.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define REMOTE_END_COMMAND "__remote"

/* Traits: what is at the caller's end of our pipes. Spaces part them; unknown ones are ignored. */
#define REMOTE_END_PERSON "person" /* somebody reads standard error and can answer */
#define REMOTE_END_SCREEN "screen" /* standard output reaches a terminal */

struct remote_end {
	struct strv received;
	const char *const *words;
	bool person, screen;
	/* Follows on standard error if the command itself ends with 255, as a failed ssh does. */
	const char *mark;
};

int remote_end_parse(const char *const *pieces, struct remote_end *remote, struct error *err);
void remote_end_free(struct remote_end *remote);

/*
 * Without a terminal, sshd leaves a command running after its caller has gone. So this returns in
 * a child, while the parent stays to send it SIGHUP then, and exits with its status.
 */
int remote_end_attach(const struct remote_end *remote, struct error *err);
