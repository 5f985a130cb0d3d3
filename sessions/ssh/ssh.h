/*
 * Starts `sessions` on another machine through the user's own OpenSSH, which alone decides how the
 * host is reached and whether it is trusted. The other end is sessions/ssh/remote_end.h.
 */
#pragma once

#include "base/proc.h"

enum {
	SSH_FAILED = 255 /* its own status when it has none of the command's */
};

enum ssh_style {
	SSH_PIPES,
	SSH_TERMINAL,
	SSH_UNATTENDED, /* pipes; ssh asks nothing, and notices a host that has gone silent */
};

struct ssh_call {
	const char *host;
	const char *const *words; /* the arguments of `sessions` there */
	enum ssh_style style;
	const char *traits; /* see struct remote_end; NULL for none */
	const char *mark;   /* likewise */
	int missing_status; /* what it ends with if the program is not installed there */
};

/* A usage error unless ssh can only take it for a destination. */
int ssh_check_host(const char *host, struct error *err);

/* End it with proc_finish. */
int ssh_start(const struct ssh_call *call, const int stdio[3], struct proc_child *child,
	      struct error *err);

/* The error for SSH_FAILED, after ssh has given its own reason on standard error. */
int ssh_failure(const char *host, struct error *err);
