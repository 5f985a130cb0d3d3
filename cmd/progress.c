#include "cmd/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/str.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
	FALLBACK_WIDTH = 80
};

static bool showing;

void progress_show(const char *doing, const char *name, size_t done, size_t total)
{
	struct winsize size = { 0 };

	if (str_eq(getenv("TERM"), "dumb") || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0)
		return;
	auto_free char *text = total ? str_format("[%zu/%zu] %s %s", done + 1, total, doing, name)
				     : str_format("%s %s", doing, name);
	auto_free char *printable = text_printable(text);
	/* A line that wrapped could not be erased. */
	auto_free char *line =
		text_truncate(printable, size.ws_col > 1 ? size.ws_col - 1U : FALLBACK_WIDTH);

	fprintf(stderr, ERASE_LINE "%s", line);
	showing = true;
}

void progress_clear(void)
{
	if (showing)
		fputs(ERASE_LINE, stderr);
	showing = false;
}
