#include "base/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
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

enum {
	MIN_TOKEN_BYTES = 20
};

#define HIDDEN "[hidden]"

/* Each of these copies or hides what it knows at the start of `text`, and returns its length. */

static size_t take_labelled(const char *text, struct buf *out)
{
	static const char *const labels[] = { "password=", "authorization:" };

	for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
		size_t len = strlen(labels[i]);

		if (strncasecmp(text, labels[i], len) != 0)
			continue;
		buf_format(out, "%.*s" HIDDEN, (int)len, text);
		return strcspn(text, "\n");
	}
	return 0;
}

static size_t take_user_info(const char *text, struct buf *out)
{
	const char *at = str_starts(text, "://") ? memrchr(text, '@', strcspn(text, " \n")) : NULL;

	if (!at)
		return 0;
	buf_add_str(out, "://" HIDDEN);
	return (size_t)(at - text);
}

static size_t take_query(const char *text, struct buf *out)
{
	size_t len = *text == '?' ? strcspn(text, " '\n") : 0;

	if (len < 2)
		return 0;
	buf_add_str(out, "?" HIDDEN);
	return len;
}

/* Words of a sentence or a name are told from a token by having no digit, or being short. */
static size_t take_word(const char *text, struct buf *out)
{
	bool has_digit = false;
	size_t len = 0;

	for (; isalnum((unsigned char)text[len]) || text[len] == '_' || text[len] == '-'; len++)
		has_digit = has_digit || isdigit((unsigned char)text[len]);
	if (len >= MIN_TOKEN_BYTES && has_digit)
		buf_add_str(out, HIDDEN);
	else
		buf_add(out, text, len);
	return len;
}

static size_t take_byte(const char *text, struct buf *out)
{
	buf_add_char(out, *text);
	return 1;
}

char *redact_secrets(const char *text)
{
	static size_t (*const takers[])(const char *, struct buf *) = {
		take_labelled, take_user_info, take_query, take_word, take_byte,
	};
	auto_buf out = { 0 };

	while (*text) {
		size_t taken = 0;

		for (size_t i = 0; !taken && i < ARRAY_LEN(takers); i++)
			taken = takers[i](text, &out);
		text += taken;
	}
	return buf_steal(&out);
}
