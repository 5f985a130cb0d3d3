/* The TCP ports on which a process, or any below it, listens. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct ports {
	uint16_t *items;
	size_t len, cap;
};

/* What cannot be read in /proc is passed over. */
void listeners_below(pid_t top, struct ports *ports);
void ports_free(struct ports *ports);
