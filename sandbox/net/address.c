#include "sandbox/net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/str.h"

enum {
	IPV4_OFFSET = 12,
	IPV4_BITS = 32,
	IPV6_BITS = 128,
	MAX_ATTEMPTS = 16,
	NEXT_ATTEMPT_MS = 250,
};

/* The first match counts. */
static const struct {
	const char *range;
	enum address_scope scope;
} scopes[] = {
	{ "169.254.0.0/16", SCOPE_METADATA }, { "100.100.100.200", SCOPE_METADATA }, /* Alibaba */
	{ "168.63.129.16", SCOPE_METADATA },                                         /* Azure */
	{ "192.0.0.192", SCOPE_METADATA },                                           /* Oracle */
	{ "fd00:ec2::/32", SCOPE_METADATA },                                         /* Amazon */
	{ "fd20:ce::254", SCOPE_METADATA },                                          /* Google */
	{ "fe80::/10", SCOPE_METADATA },      { "0.0.0.0/8", SCOPE_NO_HOST },
	{ "224.0.0.0/3", SCOPE_NO_HOST },     { "127.0.0.0/8", SCOPE_LOCAL },
	{ "10.0.0.0/8", SCOPE_LOCAL },        { "172.16.0.0/12", SCOPE_LOCAL },
	{ "192.168.0.0/16", SCOPE_LOCAL },    { "100.64.0.0/10", SCOPE_LOCAL },
	{ "192.0.0.0/24", SCOPE_LOCAL },      { "198.18.0.0/15", SCOPE_LOCAL },
	{ "0.0.0.0/0", SCOPE_PUBLIC },        { "::1", SCOPE_LOCAL },
	{ "fc00::/7", SCOPE_LOCAL },          { "fec0::/10", SCOPE_LOCAL },
	{ "64:ff9b:1::/48", SCOPE_LOCAL },    { "64:ff9b::/96", SCOPE_PUBLIC },
	{ "2000::/3", SCOPE_PUBLIC },
};

static const struct {
	const char *range;
	size_t offset; /* of the IPv4 address */
	uint8_t flipped;
} carriers[] = {
	{ "64:ff9b::/96", 12, 0 },
	{ "64:ff9b:1::/96", 12, 0 },
	{ "2002::/16", 2, 0 },
	{ "2001::/32", 12, 0xff },
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static struct in6_addr from_ipv4(const void *bytes)
{
	struct in6_addr address = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

	memcpy(address.s6_addr + IPV4_OFFSET, bytes, sizeof(struct in_addr));
	return address;
}

bool address_parse(const char *text, struct in6_addr *address)
{
	bool bracketed = *text == '[' && str_ends(text, "]");
	auto_free char *bare = bracketed ? str_ndup(text + 1, strlen(text) - 2) : str_dup(text);
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, bare, address) == 1;
	*address = from_ipv4(&ipv4);
	return true;
}

