#include "sessions/terminal/strip_escapes.h"

#include <string.h>

#include "base/text.h"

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

/* The length without a last character whose end has not arrived. */
static size_t whole_characters(const struct buf *text)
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
	emit(stripper, whole_characters(&stripper->text), out);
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
