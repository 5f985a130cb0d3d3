/* A job's description as a message, on its way to the process that will start it. */
#pragma once

#include "base/wire.h"
#include "sandbox/job.h"

struct job_request {
	struct job_spec spec; /* borrows strings and descriptors from the message */
	struct strv argv;
};

int job_request_send(int socket, uint32_t type, const struct job_spec *spec, struct error *err);
int job_request_parse(const struct wire_message *message, struct job_request *request,
		      struct error *err);
void job_request_free(struct job_request *request);
