#include "sessions/messages/dialog.h"

#include <ctype.h>
#include <string.h>

#include "base/str.h"
#include "base/text.h"

enum {
	FOOT_LINES = 3,
	DIALOG_LINES = 16,
	FRAME_BYTES = 3, /* of a character that draws a box */
};

static bool is_frame(const char *at)
{
	return (str_starts(at, "\xe2\x94") || str_starts(at, "\xe2\x95")) && at[2];
}

char *dialog_tidy(const char *text)
{
	auto_buf line = { 0 };

	for (; *text; text += is_frame(text) ? FRAME_BYTES : 1) {
		if (!is_frame(text) && !isspace((unsigned char)*text))
			buf_add_char(&line, *text);
		else if (line.len && line.data[line.len - 1] != ' ')
			buf_add_char(&line, ' ');
	}
	auto_free char *printable = text_printable(str_trim(buf_str(&line)));
	return *printable ? text_truncate(printable, QUESTION_MAX_COLUMNS) : NULL;
}

/* From the foot upwards, without blank lines and frames. */
static void last_lines(const struct strv *screen, size_t count, struct strv *lines)
{
	for (size_t i = screen->len; i-- && lines->len < count;) {
		char *line = dialog_tidy(screen->items[i]);

		if (line)
			strv_add_owned(lines, line);
	}
}

bool dialog_is_shown(const struct strv *screen)
{
	const char *const *hints = ARGV("(y/n", "[y/n", "(yes/no", "[yes/no", "(y)es/(n)o");
	const char *const *feet = ARGV("enter to confirm", "enter to select", "enter to continue",
				       "press enter", "esc to decline");
	auto_strv lines = { 0 };

	last_lines(screen, FOOT_LINES, &lines);
	for (; lines.len && *hints; hints++) {
		const char *found = strcasestr(*lines.items, *hints);

		/* Unless its answer follows. */
		if (found && !isalnum((unsigned char)found[strlen(found) - 1]))
			return true;
	}
	VEC_EACH(line, &lines)
		for (const char *const *foot = feet; *foot; foot++)
			if (strcasestr(*line, *foot))
				return true;
	return false;
}

bool dialog_shows_any(const struct strv *screen, const struct strv *texts)
{
	VEC_EACH(line, screen)
		VEC_EACH(text, texts)
			if (strstr(*line, *text))
				return true;
	return false;
}

char *dialog_question(const struct strv *screen)
{
	auto_strv lines = { 0 };

	last_lines(screen, DIALOG_LINES, &lines);
	VEC_EACH(line, &lines)
		for (const char *mark = *line; (mark = strchr(mark + 1, '?'));)
			if (mark[-1] != ' ' && (!mark[1] || mark[1] == ' '))
				return str_dup(*line);
	return str_dup(*strv_argv(&lines));
}

static char *letters_of(const struct strv *screen)
{
	auto_buf letters = { 0 };

	VEC_EACH(line, screen)
		for (const char *at = *line; *at; at++)
			if (isalnum((unsigned char)*at))
				buf_add_char(&letters, *at);
	return buf_steal(&letters);
}

bool dialog_awaits_enter(const struct strv *before, const struct strv *after, const char *answer)
{
	auto_free char *old = letters_of(before);
	auto_free char *new = letters_of(after);
	size_t same = 0;

	/* Only a single key can be a menu's shortcut. */
	if (strlen(answer) != 1)
		return true;
	while (old[same] && old[same] == new[same])
		same++;
	return str_eq(old, new) || (new[same] == *answer &&str_eq(old + same, new + same + 1));
}
