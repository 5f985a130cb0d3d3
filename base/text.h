/* Untrusted text on its way to a terminal, a shell or JSON. The caller owns the results. */
#pragma once

#include "base/strv.h"

/* Control characters (C0, C1, bidirectional overrides) and invalid UTF-8 become visible escapes. */
char *text_printable(const char *text);
/* The same, but line feeds and tabs stay. */
char *text_printable_lines(const char *text);
/* Invalid UTF-8 becomes U+FFFD; all else stays. */
char *text_valid_utf8(const char *text);
/* The same, and control characters become \uXXXX. */
char *text_json_safe(const char *text);
/* One word for a POSIX shell, quoted only if it has to be. */
char *text_shell_word(const char *text);
/* The terminal columns that printable text takes. */
size_t text_width(const char *text);
/* Printable text cut to `width` columns at most, ending with an ellipsis if it was longer. */
char *text_truncate(const char *text, size_t width);
/* Break text into lines of `width` columns, at spaces and line feeds. A longer word stays whole. */
void text_wrap(const char *text, size_t width, struct strv *lines);
/* The same for one line of printable text, but at the edge, even within a word. */
void text_break(const char *text, size_t width, struct strv *lines);
/* The entry of a NULL-terminated list that `text` is most likely a slip for, or NULL. Borrowed. */
const char *text_nearest(const char *text, const char *const *candidates);
