#include "sessions/agents/home_secret.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/strv.h"

#define NAME_CHARS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char *const secret_endings[] = { "token",         "secret", "password",
					      "passwd",        "key",    "credential",
					      "authorization", "header", "cookie",
					      "credentials",   NULL };
static const char *const token_prefixes[] = { "sk-",         "ghp_",   "gho_",  "ghu_",
					      "github_pat_", "glpat-", "xoxb-", "xoxp-",
					      "AIza",        "AKIA",   NULL };

bool home_secret_table(const char *name)
{
	return str_in(name, ARGV("env", "environment", "headers", "http_headers", "query_params"));
}

bool home_secret_name(const char *name)
{
	size_t len = strlen(name);

	for (const char *const *ending = secret_endings; *ending; ending++)
		if (len >= strlen(*ending) &&
		    strcasecmp(name + len - strlen(*ending), *ending) == 0)
			return true;
	return false;
}

bool home_secret_is_reference(const char *value)
{
	const char *text = str_or(str_after(value, "Bearer "), value);
	const char *braced = str_or(str_after(text, "${"), str_after(text, "{env:"));
	const char *name = braced ? braced : str_after(text, "$");

	return name && str_eq(name + strspn(name, NAME_CHARS), braced ? "}" : "");
}

static bool word_is_secret(const char *word)
{
	auto_free char *name = str_ndup(word, strcspn(word, "="));
	const char *authority = strstr(word, "://");

	for (const char *const *prefix = token_prefixes; *prefix; prefix++)
		if (str_starts(word, *prefix))
			return true;
	if (authority && memchr(authority + 3, '@', strcspn(authority + 3, "/")))
		return true;
	return (*word == '-' || strchr(word, '=')) && home_secret_name(name);
}

bool home_secret_in_text(const char *text)
{
	while (*text) {
		size_t len = strcspn(text, " \t\r\n\"',[]{}?&");
		auto_free char *word = str_ndup(text, len);

		if (word_is_secret(word) ||
		    (str_starts(text, "Bearer ") && text[len + 1] != '$' && text[len + 1] != '{'))
			return true;
		text += len ? len : 1;
	}
	return false;
}
