#include "sessions/terminal/keys.h"

#include <string.h>

#include "sessions/terminal/escape.h"

enum {
	CTRL_BACKSLASH = 0x1c,
	OTHER_KEY = 27,
	MODIFIER_CTRL = 4,
	MODIFIER_LOCKS = 64 | 128,
};

static bool is_detach(const struct csi *csi)
{
	/* Both protocols add one to the modifiers' bits. */
	if (csi->prefix || ((csi->params[1] - 1) & ~MODIFIER_LOCKS) != MODIFIER_CTRL)
		return false;
	if (csi->final == 'u')
		return csi->params[0] == '\\';
	return csi->final == '~' && csi->params[0] == OTHER_KEY && csi->params[2] == '\\';
}

size_t keys_find_detach(const char *bytes, size_t len)
{
	struct escape scanner = { 0 };

	for (size_t i = 0; i < len; i++) {
		if (bytes[i] == CTRL_BACKSLASH)
			return i;
		if (escape_step(&scanner, bytes[i]) != ESCAPE_CSI)
			continue;
		struct csi csi = escape_csi(&scanner);
		if (is_detach(&csi))
			return i + 1 - scanner.len;
	}
	return len;
}

bool keys_are_typed(const char *bytes, size_t len)
{
	struct escape scanner = { 0 };

	for (size_t i = 0; i < len; i++) {
		enum escape_token token = escape_step(&scanner, bytes[i]);

		if (token == ESCAPE_TEXT || token == ESCAPE_SHORT)
			return true;
		if (token != ESCAPE_CSI)
			continue;
		struct csi csi = escape_csi(&scanner);
		if (!csi.prefix && !strchr("IORnty", csi.final))
			return true;
	}
	/* The Escape key. */
	return scanner.state == ESCAPE_IN_SHORT;
}
