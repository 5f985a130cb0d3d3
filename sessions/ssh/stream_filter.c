#include "sessions/ssh/stream_filter.h"

#include <string.h>

void stream_filter_feed(struct stream_filter *filter, const void *bytes, size_t len,
			struct buf *out)
{
	size_t length = strlen(filter->unwanted);
	struct buf *held = &filter->held;

	buf_add(held, bytes, len);
	for (const char *at; (at = memmem(buf_str(held), held->len, filter->unwanted, length));) {
		size_t before = (size_t)(at - held->data);

		buf_add(out, held->data, before);
		buf_drop_front(held, before + length);
		filter->found = true;
	}
	size_t doubtful = held->len < length ? held->len : length;
	while (memcmp(held->data + held->len - doubtful, filter->unwanted, doubtful) != 0)
		doubtful--;
	buf_add(out, held->data, held->len - doubtful);
	buf_drop_front(held, held->len - doubtful);
}

void stream_filter_free(struct stream_filter *filter)
{
	buf_free(&filter->held);
}
