/* The encodings in which editors save text. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* Fill an empty `out` from UTF-8, or UTF-16 with a byte-order mark. The mark is left out. */
int encoding_to_utf8(const char *bytes, size_t len, struct buf *out, struct error *err);
