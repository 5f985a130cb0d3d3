/* Refuses the requests that no answer could grant, so that they are never put to a person. */
#pragma once

#include "sessions/gateway/gateway.h"
#include "sessions/gateway/requests/request.h"

enum request_check_stage {
	REQUEST_ASKED, /* nothing is made or changed */
	REQUEST_APPROVED,
};

/* What a request is carried out with. Zeroed, it is empty. */
struct clearance {
	struct config config;         /* the session's settings as they are now */
	struct sandbox_policy policy; /* for paths: the session's, with those paths */
};

/*
 * Make the paths and the folder absolute and free of links, as the host sees them. A folder
 * outside the tree becomes the tree's root.
 */
int request_check_resolve(const struct session *session, struct request *request,
			  struct error *err);

/* For a resolved request. Fails if a rule forbids it, or if a path now leads through a link. */
int request_check_clear(const struct gateway *gateway, const struct request *request,
			enum request_check_stage stage, struct clearance *clearance,
			struct error *err);
void clearance_free(struct clearance *clearance);

/* The part of request_check_clear that judges a domain. It makes no system call. */
int request_check_domain(const struct sandbox_settings *settings, const char *domain,
			 struct error *err);
