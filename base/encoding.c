#include "base/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/str.h"

static int convert(const char *encoding, const char *bytes, size_t len, struct buf *out,
		   struct error *err)
{
	size_t room = 2 * len;
	auto_free char *text = mem_alloc(room);
	char *from = (char *)bytes; /* iconv only reads it */
	char *to = text;
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return err_sys(err, "line 1: cannot read %s, so save the file as UTF-8", encoding);
	size_t result = iconv(converter, &from, &len, &to, &room);
	iconv_close(converter);
	if (result == (size_t)-1)
		return err_set(err, "line 1: the text is not valid %s: save the file as UTF-8",
			       encoding);
	buf_add(out, text, (size_t)(to - text));
	return 0;
}

int encoding_to_utf8(const char *bytes, size_t len, struct buf *out, struct error *err)
{
	bool wide = len >= 2 &&
		    (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);

	if (wide && convert(*bytes == '\xff' ? "UTF-16LE" : "UTF-16BE", bytes, len, out, err) < 0)
		return -1;
	if (!wide && len)
		buf_add(out, bytes, len);
	if (memchr(buf_str(out), '\0', out->len < 4 ? out->len : 4))
		return err_set(
			err, "line 1: the text has NUL bytes, as UTF-32 does, or UTF-16 without a "
			     "byte-order mark: save the file as UTF-8");
	while (str_starts(buf_str(out), UTF8_MARK))
		buf_drop_front(out, strlen(UTF8_MARK));
	return 0;
}
