#include "sessions/config/rules.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"
#include "sandbox/net/domain.h"
#include "sessions/store/names.h"

#define WORKSPACE "${workspaceFolder}"

static int check_path(const char *text, struct error *err)
{
	const char *below = str_after(text, WORKSPACE);
	auto_free char *shown = text_printable(text);
	size_t len = strlen(text);

	if (len >= PATH_MAX)
		return err_set(err, "a path can have at most %d bytes", PATH_MAX - 1);
	if (!str_eq(shown, text))
		return err_set(err, "'%s' holds a control character, or is not UTF-8", shown);
	if (*text == ' ' || text[len - 1] == ' ')
		return err_set(err, "'%s' starts or ends with a space", shown);
	if (*text == '~' && text[1] && text[1] != '/')
		return err_set(err, "'%s': only ~ and ~/ are expanded, so write the whole path",
			       shown);
	if (*text == '$' && (!below || (*below && *below != '/')))
		return err_set(err, "'%s': a path starts with /, ~/, " WORKSPACE "/ or a name",
			       shown);
	if (strstr(text + 1, "${"))
		return err_set(err, "'%s': the only variable is " WORKSPACE ", at the start",
			       shown);
	if (*text == '!')
		return err_set(err, "'%s': a rule cannot be negated", shown);
	const char *brace = strchr(below ? below : text, '{');
	if (brace && strchr(brace, ',') && strchr(brace, '}'))
		return err_set(err, "'%s': braces are not expanded, so write one rule for each",
			       shown);
	if (isalpha((unsigned char)*text) && text[1] == ':' && text[2] && strchr("\\/", text[2]))
		return err_set(err, "'%s' is a Windows path", shown);
	return 0;
}

static bool is_port(const char *text)
{
	int64_t port = 0;

	return isdigit((unsigned char)*text) && str_to_int(text, &port) && port >= 1 &&
	       port <= UINT16_MAX;
}

static int check_port(const char *text, bool may_be_pair, struct error *err)
{
	auto_free char *first = str_dup(text);
	auto_free char *shown = text_printable(text);
	char *colon = may_be_pair ? strchr(first, ':') : NULL;

	if (colon)
		*colon = '\0';
	if (is_port(first) && (!colon || is_port(colon + 1)))
		return 0;
	return err_set(err, "'%s' is not a port from 1 to 65535%s", shown,
		       may_be_pair ? ", or two of them as in 8080:3000" : "");
}

/* The host's values of these would lead out of the sandbox's own folders, or past its proxy. */
static bool is_ours(const char *name)
{
	for (const char *const *proxy = ARGV("http_proxy", "https_proxy", "all_proxy", "no_proxy");
	     *proxy; proxy++)
		if (strcasecmp(name, *proxy) == 0)
			return true;
	return str_starts(name, "SESSIONS_") || str_starts(name, "GIT_CONFIG_") ||
	       str_in(name, ARGV("HOME", "PATH", "PWD", "NODE_USE_ENV_PROXY", "GH_CONFIG_DIR"));
}

static int check_variable(const char *text, struct error *err)
{
	/* What follows the name may be a secret, so it is not repeated. */
	auto_free char *name = str_ndup(text, strcspn(text, "="));
	auto_free char *shown = text_printable(name);

	if (!str_is_variable_name(name))
		return err_set(err, "'%s' is not the name of an environment variable", shown);
	if (strchr(text, '='))
		return err_set(err,
			       "give only the name '%s': its value comes from your environment",
			       name);
	if (is_ours(name))
		return err_set(err, "the sandbox sets '%s' itself, so it cannot be passed in",
			       name);
	return 0;
}

int rule_check(enum rule_kind kind, const char *text, struct error *err)
{
	if (!*text)
		return err_set(err, "is empty: give it a value, or leave it out");
	switch (kind) {
	case RULE_PATH:
		return check_path(text, err);
	case RULE_DOMAIN:
		return domain_rule_check(text, err);
	case RULE_PORT:
	case RULE_HOST_PORT:
		return check_port(text, kind == RULE_PORT, err);
	case RULE_VARIABLE:
		return check_variable(text, err);
	case RULE_SESSION:
		return names_check(text, err);
	}
	return 0;
}

int rule_port_inside(const char *text)
{
	const char *colon = strchr(text, ':');

	return (int)strtol(colon ? colon + 1 : text, NULL, 10);
}

int rule_list_accept(struct rule_list *list, enum rule_kind kind, const char *text,
		     const struct origin *origin, struct error *err)
{
	auto_free char *normal = str_dup(text);

	if (rule_check(kind, text, err) < 0)
		return -1;
	for (char *at = normal; kind == RULE_DOMAIN && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	VEC_EACH(rule, list)
		if (rule->origin.layer == origin->layer && str_eq(rule->text, normal))
			return 0;
	if (list->len >= RULES_MAX)
		return err_set(err, "a list can have at most %d rules", RULES_MAX);
	rule_list_add(list, normal, origin->layer, origin->where);
	return 0;
}
