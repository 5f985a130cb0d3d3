#include "sessions/terminal/readable.h"

#include <string.h>

enum { ALTERNATE_SCREEN = 1049 };

/* The empty parts of a screen become one blank line. */
static int take_lines(struct readable *readable, enum emulator_message which, struct buf *out,
		      struct error *err)
{
	auto_strv lines = { 0 };

	if (screen_ask(&readable->screen, which, &lines, err) < 0)
		return -1;
	VEC_EACH(line, &lines) {
		auto_free char *text = screen_plain_line(*line);

		if (*text)
			buf_format(out, "%s%s\n", readable->owes_blank ? "\n" : "", text);
		readable->owes_blank = !*text && readable->has_text;
		readable->has_text = readable->has_text || *text;
	}
	return 0;
}

int readable_flush(struct readable *readable, bool has_ended, struct buf *out, struct error *err)
{
	if (take_lines(readable, has_ended ? EMULATOR_TAKE_ALL : EMULATOR_TAKE_SETTLED, out, err) <
	    0)
		return -1;
	if (has_ended) {
		strip_escapes_finish(&readable->stripper, out);
		readable_free(readable);
	}
	return 0;
}

static bool leaves_the_flow(struct escape *scanner, char byte)
{
	if (escape_step(scanner, byte) != ESCAPE_CSI)
		return false;
	struct csi csi = escape_csi(scanner);
	return csi.prefix ? csi.params[0] == ALTERNATE_SCREEN : strchr("AFHdfr", csi.final) != NULL;
}

int readable_add(struct readable *readable, struct log_mark *mark, const char *bytes, size_t len,
		 struct buf *out, struct error *err)
{
	size_t flowing = 0;

	if (mark->starts_run && readable_flush(readable, true, out, err) < 0)
		return -1;
	mark->starts_run = false;
	screen_resize(&readable->screen, mark->terminal);
	if (!readable->is_emulating) {
		while (flowing < len && !(mark->terminal.ws_row &&
					  leaves_the_flow(&readable->scanner, bytes[flowing])))
			flowing++;
		strip_escapes_add(&readable->stripper, bytes, flowing, out);
		if (flowing++ == len)
			return 0;
		strip_escapes_finish(&readable->stripper, out);
		readable->is_emulating = readable->screen.transcribes = true;
		screen_feed(&readable->screen, readable->scanner.bytes, readable->scanner.len);
	}
	screen_feed(&readable->screen, bytes + flowing, len - flowing);
	return take_lines(readable, EMULATOR_TAKE_GONE, out, err);
}

void readable_free(struct readable *readable)
{
	strip_escapes_free(&readable->stripper);
	screen_free(&readable->screen);
	*readable = (struct readable){ 0 };
}
