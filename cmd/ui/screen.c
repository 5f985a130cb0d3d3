#include "cmd/ui/screen.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/ui/output.h"

/* The alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

enum {
	SEQUENCE_WAIT_MS = 100, /* an Escape that nothing follows this soon is the key itself */
	LONGEST_SEQUENCE = 16,
};

static void put(const char *text)
{
	fs_write_fd(STDERR_FILENO, text, strlen(text));
}

static void measure(struct screen *screen)
{
	output_terminal_size(STDERR_FILENO, &screen->width, &screen->height);
}

int screen_open(struct screen *screen, struct error *err)
{
	static const int watched[] = { SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_LEN(watched); i++)
		sigaddset(&mask, watched[i]);
	if (tcgetattr(STDIN_FILENO, &screen->saved) < 0)
		return err_sys(err, "cannot use the terminal");
	screen->signals = signalfd(-1, &mask, SFD_CLOEXEC);
	if (screen->signals < 0)
		return err_sys(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &mask, &screen->saved_mask);
	screen->open = true;
	struct termios raw = screen->saved;
	cfmakeraw(&raw);
	/* What was typed ahead is dropped: a stray Enter must not accept an unseen list. */
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &raw) < 0)
		return err_sys(err, "cannot use the terminal");
	put(ENTER);
	measure(screen);
	return 0;
}

void screen_free(struct screen *screen)
{
	if (!screen->open)
		return;
	screen->open = false;
	put(LEAVE);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &screen->saved);
	fd_close(&screen->signals);
	sigprocmask(SIG_SETMASK, &screen->saved_mask, NULL);
}

void screen_draw(const struct screen *screen, const struct strv *lines)
{
	auto_buf frame = { 0 };

	for (size_t i = 0; i < screen->height; i++)
		buf_format(&frame, "\033[%zuH\033[K%s", i + 1,
			   i < lines->len ? lines->items[i] : "");
	put(buf_str(&frame));
}

static int read_byte(int timeout_ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	unsigned char byte = 0;

	return poll(&input, 1, timeout_ms) > 0 && read(STDIN_FILENO, &byte, 1) == 1 ? byte : -1;
}

static int read_sequence(void)
{
	static const struct {
		const char *text;
		enum screen_key key;
	} known[] = {
		{ "A", KEY_UP },         { "B", KEY_DOWN }, { "5~", KEY_PAGE_UP },
		{ "6~", KEY_PAGE_DOWN }, { "H", KEY_HOME }, { "1~", KEY_HOME },
		{ "F", KEY_END },        { "4~", KEY_END },
	};
	char text[LONGEST_SEQUENCE + 1] = "";
	int byte = read_byte(SEQUENCE_WAIT_MS);

	if (byte != '[' && byte != 'O')
		return byte < 0 ? KEY_ESCAPE : KEY_NONE;
	for (size_t i = 0; i < LONGEST_SEQUENCE && (byte = read_byte(SEQUENCE_WAIT_MS)) >= 0; i++) {
		text[i] = (char)byte;
		if (byte >= '@')
			break;
	}
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (str_eq(text, known[i].text))
			return (int)known[i].key;
	return KEY_NONE;
}

static int take_signal(struct screen *screen)
{
	struct signalfd_siginfo info = { 0 };

	if (read(screen->signals, &info, sizeof(info)) != sizeof(info))
		return KEY_INTERRUPT;
	if (info.ssi_signo == SIGWINCH) {
		measure(screen);
		return KEY_NONE;
	}
	/* It is blocked, so it takes effect once the terminal has been put back. */
	raise((int)info.ssi_signo);
	return KEY_INTERRUPT;
}

int screen_read_key(struct screen *screen)
{
	struct pollfd sources[] = { { .fd = screen->signals, .events = POLLIN },
				    { .fd = STDIN_FILENO, .events = POLLIN } };

	if (poll(sources, ARRAY_LEN(sources), -1) < 0)
		return errno == EINTR ? KEY_NONE : KEY_INTERRUPT;
	if (sources[0].revents)
		return take_signal(screen);
	int byte = read_byte(0);
	if (byte < 0)
		return KEY_INTERRUPT;
	return byte == KEY_ESCAPE ? read_sequence() : byte;
}
