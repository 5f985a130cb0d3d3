/* What a session was refused. The record is a file of bounded size in its folder. */
#pragma once

#include <time.h>

#include "worktree/private/workspace.h"

enum {
	DENIALS_MAX = 200,      /* past this, the one seen longest ago gives way */
	DENIAL_MAX_TEXT = 1000, /* bytes of `what` and of `rule` */
};

/* The numbers are stored: add to the end, and change none. */
enum denial_kind {
	DENIAL_CONNECTION, /* that no rule allows, so `sessions allow` can */
	DENIAL_PUSH,
	DENIAL_FORBIDDEN_CONNECTION, /* that allowing its domain would not let through */
	DENIAL_LOOPBACK,             /* to a service of the host's, which --host-port would reach */
};

/* All refusals of one thing by one rule. */
struct denial {
	enum denial_kind kind;
	char *what;
	char *rule;
	int64_t count;
	time_t first, last;
};

struct denials {
	struct denial *items;
	size_t len, cap;
};

/* From any thread. `what` is the destination or ref, and `rule` says what blocked it. */
void denials_record(const struct workspace *space, enum denial_kind kind, const char *what,
		    const char *rule);
/* The latest comes last. The texts are an agent's. */
int denials_load(const struct workspace *space, struct denials *list, struct error *err);
void denials_free(struct denials *list);
