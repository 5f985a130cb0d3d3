#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

#include "base/buf.h"
#include "base/str.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"

struct rune {
	uint32_t code; /* the byte itself, if it is not valid */
	size_t len;
	bool valid;
};

/* Overlong forms and surrogates are invalid: a lenient terminal could read them as controls. */
static struct rune decode(const char *text)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	const struct rune single = { .code = bytes[0], .len = 1, .valid = bytes[0] < 0x80 };
	size_t len = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7fU >> len);

	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return single;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return single;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < lowest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return single;
	return (struct rune){ .code = code, .len = len, .valid = true };
}

/* Besides C0 and C1: the marks, separators, overrides and isolates that reorder a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x061c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *escape_controls(const char *text, const char *kept)
{
	struct buf out = { 0 };

	for (struct rune rune; *text; text += rune.len) {
		rune = decode(text);
		if (rune.valid && (!is_control(rune.code) || strchr(kept, *text)))
			buf_add(&out, text, rune.len);
		else if (*text == '\n' || *text == '\t')
			buf_add_str(&out, *text == '\n' ? "\\n" : "\\t");
		else
			buf_format(&out, rune.len == 1 ? "\\x%02x" : "\\u%04x", rune.code);
	}
	return buf_steal(&out);
}

char *text_printable(const char *text)
{
	return escape_controls(text, "");
}

char *text_printable_lines(const char *text)
{
	return escape_controls(text, "\n\t");
}

static char *make_valid(const char *text, bool escapes_controls)
{
	struct buf out = { 0 };

	for (struct rune rune; *text; text += rune.len) {
		rune = decode(text);
		if (!rune.valid)
			buf_add_str(&out, REPLACEMENT);
		else if (escapes_controls && is_control(rune.code))
			buf_format(&out, "\\u%04x", rune.code);
		else
			buf_add(&out, text, rune.len);
	}
	return buf_steal(&out);
}

char *text_valid_utf8(const char *text)
{
	return make_valid(text, false);
}

char *text_json_safe(const char *text)
{
	return make_valid(text, true);
}

char *text_shell_word(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789+,-./:@_";
	struct buf out = { 0 };

	if (*text && !text[strspn(text, plain)])
		return str_dup(text);
	buf_add_char(&out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buf_add_str(&out, "'\\''");
		else
			buf_add_char(&out, *text);
	}
	buf_add_char(&out, '\'');
	return buf_steal(&out);
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The C library knows the widths only under a UTF-8 locale, which the user may not have set. */
static size_t rune_width(struct rune rune)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (rune.len == 1)
		return 1;
	pthread_once(&once, load_utf8_locale);
	locale_t before = uselocale(utf8_locale);
	int width = wcwidth((wchar_t)rune.code);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (struct rune rune; *text; text += rune.len) {
		rune = decode(text);
		width += rune_width(rune);
	}
	return width;
}

char *text_truncate(const char *text, size_t width)
{
	struct buf out = { 0 };
	size_t used = 0;

	if (text_width(text) <= width)
		return str_dup(text);
	for (struct rune rune; *text; text += rune.len) {
		rune = decode(text);
		used += rune_width(rune);
		if (used >= width)
			break;
		buf_add(&out, text, rune.len);
	}
	if (width)
		buf_add_str(&out, ELLIPSIS);
	return buf_steal(&out);
}

/* At a space, a line feed or the end of the text. */
static const char *line_end(const char *text, size_t width)
{
	const char *space = NULL;
	size_t used = 0;

	for (struct rune rune; *text && *text != '\n'; text += rune.len) {
		rune = decode(text);
		used += rune_width(rune);
		if (*text == ' ')
			space = text;
		if (used > width && space)
			return space;
	}
	return text;
}

void text_wrap(const char *text, size_t width, struct strv *lines)
{
	while (*text) {
		const char *end = line_end(text, width);

		strv_add_owned(lines, str_ndup(text, (size_t)(end - text)));
		text = end + (*end == '\n' ? 1 : strspn(end, " "));
	}
}

/* Which of several names a mistyped one stands for. */

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a) + 1;
	size_t columns = strlen(b) + 1;
	auto_free size_t *costs = mem_alloc(3 * columns * sizeof(*costs));

	for (size_t i = 0; i < rows; i++) {
		size_t *row = costs + i % 3 * columns;
		const size_t *above = costs + (i + 2) % 3 * columns;
		const size_t *two_above = costs + (i + 1) % 3 * columns;

		for (size_t j = 0; j < columns; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
					 above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = smaller(row[j], two_above[j - 2] + 1);
		}
	}
	return costs[(rows - 1) % 3 * columns + columns - 1];
}

const char *text_nearest(const char *text, const char *const *candidates)
{
	size_t len = strlen(text);
	size_t best = smaller((len + 1) / 3, 3) + 1;
	const char *nearest = NULL;
	const char *completion = NULL;

	for (; len && *candidates; candidates++) {
		size_t distance = edit_distance(text, *candidates);

		if (distance < best) {
			best = distance;
			nearest = *candidates;
		}
		if (!completion && str_starts(*candidates, text))
			completion = *candidates;
	}
	return nearest ? nearest : completion;
}

void text_break(const char *text, size_t width, struct strv *lines)
{
	const char *start = text;
	size_t used = 0;

	for (struct rune rune; *text; text += rune.len) {
		rune = decode(text);
		if (used && used + rune_width(rune) > width) {
			strv_add_owned(lines, str_ndup(start, (size_t)(text - start)));
			start = text;
			used = 0;
		}
		used += rune_width(rune);
	}
	strv_add(lines, start);
}
