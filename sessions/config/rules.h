/* The syntax of single rules, the same in a settings file and on the command line. */
#pragma once

#include "sessions/config/sandbox.h"

enum rule_kind {
	RULE_PATH,
	RULE_DOMAIN,
	RULE_PORT,      /* [HOST:]INSIDE */
	RULE_HOST_PORT, /* N */
	RULE_VARIABLE,
	RULE_SESSION, /* a name, never an id */
};

enum {
	RULES_MAX = 1000 /* in one list, over all layers */
};

int rule_check(enum rule_kind kind, const char *text, struct error *err);
/* The INSIDE of a RULE_PORT. */
int rule_port_inside(const char *text);
/* Check it, and add it unless its layer has it already. A domain goes in lower case. */
int rule_list_accept(struct rule_list *list, enum rule_kind kind, const char *text,
		     const struct origin *origin, struct error *err);
