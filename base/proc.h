/*
 * Runs programs: from an argv and an explicit environment, with a deadline and an output cap.
 * No shell is involved. The calling process must ignore SIGPIPE. Any thread may call.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

enum {
	PROC_DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
	PROC_DEFAULT_OUTPUT_LIMIT = 512 * 1024 * 1024,
	PROC_NO_TIMEOUT = -1,
};

struct proc_launcher;

struct proc_spec {
	const char *const *argv;
	const char *const *env; /* its PATH finds argv[0] */
	const char *cwd;
	const struct buf *input; /* without this or input_fd, standard input is empty */
	const int *input_fd;
	const int *output_fd; /* instead of collecting standard output */
	int64_t timeout_ms;   /* 0 for the default */
	/* Give up once the program itself, apart from its children, has idled this long; or 0. */
	int64_t stall_ms;
	size_t output_limit;  /* 0 for the default */
	bool has_no_terminal; /* it gets a session of its own, and so cannot open /dev/tty */
	struct proc_launcher *launcher; /* NULL for a child of this process */
	/*
	 * A child normally ends with this process. Given this, it runs to its own end even if our
	 * whole process group is killed, and keeps the descriptor open until then, so that others
	 * can wait for a lock on it. Only for a short-lived child that needs no terminal.
	 */
	const int *finish_holding;
};

struct proc_result {
	int status; /* as a shell reports it: 128 + signal, 126, 127 */
	struct buf out;
	struct buf diagnostics; /* the start of standard error */
	bool stalled;           /* it was given up on, after `stall_ms` */
};

struct proc_child {
	pid_t pid;
	int done_fd; /* becomes readable when the process has ended */
	int pidfd;   /* may be `done_fd` itself, or -1 */
};

/* Somewhere else to start a process, such as a sandbox. */
struct proc_launcher {
	int (*start)(struct proc_launcher *self, const struct proc_spec *spec, const int stdio[3],
		     struct proc_child *child, struct error *err);
	/* Wait for the end, after killing the process if asked, and release `child`. */
	int (*finish)(struct proc_launcher *self, struct proc_child *child, bool kill_first,
		      int *status, struct error *err);
};

/* Fails if the program stalled, or ran out of time or past the cap; any exit status is success. */
int proc_run(const struct proc_spec *spec, struct proc_result *result, struct error *err);
void proc_result_free(struct proc_result *result);
/* How many of the programs that all threads are running with `stall_ms` are idle just now. */
size_t proc_idlers(void);

/* For a caller that serves the child's streams itself. It ends with this process. */
int proc_start(const struct proc_spec *spec, const int stdio[3], struct proc_child *child,
	       struct error *err);
bool proc_has_ended(const struct proc_child *child);
/* Wait for its end, after killing it if asked, and release `child`. */
int proc_finish(struct proc_child *child, bool kill_first, int *status, struct error *err);

/* Start a program that outlives this process, in a session of its own. */
int proc_start_daemon(const struct proc_spec *spec, const int stdio[3], struct error *err);

/* This process's environment. */
const char *const *proc_environ(void);
/* Turn a wait status into a shell's. */
int proc_shell_status(int wait_status);

/*
 * Run `become` in a child that borrows our memory, with all signals blocked, until it reaches
 * proc_become or returns, which is status 126. It must not allocate, and may write only to its own
 * stack. Returns the child's id, or -1 with errno set.
 */
pid_t proc_spawn(void (*become)(const void *argument), const void *argument);

/*
 * In a fresh child: take `stdio`, close all else, reset signals, and become the program.
 * Says why on standard error and exits with 126 or 127 if it cannot.
 */
_Noreturn void proc_become(const struct proc_spec *spec, const int stdio[3]);