bool address_in_range(const struct in6_addr *address, const char *cidr)
{
	const char *slash = strchr(cidr, '/');
	auto_free char *start = str_ndup(cidr, strcspn(cidr, "/"));
	int64_t width = strchr(start, ':') ? IPV6_BITS : IPV4_BITS;
	int64_t bits = width;
	struct in6_addr base;

	if (!address_parse(start, &base) || (slash && !str_to_int(slash + 1, &bits)) || bits < 0 ||
	    bits > width)
		return false;
	for (int64_t bit = 0; bit < bits + IPV6_BITS - width; bit++)
		if ((address->s6_addr[bit / 8] ^ base.s6_addr[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

static enum address_scope plain_scope(const struct in6_addr *address, const struct addresses *own)
{
	enum address_scope scope = SCOPE_NO_HOST;

	for (size_t i = ARRAY_LEN(scopes); i-- > 0;)
		if (address_in_range(address, scopes[i].range))
			scope = scopes[i].scope;
	VEC_EACH(mine, own)
		if (scope == SCOPE_PUBLIC && memcmp(mine, address, sizeof(*address)) == 0)
			return SCOPE_LOCAL;
	return scope;
}

enum address_scope address_scope(const struct in6_addr *address, const struct addresses *own)
{
	enum address_scope outer = plain_scope(address, own);

	for (size_t i = 0; i < ARRAY_LEN(carriers); i++) {
		if (!address_in_range(address, carriers[i].range))
			continue;
		struct in6_addr carried = from_ipv4(address->s6_addr + carriers[i].offset);
		for (size_t at = IPV4_OFFSET; at < sizeof(carried); at++)
			carried.s6_addr[at] ^= carriers[i].flipped;
		enum address_scope inner = plain_scope(&carried, own);
		return inner > outer ? inner : outer;
	}
	return outer;
}

char *address_text(const struct in6_addr *address)
{
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(address))
		return str_dup(
			inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, text, sizeof(text)));
	return str_dup(inet_ntop(AF_INET6, address, text, sizeof(text)));
}

static void add_socket_address(struct addresses *list, const struct sockaddr *address)
{
	const void *bytes = address;

	if (address && address->sa_family == AF_INET)
		*VEC_PUSH(list) = from_ipv4(&((const struct sockaddr_in *)bytes)->sin_addr);
	else if (address && address->sa_family == AF_INET6)
		*VEC_PUSH(list) = ((const struct sockaddr_in6 *)bytes)->sin6_addr;
}

int addresses_resolve(const char *host, struct addresses *list, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found = NULL;
	struct in6_addr literal;

	if (address_parse(host, &literal)) {
		*VEC_PUSH(list) = literal;
		return 0;
	}
	if (str_eq(host, "localhost")) {
		*VEC_PUSH(list) = from_ipv4(&(in_addr_t){ htonl(INADDR_LOOPBACK) });
		*VEC_PUSH(list) = in6addr_loopback;
		return 0;
	}
	int code = getaddrinfo(host, NULL, &hints, &found);
	if (code != 0)
		return err_set(err, "cannot resolve %s: %s", host, gai_strerror(code));
	for (const struct addrinfo *at = found; at; at = at->ai_next)
		add_socket_address(list, at->ai_addr);
	freeaddrinfo(found);
	return 0;
}

int addresses_own(struct addresses *list, struct error *err)
{
	struct ifaddrs *interfaces = NULL;

	if (getifaddrs(&interfaces) < 0)
		return err_sys(err, "cannot list this machine's addresses");
	for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next)
		add_socket_address(list, at->ifa_addr);
	freeifaddrs(interfaces);
	return 0;
}

static int start_connecting(const struct in6_addr *address, int port)
{
	union socket_address to = { .v6 = { .sin6_family = AF_INET6,
					    .sin6_port = htons((uint16_t)port),
					    .sin6_addr = *address } };

	if (IN6_IS_ADDR_V4MAPPED(address)) {
		to.v4 = (struct sockaddr_in){ .sin_family = AF_INET,
					      .sin_port = htons((uint16_t)port) };
		memcpy(&to.v4.sin_addr, address->s6_addr + IPV4_OFFSET, sizeof(to.v4.sin_addr));
	}
	auto_close int fd = socket(to.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || (connect(fd, &to.any, sizeof(to)) < 0 && errno != EINPROGRESS))
		return -1;
	return fd_steal(&fd);
}

struct race {
	struct pollfd attempts[MAX_ATTEMPTS];
	size_t started, pending;
	int cause; /* of the first failure */
};

static void race_free(struct race *race)
{
	for (size_t i = 0; i < race->started; i++)
		fd_close(&race->attempts[i].fd);
}

static void race_enter(struct race *race, int socket)
{
	race->attempts[race->started++] = (struct pollfd){ .fd = socket, .events = POLLOUT };
	if (socket >= 0)
		race->pending++;
	else if (!race->cause)
		race->cause = errno;
}

/* The winner, or -1 if there is none yet. */
static int race_wait(struct race *race, int timeout_ms)
{
	if (!race->pending || poll(race->attempts, race->started, timeout_ms) <= 0)
		return -1;
	for (struct pollfd *at = race->attempts; at < race->attempts + race->started; at++) {
		socklen_t size = sizeof(int);
		int fault = EIO;

		if (!at->revents)
			continue;
		getsockopt(at->fd, SOL_SOCKET, SO_ERROR, &fault, &size);
		if (!fault)
			return fd_steal(&at->fd);
		if (!race->cause)
			race->cause = fault;
		fd_close(&at->fd);
		race->pending--;
	}
	return -1;
}

int addresses_dial(const struct addresses *list, int port, struct error *err)
{
	size_t count = list->len < MAX_ATTEMPTS ? list->len : MAX_ATTEMPTS;
	int64_t deadline = clock_ms() + DIAL_TIMEOUT_MS;
	AUTO(race) race = { 0 };

	while ((race.pending || race.started < count) && clock_ms() < deadline) {
		if (race.started < count)
			race_enter(&race, start_connecting(&list->items[race.started], port));
		int winner = race_wait(&race, NEXT_ATTEMPT_MS);
		if (winner >= 0) {
			fcntl(winner, F_SETFL, 0);
			return winner;
		}
	}
	errno = race.pending ? ETIMEDOUT : race.cause;
	return err_sys(err, "cannot connect");
}

void addresses_free(struct addresses *list)
{
	VEC_FREE(list);
}
