/*
 * Signs a session's commits outside its sandbox. Git inside takes this program for gpg, and it
 * passes the commit to the gateway. That signs only a commit with the user as its committer, a
 * current time, and a tree and parents in the session's repository. No key or agent socket enters
 * the sandbox.
 */
#pragma once

#include "sessions/gateway/requests/agent_socket.h"

/* The hidden command that calls signing_run. */
#define SIGNING_COMMAND "__sign"

/* Set git inside up for it, if the user signs commits and the settings allow it. */
int signing_open(struct gateway *gateway, struct error *err);
int signing_serve(const struct agent_socket_call *call, struct error *err);

/* From inside: sign standard input, and answer git as gpg would. */
int signing_run(struct error *err);
