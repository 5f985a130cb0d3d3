/* Where a command is to run: on which machines, and in which folder there. */
#pragma once

#include "cmd/cli/args.h"

struct venue {
	struct strv hosts;
	struct strv folders; /* of -C, each relative to the one before */
};

/* Add a host once, if it can be one. */
int venue_add_host(struct venue *where, const char *host, struct error *err);
/* The same for each --host among a command's own options. */
int venue_add_given(struct venue *where, const struct args *args, struct error *err);
/* Whether it names no machine but this one. */
bool venue_is_here(const struct venue *where);
/* Add the arguments that lead to its folder. */
void venue_add_words(const struct venue *where, struct strv *words);
void venue_free(struct venue *where);
