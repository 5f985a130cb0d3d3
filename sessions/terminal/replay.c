#include "sessions/terminal/replay.h"

#include <string.h>

enum {
	ASK_STATUS = 5,
	ASK_CURSOR = 6,
};

static void take_csi(struct replay *replay, struct buf *answers)
{
	struct csi csi = escape_csi(&replay->scanner);

	if (csi.prefix || csi.intermediate)
		return;
	if (strchr("@ABCDEFGHJKLMPSTX`bdfmrsu", csi.final))
		buf_add(&replay->recent, replay->scanner.bytes, replay->scanner.len);
	else if (answers && csi.final == 'c' && !csi.params[0])
		buf_add_str(answers, "\033[?1;2c");
	else if (answers && csi.final == 'n' && csi.params[0] == ASK_STATUS)
		buf_add_str(answers, "\033[0n");
	else if (answers && csi.final == 'n' && csi.params[0] == ASK_CURSOR)
		buf_add_str(answers, "\033[1;1R");
}

/* Drops the older half, up to a place where no sequence or character is cut. */
static void trim(struct buf *recent)
{
	size_t cut = recent->len - REPLAY_MAX_BYTES / 2;

	while (cut < recent->len && recent->data[cut] != '\n' && recent->data[cut] != '\033')
		cut++;
	buf_drop_front(recent, cut);
}

void replay_add(struct replay *replay, const char *bytes, size_t len, struct buf *answers)
{
	struct escape *scanner = &replay->scanner;

	for (size_t i = 0; i < len; i++) {
		enum escape_token token = escape_step(scanner, bytes[i]);
		bool was_alternate = replay->modes.on_alternate_screen;

		modes_follow(&replay->modes, scanner, token);
		if (was_alternate != replay->modes.on_alternate_screen)
			buf_free(&replay->recent);
		else if (token == ESCAPE_TEXT && bytes[i] != '\a' && bytes[i] != '\005')
			buf_add_char(&replay->recent, bytes[i]);
		else if (token == ESCAPE_SHORT && strchr("78DEM()", scanner->bytes[1]))
			buf_add(&replay->recent, scanner->bytes, scanner->len);
		else if (token == ESCAPE_CSI)
			take_csi(replay, answers);
	}
	if (replay->recent.len > REPLAY_MAX_BYTES)
		trim(&replay->recent);
}

void replay_write(const struct replay *replay, struct buf *out)
{
	const struct escape *scanner = &replay->scanner;

	modes_enter(&replay->modes, out);
	if (replay->recent.len)
		buf_add(out, replay->recent.data, replay->recent.len);
	/* The rest of this one is still to come. */
	if ((scanner->state == ESCAPE_IN_SHORT || scanner->state == ESCAPE_IN_CSI) &&
	    scanner->len <= ESCAPE_MAX_BYTES)
		buf_add(out, scanner->bytes, scanner->len);
}

void replay_free(struct replay *replay)
{
	buf_free(&replay->recent);
}
