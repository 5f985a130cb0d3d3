/* A growable byte buffer. All zero is empty; once filled, `data` is always NUL-terminated. */
#pragma once

#include "base/mem.h"

struct buf {
	char *data;
	size_t len;
	size_t cap;
};

#define auto_buf AUTO(buf)

/* Make room for `len` more bytes at once, which saves copying as it grows. */
void buf_reserve(struct buf *buf, size_t len);
void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_add_str(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
/* `text` with its terminator: one record of a NUL-separated list. */
void buf_add_record(struct buf *buf, const char *text);
void buf_format(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* The content as a string that the buffer still owns. */
char *buf_str(struct buf *buf) __attribute__((returns_nonnull));
/* The content as a string that the caller owns. The buffer is left empty. */
char *buf_steal(struct buf *buf) __attribute__((returns_nonnull));
/* Step through a NUL-separated list; *offset starts at 0. Returns NULL at the end. */
char *buf_next_record(const struct buf *buf, size_t *offset);

void buf_truncate(struct buf *buf, size_t len);
void buf_drop_front(struct buf *buf, size_t len);
void buf_free(struct buf *buf);
