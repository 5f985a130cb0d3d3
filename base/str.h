/* NUL-terminated strings. Whatever is returned as `char *` belongs to the caller. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/mem.h"

char *str_dup(const char *text); /* NULL gives NULL */
char *str_ndup(const char *text, size_t len) __attribute__((returns_nonnull));
char *str_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *str_vformat(const char *format, va_list args) PRINTF_LIKE(1, 0);

/* Free *slot, then store `owned` or a copy of `text` there. */
void str_take(char **slot, char *owned);
void str_set(char **slot, const char *text);

bool str_eq(const char *a, const char *b); /* NULL equals only NULL */
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *str_after(const char *text, const char *prefix);
/* `text`, unless it is NULL or empty. */
const char *str_or(const char *text, const char *fallback);
/* Whether a NULL-terminated list holds `text`. */
bool str_in(const char *text, const char *const *list);

/* Cut white space from both ends, in place; returns the new start. */
char *str_trim(char *text);
/*
 * Cut the next field, ended by `separator` or the end of the text, off *cursor, in place.
 * Returns NULL when nothing is left.
 */
char *str_next(char **cursor, char separator);
/* ASCII letters, digits and '_', not starting with a digit: a name that a shell can export. */
bool str_is_variable_name(const char *text);
/* A whole decimal number with nothing around it. */
bool str_to_int(const char *text, int64_t *out);
/* FNV-1a, for naming a file after a text. Anyone can make two texts collide. */
uint64_t str_hash(const char *text);
/* In a function whose last named parameter is `format`: the text that its arguments make. */
#define STR_FORMAT_REST(format)                                                                    \
	({                                                                                         \
		va_list rest_;                                                                     \
		va_start(rest_, format);                                                           \
		char *text_ = str_vformat(format, rest_);                                          \
		va_end(rest_);                                                                     \
		text_;                                                                             \
	})
