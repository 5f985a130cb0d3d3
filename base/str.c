#include "base/str.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

char *str_dup(const char *text)
{
	return text ? str_ndup(text, strlen(text)) : NULL;
}

char *str_ndup(const char *text, size_t len)
{
	len = strnlen(text, len);
	return memcpy(mem_alloc(len + 1), text, len);
}

char *str_vformat(const char *format, va_list args)
{
	char *text = NULL;

	if (vasprintf(&text, format, args) < 0)
		abort();
	return text;
}

char *str_format(const char *format, ...)
{
	char *text = STR_FORMAT_REST(format);
	return text;
}

void str_take(char **slot, char *owned)
{
	free(*slot);
	*slot = owned;
}

void str_set(char **slot, const char *text)
{
	str_take(slot, str_dup(text));
}

bool str_eq(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool str_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix)
{
	size_t len = strlen(text);
	size_t tail = strlen(suffix);

	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

const char *str_after(const char *text, const char *prefix)
{
	return str_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *str_or(const char *text, const char *fallback)
{
	return text && *text ? text : fallback;
}

bool str_in(const char *text, const char *const *list)
{
	for (; *list; list++)
		if (str_eq(text, *list))
			return true;
	return false;
}

char *str_trim(char *text)
{
	size_t len = strlen(text);

	while (len && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

char *str_next(char **cursor, char separator)
{
	char *field = *cursor;

	if (!field || !*field)
		return NULL;
	*cursor = strchrnul(field, separator);
	if (**cursor)
		*(*cursor)++ = '\0';
	return field;
}

bool str_is_variable_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			return false;
	return *text && !isdigit((unsigned char)*text);
}

bool str_to_int(const char *text, int64_t *out)
{
	char *end = NULL;

	if (!isdigit((unsigned char)text[*text == '-']))
		return false;
	errno = 0;
	long long value = strtoll(text, &end, 10);
	if (errno || *end)
		return false;
	*out = value;
	return true;
}

uint64_t str_hash(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}
