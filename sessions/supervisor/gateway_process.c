#include "sessions/supervisor/gateway_process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/str.h"
#include "sessions/gateway/credentials/agent_api.h"
#include "sessions/gateway/credentials/credentials.h"
#include "sessions/gateway/network/network.h"
#include "sessions/gateway/requests/request_queue.h"

static bool is_needed(const struct gateway *gateway, int fd)
{
	VEC_EACH(listener, &gateway->listeners)
		if ((*listener)->socket == fd)
			return true;
	return fd <= STDERR_FILENO || fd == gateway->folder || fd == gateway->store->locks_fd ||
	       fd == gateway->sandbox->control;
}

/* A copy of a client's socket would hide the supervisor's death from it. */
static void close_the_rest(const struct gateway *gateway)
{
	int dir = fs_open_dir(AT_FDCWD, "/proc/self/fd", NULL);
	auto_strv names = { 0 };
	int64_t fd = 0;

	if (dir < 0 || fs_list(dir, &names, NULL) < 0)
		_exit(1);
	VEC_EACH(name, &names)
		if (str_to_int(*name, &fd) && !is_needed(gateway, (int)fd))
			close((int)fd);
}

static _Noreturn void serve(struct gateway *gateway, pid_t supervisor)
{
	size_t count = gateway->listeners.len;
	struct pollfd *fds = mem_alloc(count * sizeof(*fds));
	struct rlimit files;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
		_exit(1);
	close_the_rest(gateway);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	for (size_t i = 0; i < count; i++) {
		fds[i] = (struct pollfd){ .fd = gateway->listeners.items[i]->socket,
					  .events = POLLIN };
		fcntl(fds[i].fd, F_SETFL, O_NONBLOCK);
	}
	for (;;) {
		poll(fds, count, -1);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents & POLLHUP) /* it has been shut down */
				fds[i].fd = -1;
			else if (fds[i].revents)
				gateway_accept(gateway, gateway->listeners.items[i], fds[i].fd);
	}
}

/* In place, since the sandbox has it mounted. */
static int empty_folder(struct gateway *gateway, struct error *err)
{
	auto_free char *path = gateway_folder(&gateway->session->space);
	auto_strv names = { 0 };

	gateway->folder = fs_open_dir(AT_FDCWD, path, err);
	if (gateway->folder < 0 || fs_list(gateway->folder, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (erase(gateway->folder, *name, err) < 0)
			return -1;
	return 0;
}

int gateway_start(struct gateway *gateway, struct error *err)
{
	pid_t supervisor = getpid();

	/* Credentials first: the network has to wait for a sandbox that is still being set up. */
	if (empty_folder(gateway, err) < 0 ||
	    (!gateway->network_only && credentials_open(gateway, err) < 0) ||
	    network_open(gateway, err) < 0)
		return -1;
	if (!gateway->network_only &&
	    (requests_open(gateway, err) < 0 || agent_api_open(gateway, err) < 0))
		return -1;
	gateway->process = fork();
	if (gateway->process == 0)
		serve(gateway, supervisor);
	/* Ours must go, so that a connection is refused, not left waiting, if the gateway dies. */
	VEC_EACH(listener, &gateway->listeners)
		fd_close(&(*listener)->socket);
	return gateway->process < 0 ? err_sys(err, "cannot start the gateway") : 0;
}

bool gateway_has_died(const struct gateway *gateway)
{
	siginfo_t info = { 0 };

	/* Left unreaped, so that its number is still its own when gateway_free signals it. */
	return gateway->process > 0 &&
	       waitid(P_PID, (id_t)gateway->process, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid;
}

void gateway_kill(const struct gateway *gateway)
{
	if (gateway->process > 0)
		kill(gateway->process, SIGKILL);
}

void gateway_free(struct gateway *gateway)
{
	if (!gateway->session)
		return;
	gateway_kill(gateway);
	if (gateway->process > 0)
		TEMP_FAILURE_RETRY(waitpid(gateway->process, NULL, 0));
	VEC_EACH(listener, &gateway->listeners) {
		fd_close(&(*listener)->socket);
		if ((*listener)->release)
			(*listener)->release(*listener);
		else
			free(*listener);
	}
	free(gateway->listeners.items);
	strv_free(&gateway->notes);
	fd_close(&gateway->folder);
	*gateway = (struct gateway){ 0 };
}
