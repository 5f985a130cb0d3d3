/* Allocation that never returns NULL, scope-bound ownership, and growable arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* A local of `struct type` that is passed to type_free() when its scope ends. */
#define AUTO(type) __attribute__((cleanup(type##_free))) struct type
#define auto_free __attribute__((cleanup(mem_free_at)))
#define auto_close __attribute__((cleanup(fd_close)))

/* Move a pointer out of its owner. */
#define STEAL(pointer)                                                                             \
	({                                                                                         \
		__typeof__(pointer) stolen_ = (pointer);                                           \
		(pointer) = NULL;                                                                  \
		stolen_;                                                                           \
	})

/* The structure of `type` whose `member` is at `pointer`. */
#define CONTAINER_OF(pointer, type, member)                                                        \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/*
 * A vector is any struct with `items`, `len` and `cap`; all zero is empty.
 * VEC_PUSH appends a zeroed element and returns its address. VEC_FREE frees no element.
 */
#define VEC_PUSH(vec)                                                                              \
	((vec)->items = mem_grow((vec)->items, (vec)->len, &(vec)->cap, sizeof(*(vec)->items)),    \
	 &(vec)->items[(vec)->len++])
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->len = (vec)->cap = 0)
#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->len; (item)++)

/* These abort when memory runs out: every interrupted step is recovered by the next command. */
void *mem_alloc(size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *mem_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_grow(void *items, size_t len, size_t *cap, size_t size) __attribute__((returns_nonnull));

void mem_free_at(void *pointer_to_pointer);

/* Close *fd if it is open and set it to -1. Keeps errno. */
void fd_close(int *fd);
/* Move a descriptor out of its owner. */
int fd_steal(int *fd);
