/* SOCKS5 (RFC 1928), as a server that asks for no password and as a client. */
#pragma once

#include <stdint.h>

#include "sandbox/net/domain.h"

enum {
	SOCKS_VERSION = 5,
	SOCKS_CONNECT = 1,
};

enum socks_reply {
	SOCKS_SUCCEEDED = 0,
	SOCKS_FAILED = 1,
	SOCKS_NOT_ALLOWED = 2,
	SOCKS_UNREACHABLE = 4,
	SOCKS_UNSUPPORTED = 7,
};

/* Requests and replies have the same form. */
struct socks_message {
	int code;        /* the command, or the reply */
	char *authority; /* HOST:PORT, not yet checked */
};

/* Exactly one message. Makes no system call. */
bool socks_parse(const uint8_t *bytes, size_t len, struct socks_message *message);
void socks_message_free(struct socks_message *message);

/* Greet a client and read its request. */
int socks_accept(int client, int64_t deadline, struct socks_message *request);
int socks_answer(int client, enum socks_reply reply, int64_t deadline);

/* Ask a server for a tunnel. `user` may be NULL. */
int socks_connect(int server, const struct destination *to, const char *user, const char *password,
		  int64_t deadline, struct error *err);
