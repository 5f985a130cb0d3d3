/*
 * The Model Context Protocol's messages, in both of its forms. Since 2026-07-28 each request names
 * its version. Before that, a client began with `initialize`. Replies go to standard output.
 */
#pragma once

#include "base/json.h"

enum protocol_fault {
	FAULT_PARSE = -32700,
	FAULT_REQUEST = -32600,
	FAULT_METHOD = -32601,
	FAULT_PARAMS = -32602,
	FAULT_VERSION = -32022,
};

/* What it takes to reply to a request. */
struct ticket {
	cJSON *id; /* NULL if it could not be read */
	bool names_version;
};

void ticket_free(struct ticket *ticket);
bool ticket_has_id(const struct ticket *ticket, const cJSON *id);

/* Zeroed at the start. */
struct protocol {
	bool is_initialized;
};

enum message_kind {
	MESSAGE_SETTLED, /* it has had its reply, or needs none */
	MESSAGE_CALL,
	MESSAGE_CANCEL,
};

/* Reply to all that needs no session. For a call, `ticket` is what the caller replies with. */
enum message_kind protocol_receive(struct protocol *protocol, const cJSON *message,
				   struct ticket *ticket);

/* The result of a call, for the model to read. */
void protocol_reply(const struct ticket *ticket, const char *text, bool is_error);
void protocol_refuse(const struct ticket *ticket, enum protocol_fault fault, const char *text);
