/*
 * The far end of --host. `sessions __remote PIECE...` gets, encoded as in
 * sessions/ssh/argv_encode.h, the caller's traits, a mark, and then the arguments as they were
 * typed.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define TETHER_COMMAND "__remote"

/* Traits: what is at the caller's end of our pipes. Spaces part them; unknown ones are ignored. */
#define TETHER_PERSON "person" /* somebody reads standard error and can answer */
#define TETHER_SCREEN "screen" /* standard output reaches a terminal */

struct tether {
	struct strv received;
	const char *const *words;
	bool person, screen;
	/* Follows on standard error if the command itself ends with 255, as a failed ssh does. */
	const char *mark;
};

int tether_parse(const char *const *pieces, struct tether *tether, struct error *err);
void tether_free(struct tether *tether);

/*
 * Without a terminal, sshd leaves a command running after its caller has gone. So this returns in
 * a child, while the parent stays to send it SIGHUP then, and exits with its status.
 */
int tether_attach(const struct tether *tether, struct error *err);
