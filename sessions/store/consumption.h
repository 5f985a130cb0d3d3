/* The memory and CPU time that a session's commands use. */
#pragma once

#include "sessions/store/session.h"

struct consumption {
	int64_t memory_bytes; /* resident now, added up over its processes */
	int64_t cpu_ms;       /* of all its commands, those that have ended too */
};

struct consumption consumption_of(const struct session *session, bool may_be_live);
