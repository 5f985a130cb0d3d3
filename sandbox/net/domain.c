#include "sandbox/net/domain.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/str.h"
#include "base/url.h"

enum {
	NAME_MAX_LEN = 253,
	LABEL_MAX_LEN = 63,
	MAPPED_IPV4_OFFSET = 12,
};

enum reach {
	REACH_HOST,
	REACH_BELOW,
	REACH_ALL,
};

static char *canonical_ipv6(const char *bracketed)
{
	auto_free char *bare = str_ndup(bracketed + 1, strlen(bracketed) - 2);
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (inet_pton(AF_INET6, bare, &address) != 1)
		return NULL;
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return str_dup(inet_ntop(AF_INET, address.s6_addr + MAPPED_IPV4_OFFSET, text,
					 sizeof(text)));
	return str_format("[%s]", inet_ntop(AF_INET6, &address, text, sizeof(text)));
}

static bool has_valid_labels(const char *name)
{
	for (const char *label = name;; label++) {
		size_t len = strcspn(label, ".");

		if (len == 0 || len > LABEL_MAX_LEN)
			return false;
		label += len;
		if (!*label)
			return label - name <= NAME_MAX_LEN;
	}
}

static bool ends_in_number(const char *name)
{
	const char *dot = strrchr(name, '.');
	const char *label = dot ? dot + 1 : name;
	const char *hex = str_after(label, "0x");

	return hex ? !hex[strspn(hex, "0123456789abcdef")] : !label[strspn(label, "0123456789")];
}

static int make_canonical(char **host, struct error *err)
{
	struct in_addr ipv4;

	if (**host == '[') {
		str_take(host, canonical_ipv6(*host));
		return *host ? 0 : err_set(err, "that is no IPv6 address");
	}
	if (str_ends(*host, "."))
		(*host)[strlen(*host) - 1] = '\0';
	if (!has_valid_labels(*host))
		return err_set(err, "a name has at most %d characters, and 1 to %d between dots",
			       NAME_MAX_LEN, LABEL_MAX_LEN);
	if (ends_in_number(*host) && inet_pton(AF_INET, *host, &ipv4) != 1)
		return err_set(err,
			       "an IPv4 address is four decimal numbers with no leading zeros");
	return 0;
}

int destination_parse(const char *text, int default_port, struct destination *out,
		      struct error *err)
{
	auto_free char *host = NULL;
	int port = 0;

	if (!url_split_host(text, &host, &port))
		return err_set(err, "expected an ASCII host name or an address, IPv6 in brackets, "
				    "and perhaps a port from 1 to 65535");
	if (make_canonical(&host, err) < 0)
		return -1;
	*out = (struct destination){ STEAL(host), port ? port : default_port };
	return 0;
}

int destination_of_url(const char *url, struct destination *out, struct error *err)
{
	auto_free char *origin = url_origin(url);

	if (!origin)
		return err_set(err, "the address is not a plain http or https URL");
	return destination_parse(strrchr(origin, '/') + 1,
				 str_starts(origin, "https:") ? HTTPS_PORT : HTTP_PORT, out, err);
}

char *destination_text(const struct destination *destination)
{
	return url_join_host(destination->host, destination->port);
}

void destination_free(struct destination *destination)
{
	free(destination->host);
	*destination = (struct destination){ 0 };
}

static int rule_parse(const char *text, enum reach *reach, struct destination *named,
		      struct error *err)
{
	const char *below = str_after(text, "*.");

	if (strchr(text, '/'))
		return err_set(err, "a rule has no scheme, path or address range");
	if (str_eq(text, "*") || str_starts(text, "*:")) {
		auto_free char *any = str_format("any%s", text + 1);

		*reach = REACH_ALL;
		return destination_parse(any, 0, named, err);
	}
	*reach = below ? REACH_BELOW : REACH_HOST;
	if (strchr(below ? below : text, '*'))
		return err_set(err, "* stands only alone, or first and before a dot");
	if (destination_parse(below ? below : text, 0, named, err) < 0)
		return -1;
	if (below && (*named->host == '[' || ends_in_number(named->host)))
		return err_set(err, "an address has no names below it");
	return 0;
}

int domain_rule_check(const char *text, struct error *err)
{
	AUTO(destination) named = { 0 };
	enum reach reach;

	if (rule_parse(text, &reach, &named, err) < 0)
		return err_wrap(err, "'%s' is not HOST, *.HOST, HOST:PORT or *", text);
	return 0;
}

static bool is_below(const char *host, const char *parent)
{
	size_t len = strlen(host);
	size_t parent_len = strlen(parent);

	return len > parent_len && host[len - parent_len - 1] == '.' && str_ends(host, parent);
}

bool domain_rule_matches(const char *rule, const struct destination *destination)
{
	AUTO(destination) named = { 0 };
	enum reach reach;

	if (rule_parse(rule, &reach, &named, NULL) < 0 ||
	    (named.port && named.port != destination->port))
		return false;
	if (reach == REACH_BELOW)
		return is_below(destination->host, named.host);
	return reach == REACH_ALL || str_eq(destination->host, named.host);
}

bool domain_rule_covers(const char *wide, const char *narrow)
{
	/* Two samples share neither a label for the star nor a port, unless `narrow` fixes it. */
	for (int sample = 1; sample <= 2; sample++) {
		auto_free char *text = *narrow == '*' ? str_format("any%d%s", sample, narrow + 1)
						      : str_dup(narrow);
		AUTO(destination) destination = { 0 };

		if (destination_parse(text, sample, &destination, NULL) < 0 ||
		    !domain_rule_matches(wide, &destination))
			return false;
	}
	return true;
}
