#include "sessions/terminal/strip_escapes.h"

#include <string.h>

#include "base/text.h"

static void take_text(struct plain *plain, char byte)
{
	if (byte == '\r')
		plain->has_moved = true;
	if ((unsigned char)byte < ' ' && byte != '\n' && byte != '\t')
		return;
	if (plain->has_moved && plain->is_in_line && byte != '\n')
		buf_add_char(&plain->text, '\n');
	buf_add_char(&plain->text, byte);
	plain->is_in_line = byte != '\n';
	plain->has_moved = false;
}

static void take_csi(struct plain *plain)
{
	char final = escape_csi(&plain->scanner).final;

	if (strchr("ABEFHdf", final))
		plain->has_moved = true;
	else if (strchr("CG", final) && plain->is_in_line && !plain->has_moved)
		take_text(plain, ' ');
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

static void emit(struct plain *plain, size_t len, struct buf *out)
{
	auto_buf part = { 0 };

	if (!len)
		return;
	buf_add(&part, plain->text.data, len);
	auto_free char *printable = text_printable_lines(part.data);
	buf_add_str(out, printable);
	buf_drop_front(&plain->text, len);
}

void plain_add(struct plain *plain, const char *bytes, size_t len, struct buf *out)
{
	for (size_t i = 0; i < len; i++) {
		enum escape_token token = escape_step(&plain->scanner, bytes[i]);

		if (token == ESCAPE_TEXT)
			take_text(plain, bytes[i]);
		else if (token == ESCAPE_CSI)
			take_csi(plain);
	}
	emit(plain, whole_characters(&plain->text), out);
}

void plain_finish(struct plain *plain, struct buf *out)
{
	if (plain->is_in_line)
		take_text(plain, '\n');
	emit(plain, plain->text.len, out);
}

void plain_free(struct plain *plain)
{
	buf_free(&plain->text);
}
