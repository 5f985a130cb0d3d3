#include "sessions/ssh/remote_end.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/argv_encode.h"
#include "base/fs.h"
#include "sessions/ssh/ssh.h"

int remote_end_parse(const char *const *pieces, struct remote_end *remote, struct error *err)
{
	auto_strv traits = { 0 };

	if (argv_decode(pieces, &remote->received, err) < 0)
		return -1;
	if (remote->received.len < 2)
		return err_usage(err, "only --host starts " REMOTE_END_COMMAND);
	strv_split(&traits, remote->received.items[0], ' ');
	remote->person = strv_has(&traits, REMOTE_END_PERSON);
	remote->screen = strv_has(&traits, REMOTE_END_SCREEN);
	remote->mark = remote->received.items[1];
	remote->words = strv_argv(&remote->received) + 2;
	return 0;
}

void remote_end_free(struct remote_end *remote)
{
	strv_free(&remote->received);
}

/* Standard output would not do: sshd also closes that when only its reader has had enough. */
static int await_end(pid_t child)
{
	auto_close int done = (int)syscall(SYS_pidfd_open, child, 0);
	struct pollfd events[] = { { .fd = done, .events = POLLIN }, { .fd = STDERR_FILENO } };
	int wait_status = 0;

	if (done >= 0 && TEMP_FAILURE_RETRY(poll(events, ARRAY_LEN(events), -1)) > 0 &&
	    !events[0].revents)
		kill(child, SIGHUP);
	TEMP_FAILURE_RETRY(waitpid(child, &wait_status, 0));
	return proc_shell_status(wait_status);
}

int remote_end_attach(const struct remote_end *remote, struct error *err)
{
	pid_t child = fork();

	if (child <= 0)
		return child < 0 ? err_sys(err, "cannot start the command") : 0;
	/* A terminal sends these to both of us. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	int status = await_end(child);
	if (status == SSH_FAILED)
		fs_write_fd(STDERR_FILENO, remote->mark, strlen(remote->mark));
	_exit(status);
}
