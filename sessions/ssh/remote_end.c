#include "sessions/ssh/remote_end.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "sessions/ssh/argv_encode.h"
#include "sessions/ssh/ssh.h"

int tether_parse(const char *const *pieces, struct tether *tether, struct error *err)
{
	auto_strv traits = { 0 };

	if (words_decode(pieces, &tether->received, err) < 0)
		return -1;
	if (tether->received.len < 2)
		return err_usage(err, "only --host starts " TETHER_COMMAND);
	strv_split(&traits, tether->received.items[0], ' ');
	tether->person = strv_has(&traits, TETHER_PERSON);
	tether->screen = strv_has(&traits, TETHER_SCREEN);
	tether->mark = tether->received.items[1];
	tether->words = strv_argv(&tether->received) + 2;
	return 0;
}

void tether_free(struct tether *tether)
{
	strv_free(&tether->received);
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

int tether_attach(const struct tether *tether, struct error *err)
{
	pid_t child = fork();

	if (child <= 0)
		return child < 0 ? err_sys(err, "cannot start the command") : 0;
	/* A terminal sends these to both of us. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	int status = await_end(child);
	if (status == SSH_FAILED)
		fs_write_fd(STDERR_FILENO, tether->mark, strlen(tether->mark));
	_exit(status);
}
