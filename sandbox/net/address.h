/* IP addresses: how far from the public internet one is, and connecting to it. */
#pragma once

#include <netinet/in.h>

#include "sandbox/net/domain.h"

enum { DIAL_TIMEOUT_MS = 30 * 1000 };

/* An IPv4 address is held in its mapped form. */
struct addresses {
	struct in6_addr *items;
	size_t len, cap;
};

/* Ascending: a right to reach one scope covers those before it. */
enum address_scope {
	SCOPE_PUBLIC,
	SCOPE_LOCAL,    /* loopback, private, or this machine's own */
	SCOPE_METADATA, /* link-local, or where a cloud hands out the machine's credentials */
	SCOPE_NO_HOST,  /* unspecified, multicast or reserved */
};

/* These three make no system call. */
bool address_parse(const char *text, struct in6_addr *address); /* brackets are optional */
bool address_in_range(const struct in6_addr *address, const char *cidr);
/* An IPv6 address that carries an IPv4 one (NAT64, 6to4, Teredo) is judged by that too. */
enum address_scope address_scope(const struct in6_addr *address, const struct addresses *own);

/* The caller frees. */
char *address_text(const struct in6_addr *address);

int addresses_resolve(const char *host, struct addresses *list, struct error *err);
/* Those of this machine's interfaces. */
int addresses_own(struct addresses *list, struct error *err);
/* A blocking socket to whichever answers first. One that is slow does not hold up the next. */
int addresses_dial(const struct addresses *list, int port, struct error *err);
void addresses_free(struct addresses *list);
