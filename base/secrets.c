#include "base/secrets.h"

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

bool secret_is_table(const char *name)
{
	return str_in(name, ARGV("env", "environment", "headers", "http_headers", "query_params"));
}

bool secret_is_name(const char *name)
{
	size_t len = strlen(name);

	for (const char *const *ending = secret_endings; *ending; ending++)
		if (len >= strlen(*ending) &&
		    strcasecmp(name + len - strlen(*ending), *ending) == 0)
			return true;
	return false;
}

bool secret_is_reference(const char *value)
{
	const char *text = str_or(str_after(value, "Bearer "), value);
	const char *braced = str_or(str_after(text, "${"), str_after(text, "{env:"));
	const char *name = braced ? braced : str_after(text, "$");

	return name && str_eq(name + strspn(name, NAME_CHARS), braced ? "}" : "");
}

static bool has_token_prefix(const char *word)
{
	for (const char *const *prefix = token_prefixes; *prefix; prefix++)
		if (str_starts(word, *prefix))
			return true;
	return false;
}

static bool word_is_secret(const char *word)
{
	auto_free char *name = str_ndup(word, strcspn(word, "="));
	const char *authority = strstr(word, "://");

	if (has_token_prefix(word))
		return true;
	if (authority && memchr(authority + 3, '@', strcspn(authority + 3, "/")))
		return true;
	return (*word == '-' || strchr(word, '=')) && secret_is_name(name);
}

bool secret_in_text(const char *text)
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

enum { MIN_TOKEN_BYTES = 20, SURE_TOKEN_BYTES = 32, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

#define HIDDEN "[hidden]"

/* Each of these copies or hides what it knows at the start of `text`, and returns its length. */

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
	size_t len = strspn(text, NAME_CHARS "-");
	auto_free char *word = str_ndup(text, len);
	bool is_token =
		has_token_prefix(word) || (len >= MIN_TOKEN_BYTES && strpbrk(word, "0123456789"));

	buf_add_str(out, is_token ? HIDDEN : word);
	/* Git's own messages put a colon after words like "key", so only a header counts. */
	if (!secret_is_name(word) ||
	    !(text[len] == '=' || (text[len] == ':' && strcasecmp(word, "authorization") == 0)))
		return len;
	buf_format(out, "%c" HIDDEN, text[len]);
	return len + strcspn(text + len, "\n");
}

static size_t take_object_name(const char *text, struct buf *out)
{
	size_t len = strspn(text, NAME_CHARS "-");

	if (strspn(text, "0123456789abcdef") != len || (len != SHA1_DIGITS && len != SHA256_DIGITS))
		return 0;
	buf_add(out, text, len);
	return len;
}

static size_t take_byte(const char *text, struct buf *out)
{
	buf_add_char(out, *text);
	return 1;
}

static char *redact(const char *text, bool keep_object_names)
{
	static size_t (*const takers[])(const char *, struct buf *) = {
		take_user_info,
		take_query,
		take_word,
		take_byte,
	};
	auto_buf out = { 0 };

	while (*text) {
		size_t taken = keep_object_names ? take_object_name(text, &out) : 0;

		for (size_t i = 0; !taken && i < ARRAY_LEN(takers); i++)
			taken = takers[i](text, &out);
		text += taken;
	}
	return buf_steal(&out);
}

char *secret_redact(const char *text)
{
	return redact(text, false);
}

char *secret_redact_for_user(const char *text)
{
	return redact(text, true);
}

bool secret_has_token(const char *text)
{
	for (size_t len = 0; *text; text += len ? len : 1) {
		len = strspn(text, NAME_CHARS);
		if (len >= SURE_TOKEN_BYTES && strcspn(text, "0123456789") < len)
			return true;
	}
	return false;
}

bool secret_is_env_file(const char *name)
{
	return str_eq(name, ".env") || str_starts(name, ".env.");
}

bool secret_is_env_template(const char *name)
{
	return str_in(name, ARGV(".env.example", ".env.sample", ".env.template", ".env.dist"));
}

bool secret_is_hidden_file(const char *name)
{
	return secret_is_env_file(name) && !secret_is_env_template(name);
}
