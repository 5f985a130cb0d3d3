/* One sandbox, made just as a session's is, in which a probe makes its attempts. */
#pragma once

#include "sessions/gateway/gateway.h"
#include "sessions/probe/attempt.h"

/* Must not be moved once open. */
struct testbed {
	const struct session *session;
	struct sandbox_policy policy;
	struct sandbox sandbox;
	struct gateway gateway;
	struct strv env;
};

/* The arguments must outlive it. Only a stand-in may have a gateway: a real one's may be in use. */
int testbed_open(struct testbed *testbed, const struct store *store, const struct session *session,
		 const struct config *config, bool with_gateway, struct error *err);

int testbed_attempt(struct testbed *testbed, enum attempt_kind kind, const char *proof,
		    const char *target, bool *allowed, struct error *err);

/* Whether its policy means to give that much access to a path on the host. */
bool testbed_grants(const struct testbed *testbed, const char *path, enum sandbox_access access);

void testbed_free(struct testbed *testbed);
