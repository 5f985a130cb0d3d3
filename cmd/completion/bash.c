#include "cmd/completion/bash.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/completion/line.h"

enum {
	WORD_COLUMN = 20,
	/* More than half of most terminals, so that readline gives each entry a line. */
	ENTRY_WIDTH = 78,
};

struct typed_line {
	struct strv words; /* without the program's name; the last ends at the cursor */
	char quote;        /* that is open at the cursor, or 0 */
	bool dangling;     /* it ends with a backslash that escapes nothing yet */
};

static void typed_line_free(struct typed_line *line)
{
	strv_free(&line->words);
}

static bool escapes(char quote, char next)
{
	return !quote || (quote == '"' && strchr("$`\"\\", next));
}

/* Returns the end of the word. Nothing is expanded. */
static const char *read_word(const char *at, struct typed_line *line, struct buf *word)
{
	for (; *at && (line->quote || !isspace((unsigned char)*at)); at++) {
		if (*at == '\\' && escapes(line->quote, at[1])) {
			line->dangling = !at[1];
			if (at[1])
				buf_add_char(word, *++at);
		} else if (*at == line->quote) {
			line->quote = 0;
		} else if (!line->quote && strchr("'\"", *at)) {
			line->quote = *at;
		} else {
			buf_add_char(word, *at);
		}
	}
	return at;
}

static void split(const char *at, struct typed_line *line)
{
	auto_buf program = { 0 };

	at = read_word(at + strspn(at, " \t\n"), line, &program);
	while (*at) {
		struct buf word = { 0 };

		while (isspace((unsigned char)*at))
			at++;
		at = read_word(at, line, &word);
		strv_add_owned(&line->words, buf_steal(&word));
	}
}

static void add_quoted(struct buf *reply, const char *text, char quote)
{
	for (; *text; text++) {
		if ((quote == '\'' && *text == '\'') || (quote == '"' && *text == '!'))
			buf_format(reply, "%c\\%c%c", quote, *text, quote);
		else if (quote ? escapes(quote, *text)
			       : !!strchr(" !\"#$&'()*;<>?[\\]^`{|}~", *text))
			buf_format(reply, "\\%c", *text);
		else
			buf_add_char(reply, *text);
	}
}

/* What was typed stays as it is, and the `rest` of the candidate follows in the same quotes. */
static void print_replacement(const struct typed_line *line, const char *tail, const char *rest)
{
	auto_buf reply = { 0 };

	buf_add(&reply, tail, strlen(tail) - (line->dangling && *tail));
	add_quoted(&reply, rest, line->quote);
	const char *text = buf_str(&reply);
	/* Readline takes a quote at either end of the reply for the one that opens or closes it. */
	if (line->quote && *text == line->quote)
		putchar(line->quote);
	fputs(text, stdout);
	if (line->quote && reply.len && text[reply.len - 1] == line->quote)
		putchar(line->quote);
	putchar('\n');
}

static void print_listed(const struct candidate *candidate)
{
	if (!candidate->meaning) {
		puts(candidate->word);
		return;
	}
	auto_free char *entry =
		str_format("%-*s %s", WORD_COLUMN, candidate->word, candidate->meaning);
	auto_free char *cut = text_truncate(entry, ENTRY_WIDTH);
	printf("%-*s\n", ENTRY_WIDTH, cut);
}

void completion_answer_bash(const char *line, const char *tail, bool only_listing)
{
	AUTO(typed_line) typed = { 0 };
	AUTO(offer) offer = { 0 };

	split(line, &typed);
	completion_for_line(&typed.words, &offer);
	puts(offer_kind_name(&offer));
	VEC_EACH(candidate, &offer) {
		const char *start =
			typed.words.items[typed.words.len - 1] + strlen(str_or(offer.lead, ""));
		const char *rest = str_after(candidate->word, start);

		if (rest && only_listing)
			print_listed(candidate);
		else if (rest)
			print_replacement(&typed, tail, rest);
	}
}
