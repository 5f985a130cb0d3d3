/* A request as the person who answers it sees it: whole, and with nothing hidden in it. */
#pragma once

#include "base/json.h"
#include "sessions/gateway/requests/approvals.h"

/* Lines without the last line feed. The caller frees. */
char *request_view_text(const struct session *session, const struct open_request *waiting);
/* Fill in an object. */
void request_view_json(const struct session *session, const struct open_request *waiting,
		       cJSON *object);
/* Print the result of `approve` or `reject`. */
void request_view_answer(const struct session *session, const struct open_request *waiting,
			 const char *answer, bool as_json);
