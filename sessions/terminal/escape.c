#include "sessions/terminal/escape.h"

#include <string.h>

enum {
	CANCEL = 0x18,
	SUBSTITUTE = 0x1a,
	/* Past this, a string that was never closed stops hiding what follows. */
	MAX_STRING_BYTES = 1024 * 1024,
	MAX_PARAM = 1000000,
};

static enum escape_token end_with(struct escape *scanner, enum escape_token token)
{
	scanner->state = ESCAPE_IN_TEXT;
	return scanner->len <= ESCAPE_MAX_BYTES ? token : ESCAPE_NOTHING;
}

static enum escape_token step_sequence(struct escape *scanner, char byte)
{
	if (scanner->len < ESCAPE_MAX_BYTES)
		scanner->bytes[scanner->len] = byte;
	scanner->len++;
	if (scanner->state == ESCAPE_IN_CSI)
		return byte >= '@' ? end_with(scanner, ESCAPE_CSI) : ESCAPE_NOTHING;
	if (scanner->len == 2 && byte == '[')
		scanner->state = ESCAPE_IN_CSI;
	else if (scanner->len == 2 && strchr("]PX^_", byte))
		scanner->state = ESCAPE_IN_STRING;
	else if (byte >= '0')
		return end_with(scanner, byte == '\\' ? ESCAPE_NOTHING : ESCAPE_SHORT);
	return ESCAPE_NOTHING;
}

enum escape_token escape_step(struct escape *scanner, char byte)
{
	if (byte == '\033') {
		scanner->state = ESCAPE_IN_SHORT;
		scanner->bytes[0] = byte;
		scanner->len = 1;
		return ESCAPE_NOTHING;
	}
	if (scanner->state == ESCAPE_IN_TEXT)
		return ESCAPE_TEXT;
	if (byte == CANCEL || byte == SUBSTITUTE)
		return end_with(scanner, ESCAPE_NOTHING);
	if (scanner->state == ESCAPE_IN_STRING)
		return byte == '\a' || ++scanner->len > MAX_STRING_BYTES
			       ? end_with(scanner, ESCAPE_NOTHING)
			       : ESCAPE_NOTHING;
	if ((unsigned char)byte >= ' ' && (unsigned char)byte <= '~')
		return step_sequence(scanner, byte);
	scanner->state = ESCAPE_IN_TEXT;
	return ESCAPE_TEXT;
}

struct csi escape_csi(const struct escape *scanner)
{
	struct csi csi = { .final = scanner->bytes[scanner->len - 1], .count = 1 };
	bool skipping = false;

	for (size_t i = 2; i + 1 < scanner->len; i++) {
		char byte = scanner->bytes[i];
		int *param = &csi.params[csi.count - 1];

		if (byte < '0') {
			csi.intermediate = byte;
		} else if (byte >= '<') {
			csi.prefix = byte;
		} else if (byte == ';' && csi.count < ESCAPE_MAX_PARAMS) {
			csi.count++;
			skipping = false;
		} else if (byte > '9') {
			skipping = true;
		} else if (!skipping && *param < MAX_PARAM) {
			*param = *param * 10 + (byte - '0');
		}
	}
	return csi;
}
