#include "base/mem.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *block)
{
	if (!block) {
		fputs("sessions: out of memory\n", stderr);
		abort();
	}
	return block;
}

void *mem_alloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

void *mem_resize(void *block, size_t count, size_t size)
{
	return checked(reallocarray(block, count ? count : 1, size));
}

void *mem_grow(void *items, size_t len, size_t *cap, size_t size)
{
	if (len == *cap) {
		*cap = *cap ? *cap * 2 : 8;
		items = mem_resize(items, *cap, size);
	}
	memset((char *)items + len * size, 0, size);
	return items;
}

void mem_free_at(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int fd_steal(int *fd)
{
	int stolen = *fd;

	*fd = -1;
	return stolen;
}
