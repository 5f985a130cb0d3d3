#include "sessions/terminal/screen.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/str.h"
#include "base/text.h"
#include "base/wire.h"
#include "sessions/terminal/escape.h"

enum {
	BATCH_BYTES = 32 * 1024,
	PATIENCE_SECONDS = 5,
};

static void stop(struct screen *screen)
{
	if (!screen->is_started)
		return;
	screen->is_started = false;
	fd_close(&screen->socket);
	proc_finish(&screen->child, true, &(int){ 0 }, NULL);
}

static int send_size(const struct screen *screen, struct error *err)
{
	auto_strv fields = { 0 };

	strv_format(&fields, "%u", screen->size.ws_row);
	strv_format(&fields, "%u", screen->size.ws_col);
	return wire_send(screen->socket, EMULATOR_RESIZE, strv_argv(&fields), NULL, 0, err);
}

static int start(struct screen *screen, struct error *err)
{
	const struct proc_spec spec = { .argv = ARGV("/proc/self/exe", EMULATOR_COMMAND),
					.env = ARGV(NULL),
					.cwd = "/" };
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	auto_close int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int ends[2];

	if (null < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot start the terminal emulator");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	if (proc_start(&spec, (const int[]){ theirs, null, null }, &screen->child, err) < 0)
		return -1;
	screen->socket = fd_steal(&ours);
	screen->is_started = true;
	setsockopt(screen->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (send_size(screen, err) < 0)
		return -1;
	return screen->transcribes
		       ? wire_send(screen->socket, EMULATOR_TRANSCRIBE, NULL, NULL, 0, err)
		       : 0;
}

static int catch_up(struct screen *screen, struct error *err)
{
	auto_free char *bytes = buf_steal(&screen->pending);

	if (!screen->is_started && start(screen, err) < 0)
		return -1;
	return *bytes ? wire_send(screen->socket, EMULATOR_FEED, ARGV(bytes), NULL, 0, err) : 0;
}

void screen_feed(struct screen *screen, const char *bytes, size_t len)
{
	for (size_t at = 0, part = 0; at < len; at += part + 1) {
		part = strnlen(bytes + at, len - at);
		buf_add(&screen->pending, bytes + at, part);
	}
	if (screen->pending.len >= BATCH_BYTES && catch_up(screen, NULL) < 0)
		stop(screen);
}

void screen_resize(struct screen *screen, struct winsize size)
{
	if (size.ws_row == screen->size.ws_row && size.ws_col == screen->size.ws_col)
		return;
	if (screen->pending.len && catch_up(screen, NULL) < 0)
		stop(screen);
	screen->size = size;
	if (screen->is_started && send_size(screen, NULL) < 0)
		stop(screen);
}

int screen_ask(struct screen *screen, enum emulator_message question, struct strv *lines,
	       struct error *err)
{
	const struct wire_limits limits = { WIRE_MAX_BYTES, PATIENCE_SECONDS * 1000 };
	AUTO(wire_message) reply = { 0 };

	if (!screen->is_started && !screen->pending.len)
		return 0;
	/* One that could not start has left its reason to be read. */
	if (catch_up(screen, err) == 0)
		wire_send(screen->socket, question, NULL, NULL, 0, NULL);
	if (!screen->is_started)
		return -1;
	if (wire_receive_within(screen->socket, limits, &reply, NULL) < 0 ||
	    reply.type != question) {
		stop(screen);
		return err_set(err, "the terminal emulator failed: %s",
			       str_or(*strv_argv(&reply.fields), "it did not answer"));
	}
	size_t count = reply.fields.len;
	while (question == EMULATOR_SHOW && count && !*reply.fields.items[count - 1])
		count--;
	for (size_t i = 0; i < count; i++)
		strv_add(lines, reply.fields.items[i]);
	return 0;
}

void screen_free(struct screen *screen)
{
	stop(screen);
	buf_free(&screen->pending);
}

char *screen_plain_line(const char *line)
{
	struct escape scanner = { 0 };
	auto_buf text = { 0 };

	for (; *line; line++)
		if (escape_step(&scanner, *line) == ESCAPE_TEXT)
			buf_add_char(&text, *line);
	return text_printable(buf_str(&text));
}
