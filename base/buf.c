#include "base/buf.h"

#include <string.h>

#include "base/str.h"

void buf_reserve(struct buf *buf, size_t len)
{
	if (buf->data && buf->len + len < buf->cap)
		return;
	buf->cap = (buf->len + len) * 3 / 2 + 32;
	buf->data = mem_resize(buf->data, buf->cap, 1);
	buf->data[buf->len] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t len)
{
	buf_reserve(buf, len);
	if (len)
		memcpy(buf->data + buf->len, bytes, len);
	buf->len += len;
	buf->data[buf->len] = '\0';
}

void buf_add_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
	buf_add(buf, &c, 1);
}

void buf_add_record(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text) + 1);
}

void buf_format(struct buf *buf, const char *format, ...)
{
	auto_free char *text = STR_FORMAT_REST(format);
	buf_add_str(buf, text);
}

char *buf_str(struct buf *buf)
{
	buf_add(buf, "", 0);
	return buf->data;
}

char *buf_steal(struct buf *buf)
{
	char *text = buf_str(buf);

	*buf = (struct buf){ 0 };
	return text;
}

char *buf_next_record(const struct buf *buf, size_t *offset)
{
	if (*offset >= buf->len)
		return NULL;
	char *record = buf->data + *offset;
	*offset += strlen(record) + 1;
	return record;
}

void buf_truncate(struct buf *buf, size_t len)
{
	if (len >= buf->len)
		return;
	buf->len = len;
	buf->data[len] = '\0';
}

void buf_drop_front(struct buf *buf, size_t len)
{
	if (len >= buf->len) {
		buf_truncate(buf, 0);
		return;
	}
	buf->len -= len;
	memmove(buf->data, buf->data + len, buf->len + 1);
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
