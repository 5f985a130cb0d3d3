/* The encodings in which editors save JSON. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Fill an empty `out` from UTF-8 or UTF-16 of either byte order, without a byte-order mark. */
int json_encoding_to_utf8(const char *bytes, size_t len, struct buf *out, struct error *err);
