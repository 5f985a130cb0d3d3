#include "sessions/terminal/escape.h"

#include <string.h>

#include "base/text.h"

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

static void take_text(struct strip_escapes *stripper, char byte)
{
	if (byte == '\r')
		stripper->has_moved = true;
	if ((unsigned char)byte < ' ' && byte != '\n' && byte != '\t')
		return;
	if (stripper->has_moved && stripper->is_in_line && byte != '\n')
		buf_add_char(&stripper->text, '\n');
	buf_add_char(&stripper->text, byte);
	stripper->is_in_line = byte != '\n';
	stripper->has_moved = false;
}

static void take_csi(struct strip_escapes *stripper)
{
	char final = escape_csi(&stripper->scanner).final;

	if (strchr("ABEFHdf", final))
		stripper->has_moved = true;
	else if (strchr("CG", final) && stripper->is_in_line && !stripper->has_moved)
		take_text(stripper, ' ');
}

size_t escape_whole_characters(const struct buf *text)
{
	for (size_t back = 1; back <= 3 && back <= text->len; back++) {
		unsigned char byte = (unsigned char)text->data[text->len - back];
		size_t needed = 1U + (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);

		if ((byte & 0xc0) != 0x80)
			return needed > back ? text->len - back : text->len;
	}
	return text->len;
}

static void emit(struct strip_escapes *stripper, size_t len, struct buf *out)
{
	auto_buf part = { 0 };

	if (!len)
		return;
	buf_add(&part, stripper->text.data, len);
	auto_free char *printable = text_printable_lines(part.data);
	buf_add_str(out, printable);
	buf_drop_front(&stripper->text, len);
}

void strip_escapes_add(struct strip_escapes *stripper, const char *bytes, size_t len,
		       struct buf *out)
{
	for (size_t i = 0; i < len; i++) {
		enum escape_token token = escape_step(&stripper->scanner, bytes[i]);

		if (token == ESCAPE_TEXT)
			take_text(stripper, bytes[i]);
		else if (token == ESCAPE_CSI)
			take_csi(stripper);
	}
	emit(stripper, escape_whole_characters(&stripper->text), out);
}

void strip_escapes_finish(struct strip_escapes *stripper, struct buf *out)
{
	if (stripper->is_in_line)
		take_text(stripper, '\n');
	emit(stripper, stripper->text.len, out);
}

void strip_escapes_free(struct strip_escapes *stripper)
{
	buf_free(&stripper->text);
}
