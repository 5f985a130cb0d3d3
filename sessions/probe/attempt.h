/* The part of a probe that runs inside: tries one thing at a time, and leaves no trace. */
#pragma once

#include "base/error.h"

/* What follows each is its target. */
enum attempt_kind {
	ATTEMPT_WRITE,   /* a folder, with the identity that it has on the host */
	ATTEMPT_READ,    /* a file or folder, likewise */
	ATTEMPT_SOCKET,  /* the path of a Unix socket */
	ATTEMPT_CONNECT, /* a port on the host's loopback, dialled directly */
	ATTEMPT_PROXY,   /* the same, as `localhost` through the proxy, if there is one */
};

/*
 * One attempt as one word. `proof` tells the real target from a stand-in: the identity of a file,
 * or the line with which a listener greets.
 */
char *attempt_word(enum attempt_kind kind, const char *proof, const char *target);
/* "DEVICE-INODE" of a path, or NULL if there is none. */
char *attempt_identity(const char *path);

int attempt_make(const char *word, bool *allowed, struct error *err);
