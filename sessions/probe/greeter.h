/* A listener of the probe's own, which says one secret line to whoever reaches it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct greeter {
	pid_t process;
	char *greeting;
	char *port;   /* on the host's loopback */
	char *socket; /* the path of its Unix socket */
};

int greeter_start(struct greeter *greeter, const char *folder, struct error *err);
void greeter_free(struct greeter *greeter);
