#include "base/json_encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/str.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* NULL for UTF-8. JSON starts with an ASCII character, so UTF-16 shows even without a mark. */
static const char *wide_encoding(const char *bytes, size_t len)
{
	if (len < 2)
		return NULL;
	if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1]))
		return "UTF-16LE";
	if (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]))
		return "UTF-16BE";
	return NULL;
}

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

int json_encoding_to_utf8(const char *bytes, size_t len, struct buf *out, struct error *err)
{
	const char *encoding = wide_encoding(bytes, len);

	if (encoding && convert(encoding, bytes, len, out, err) < 0)
		return -1;
	if (!encoding && len)
		buf_add(out, bytes, len);
	while (str_starts(buf_str(out), UTF8_MARK))
		buf_drop_front(out, strlen(UTF8_MARK));
	return 0;
}
