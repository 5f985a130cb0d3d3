#include "sessions/supervisor/last_screen.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/messages/status_socket.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/console.h"
#include "sessions/terminal/escape.h"
#include "sessions/terminal/log.h"

enum { TAIL_BYTES = 16 * 1024, TAIL_LINES = 50 };

static void add_log_tail(const struct session *session, struct strv *lines)
{
	AUTO(strip_escapes) stripper = { 0 };
	auto_strv all = { 0 };
	auto_buf tail = { 0 };
	auto_buf text = { 0 };

	log_tail(session, TAIL_BYTES, &tail);
	strip_escapes_add(&stripper, tail.data, tail.len, &text);
	strip_escapes_finish(&stripper, &text);
	for (char *at = buf_str(&text); (at = strchr(at, '\t'));)
		*at = ' ';
	for (char *rest = text.data, *line; (line = str_next(&rest, '\n'));)
		strv_add(&all, line);
	strv_add_all(lines, strv_argv(&all) + (all.len > TAIL_LINES ? all.len - TAIL_LINES : 0));
}

int session_screen(const struct store *store, const struct session *session, int patience_ms,
		   struct strv *lines, struct error *err)
{
	auto_free char *saved = path_join(session->space.dir, CONSOLE_LAST_SCREEN);

	if (lock_is_held(store, LOCK_RUN, session->row.id) &&
	    status_socket_screen(session->space.dir, patience_ms, lines, err) < 0 &&
	    lock_is_held(store, LOCK_RUN, session->row.id) && !fs_exists(AT_FDCWD, saved))
		return -1;
	if (!lines->len && fs_load_list(AT_FDCWD, saved, lines, err) < 0)
		return -1;
	if (!lines->len)
		add_log_tail(session, lines);
	return 0;
}
