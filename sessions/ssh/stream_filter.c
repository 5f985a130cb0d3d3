#include "sessions/ssh/stream_filter.h"

#include <string.h>

void sieve_feed(struct sieve *sieve, const void *bytes, size_t len, struct buf *out)
{
	size_t length = strlen(sieve->unwanted);
	struct buf *held = &sieve->held;

	buf_add(held, bytes, len);
	for (const char *at; (at = memmem(buf_str(held), held->len, sieve->unwanted, length));) {
		size_t before = (size_t)(at - held->data);

		buf_add(out, held->data, before);
		buf_drop_front(held, before + length);
		sieve->found = true;
	}
	size_t doubtful = held->len < length ? held->len : length;
	while (memcmp(held->data + held->len - doubtful, sieve->unwanted, doubtful) != 0)
		doubtful--;
	buf_add(out, held->data, held->len - doubtful);
	buf_drop_front(held, held->len - doubtful);
}

void sieve_free(struct sieve *sieve)
{
	buf_free(&sieve->held);
}
