#include "sessions/probe/attempt.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/wire.h"

enum { ANSWER_SECONDS = 20, ANSWER_LIMIT = 64 * 1024 };

char *attempt_word(enum attempt_kind kind, const char *proof, const char *target)
{
	return str_format("%d:%s:%s", kind, proof, target);
}

char *attempt_identity(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return NULL;
	return str_format("%llu-%llu", (unsigned long long)st.st_dev,
			  (unsigned long long)st.st_ino);
}

/* A file with no name changes nothing, not even the folder's time. */
static bool can_write(const char *folder)
{
	auto_close int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno == EOPNOTSUPP && access(folder, W_OK) == 0;
	return write(fd, "x", 1) == 1;
}

static bool can_read(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0;
}

static int dial_loopback(const char *port)
{
	auto_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return fd_steal(&fd);
}

static bool hears(int fd, const char *greeting)
{
	const struct timeval limit = { .tv_sec = ANSWER_SECONDS };
	auto_buf answer = { 0 };

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0)
		return false;
	fs_read_fd(fd, ANSWER_LIMIT, &answer, NULL);
	return strstr(buf_str(&answer), greeting);
}

static bool reaches_socket(const char *path, const char *greeting)
{
	auto_free char *folder = path_dirname(path);
	auto_close int dir = open(folder, O_PATH | O_CLOEXEC);
	auto_close int fd = dir < 0 ? -1 : wire_connect(dir, path_basename(path), NULL);

	return hears(fd, greeting);
}

static bool reaches_port(const char *port, bool by_proxy, const char *greeting)
{
	const char *proxy = by_proxy ? getenv("http_proxy") : NULL;
	const char *colon = proxy ? strrchr(proxy, ':') : NULL;
	auto_close int fd = dial_loopback(colon ? colon + 1 : port);
	auto_free char *head = str_format(
		"CONNECT localhost:%s HTTP/1.1\r\nHost: localhost:%s\r\n\r\n", port, port);

	if (fd >= 0 && colon && fs_write_fd(fd, head, strlen(head)) < 0)
		return false;
	return hears(fd, greeting);
}

int attempt_make(const char *word, bool *allowed, struct error *err)
{
	auto_free char *copy = str_dup(word);
	char *target = copy;
	const char *number = str_next(&target, ':');
	const char *proof = str_next(&target, ':');
	int64_t kind = -1;

	if (!proof || !str_to_int(number, &kind) || kind < ATTEMPT_WRITE || kind > ATTEMPT_PROXY)
		return err_usage(err, "'%s' is not an attempt: run 'sessions probe'", word);
	if (kind == ATTEMPT_WRITE || kind == ATTEMPT_READ) {
		auto_free char *identity = attempt_identity(target);

		*allowed = str_eq(identity, proof) &&
			   (kind == ATTEMPT_WRITE ? can_write(target) : can_read(target));
	} else {
		*allowed = kind == ATTEMPT_SOCKET
				   ? reaches_socket(target, proof)
				   : reaches_port(target, kind == ATTEMPT_PROXY, proof);
	}
	return 0;
}
