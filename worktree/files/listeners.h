/* The TCP ports on which a process, or any below it, listens. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct ports {
	uint16_t *items;
	size_t len, cap;
};

/*
 * What cannot be read in /proc is passed over. So is a port that the kernel chose for the program
 * `agent`, which some agents open for their own use.
 */
void listeners_below(pid_t top, const char *agent, struct ports *ports);
void ports_free(struct ports *ports);
