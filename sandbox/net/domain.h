/* Destinations, and the rules that name them. Nothing here makes a system call. */
#pragma once

#include "base/error.h"

struct destination {
	/* One spelling per host: lower case, no final dot, addresses as inet_ntop writes them. */
	char *host; /* an IPv6 address is in brackets */
	int port;
};

/*
 * Read HOST[:PORT]. Fails for a number that resolvers disagree on, such as 127.1 or 0x7f000001,
 * since it could slip past a rule that names the address.
 */
int destination_parse(const char *text, int default_port, struct destination *out,
		      struct error *err);
/* Where an http or https URL leads. */
int destination_of_url(const char *url, struct destination *out, struct error *err);
/* HOST:PORT, which is also the rule for exactly this destination. The caller frees. */
char *destination_text(const struct destination *destination);
void destination_free(struct destination *destination);

/* A rule is HOST, *.HOST (the names below it, not itself) or *, each with an optional :PORT. */
int domain_rule_check(const char *text, struct error *err);
/* A faulty rule matches nothing. */
bool domain_rule_matches(const char *rule, const struct destination *destination);
/* Whether all that the rule `narrow` matches is matched by `wide`. */
bool domain_rule_covers(const char *wide, const char *narrow);
