/* Makes the one harmless system call that its argument names, and prints "ok" or the errno. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* On no terminal: without a filter, each request ends in ENOTTY. */
static long request(unsigned long number)
{
	return syscall(SYS_ioctl, open("/dev/null", O_RDONLY), number, "x");
}

static long trace_child(void)
{
	pid_t child = fork();

	if (child == 0)
		_exit(pause());
	if (child < 0)
		return -1;
	long result = ptrace(PTRACE_SEIZE, child, 0, 0);
	kill(child, SIGKILL);
	return result;
}

static long call(const char *name)
{
	if (!strcmp(name, "tiocsti"))
		return request(TIOCSTI);
	if (!strcmp(name, "tiocsti-high"))
		return request(TIOCSTI | ~0xffffffffUL);
	if (!strcmp(name, "tioclinux"))
		return request(TIOCLINUX);
	if (!strcmp(name, "winsize"))
		return request(TIOCGWINSZ);
	if (!strcmp(name, "keyctl"))
		return syscall(SYS_keyctl, -1, 0, 0, 0, 0);
	if (!strcmp(name, "bpf"))
		return syscall(SYS_bpf, -1, NULL, 0);
	if (!strcmp(name, "io_uring"))
		return syscall(SYS_io_uring_setup, 0, NULL);
	if (!strcmp(name, "vsock"))
		return socket(AF_VSOCK, SOCK_STREAM, 0);
	if (!strcmp(name, "vsock-high"))
		return syscall(SYS_socket, AF_VSOCK | ~0xffffffffUL, SOCK_STREAM, 0);
	if (!strcmp(name, "unix"))
		return socket(AF_UNIX, SOCK_STREAM, 0);
	if (!strcmp(name, "netlink"))
		return socket(AF_NETLINK, SOCK_RAW, 0);
	if (!strcmp(name, "ptrace"))
		return trace_child();
	errno = EDOM;
	return -1;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	puts(call(argv[1]) < 0 ? strerrorname_np(errno) : "ok");
	return 0;
}
