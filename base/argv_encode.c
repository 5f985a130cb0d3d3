#include "base/argv_encode.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-./"

enum { PIECE = 512 };

char *argv_encode(const char *const *words)
{
	auto_buf whole = { 0 };
	auto_buf pieces = { 0 };

	for (; *words; words++) {
		for (const char *at = *words; *at; at++)
			if (strchr(PLAIN, *at))
				buf_add_char(&whole, *at);
			else
				buf_format(&whole, "_%02x", (unsigned char)*at);
		buf_add_char(&whole, ',');
	}
	for (size_t at = 0; at < whole.len; at += PIECE)
		buf_format(&pieces, "%s%.*s", at ? " " : "", PIECE, whole.data + at);
	return buf_steal(&pieces);
}

/* The byte that the escape at `at` stands for, or 0 if there is none. */
static char unescape(const char *at)
{
	if (*at != '_' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
		return '\0';
	return (char)strtol((const char[]){ at[1], at[2], '\0' }, NULL, 16);
}

int argv_decode(const char *const *pieces, struct strv *words, struct error *err)
{
	auto_buf whole = { 0 };
	auto_buf word = { 0 };

	for (; *pieces; pieces++)
		buf_add_str(&whole, *pieces);
	for (const char *at = buf_str(&whole); *at; at++) {
		if (*at == ',') {
			strv_add_owned(words, buf_steal(&word));
		} else if (strchr(PLAIN, *at)) {
			buf_add_char(&word, *at);
		} else if (unescape(at)) {
			buf_add_char(&word, unescape(at));
			at += 2;
		} else {
			return err_set(err, "the arguments were damaged on their way here");
		}
	}
	return word.len ? err_set(err, "the arguments were cut short on their way here") : 0;
}
