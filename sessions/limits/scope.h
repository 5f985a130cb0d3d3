/* A systemd scope around a sandbox, in which the kernel holds it to its memory, CPU and processes.
 */
#pragma once

#include <sys/types.h>

#include "sessions/config/sandbox.h"

/* Start it zeroed. The scope itself ends with the sandbox's last process. */
struct cgroup_scope {
	char *unit;
	char *folder;                 /* below /sys/fs/cgroup; NULL until the sandbox is in it */
	int64_t amounts[LIMIT_KINDS]; /* in force */
};

/*
 * Put `keeper` and all below it in a scope, unless they are in it already, and give that these
 * amounts. Fails, with what the machine lacks, unless the kernel's own files then show each. The
 * earlier amounts then stay.
 */
int cgroup_scope_apply(struct cgroup_scope *scope, pid_t keeper, const int64_t amounts[LIMIT_KINDS],
		       struct error *err);
/* How often the kernel has killed for want of memory, or refused a process. */
int64_t cgroup_scope_hits(const struct cgroup_scope *scope, enum limit_kind kind);
void cgroup_scope_free(struct cgroup_scope *scope);
