/* What every libFuzzer target shares. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A promise that the parser makes about any input. */
#define REQUIRE(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);            \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

/* The input up to its first NUL. The caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return str_ndup(size ? (const char *)data : "", size);
}
