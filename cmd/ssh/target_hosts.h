/* Where a command is to run: on which machines, and in which folder there. */
#pragma once

#include "cmd/cli/args.h"

struct target_hosts {
	struct strv hosts;
	struct strv folders; /* of -C, each relative to the one before */
};

/* Add a host once, if it can be one. */
int target_hosts_add_host(struct target_hosts *where, const char *host, struct error *err);
/* The same for each --host among a command's own options. */
int target_hosts_add_given(struct target_hosts *where, const struct args *args, struct error *err);
/* Whether it names no machine but this one. */
bool target_hosts_is_here(const struct target_hosts *where);
/* Add the arguments that lead to its folder. */
void target_hosts_add_words(const struct target_hosts *where, struct strv *words);
void target_hosts_free(struct target_hosts *where);
