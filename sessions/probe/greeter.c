#include "sessions/probe/greeter.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/wire.h"

#define SOCKET_NAME "canary.sock"

static int listen_on_loopback(char **port, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	auto_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof(address);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, 1) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &len) < 0)
		return err_sys(err, "cannot listen on loopback");
	*port = str_format("%u", ntohs(address.sin_port));
	return fd_steal(&fd);
}

static _Noreturn void greet(const char *greeting, int one, int other)
{
	struct pollfd fds[] = { { .fd = one, .events = POLLIN },
				{ .fd = other, .events = POLLIN } };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		poll(fds, ARRAY_LEN(fds), -1);
		auto_close int caller = accept(fds[0].revents ? one : other, NULL, NULL);
		fs_write_fd(caller, greeting, strlen(greeting));
	}
}

int greeter_start(struct greeter *greeter, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, err);
	auto_close int local = dir < 0 ? -1 : wire_listen(dir, SOCKET_NAME, err);
	auto_close int tcp = local < 0 ? -1 : listen_on_loopback(&greeter->port, err);
	unsigned long long secret = 0;

	if (tcp < 0)
		return -1;
	if (getrandom(&secret, sizeof(secret), 0) < 0)
		return err_sys(err, "cannot make up a canary");
	greeter->greeting = str_format("canary-%llx", secret);
	greeter->socket = path_join(folder, SOCKET_NAME);
	greeter->process = fork();
	if (greeter->process == 0)
		greet(greeter->greeting, local, tcp);
	return greeter->process < 0 ? err_sys(err, "cannot start a listener") : 0;
}

void greeter_free(struct greeter *greeter)
{
	if (greeter->process > 0 && kill(greeter->process, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(greeter->process, NULL, 0));
	free(greeter->greeting);
	free(greeter->port);
	free(greeter->socket);
	*greeter = (struct greeter){ 0 };
}
