#include "cmd/ui/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/ui/output.h"

#define ERASE_LINE "\r\033[K"

static bool showing;

void progress_show(const char *doing, const char *name, size_t done, size_t total)
{
	size_t width = 0;

	if (str_eq(getenv("TERM"), "dumb") ||
	    !output_terminal_size(STDERR_FILENO, &width, &(size_t){ 0 }))
		return;
	/* An uncounted step may run git, whose question for a password then follows the dots. */
	auto_free char *text = total ? str_format("[%zu/%zu] %s %s", done + 1, total, doing, name)
				     : str_format("%s %s... ", doing, name);
	auto_free char *printable = text_printable(text);
	/* A line that wrapped could not be erased. */
	auto_free char *line = text_truncate(printable, width - 1);

	fprintf(stderr, ERASE_LINE "%s", line);
	showing = true;
}

void progress_clear(void)
{
	if (showing)
		fputs(ERASE_LINE, stderr);
	showing = false;
}
