#include "cmd/ui/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/str.h"
#include "base/text.h"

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

enum {
	USUAL_WIDTH = 80,
	USUAL_HEIGHT = 24,
};

static bool has_far_person, has_far_screen;

static bool wants_colour(int fd)
{
	return !str_or(getenv("NO_COLOR"), NULL) && !str_eq(getenv("TERM"), "dumb") && isatty(fd);
}

static const char *style_for(int fd, enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
		[STYLE_CYAN] = "\033[36m",
	};

	return wants_colour(fd) ? sequences[style] : "";
}

const char *output_style(enum style style)
{
	return style_for(STDOUT_FILENO, style);
}

bool output_terminal_size(int fd, size_t *width, size_t *height)
{
	struct winsize size = { 0 };
	bool is_terminal = ioctl(fd, TIOCGWINSZ, &size) == 0;

	*width = size.ws_col ? size.ws_col : USUAL_WIDTH;
	*height = size.ws_row ? size.ws_row : USUAL_HEIGHT;
	return is_terminal;
}

size_t output_width(void)
{
	size_t width = 0;

	return output_terminal_size(STDOUT_FILENO, &width, &(size_t){ 0 }) ? width : 0;
}

PRINTF_LIKE(1, 0) static char *format_printable(const char *format, va_list args)
{
	auto_free char *text = str_vformat(format, args);

	return text_printable_lines(text);
}

/* Results are flushed first, so that one pipe or file gets both streams in order. */
static void say(enum style style, const char *label, const char *text, const char *end)
{
	progress_clear();
	fflush(stdout);
	if (label)
		fprintf(stderr, "%s%s%s %s%s", style_for(STDERR_FILENO, style), label,
			style_for(STDERR_FILENO, STYLE_PLAIN), text, end);
	else
		fprintf(stderr, "%s%s", text, end);
}

void output_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	auto_free char *text = format_printable(format, args);
	va_end(args);
	progress_clear();
	puts(text);
}

void output_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	auto_free char *text = format_printable(format, args);
	va_end(args);
	say(STYLE_PLAIN, NULL, text, "\n");
}

void output_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	auto_free char *text = format_printable(format, args);
	va_end(args);
	say(STYLE_YELLOW, "sessions: warning:", text, "\n");
}

void output_prose(size_t indent, const char *format, ...)
{
	size_t width = output_width();
	auto_strv lines = { 0 };
	va_list args;

	va_start(args, format);
	auto_free char *text = format_printable(format, args);
	va_end(args);
	text_wrap(text, width > indent ? width - indent : SIZE_MAX, &lines);
	VEC_EACH(line, &lines)
		output_line("%*s%s", (int)indent, "", *line);
}

void output_hint(const char *lead, const char *format, ...)
{
	size_t width = 0;
	va_list args;

	va_start(args, format);
	auto_free char *command = format_printable(format, args);
	va_end(args);
	bool overflows = output_terminal_size(STDERR_FILENO, &width, &(size_t){ 0 }) &&
			 text_width(lead) + 1 + text_width(command) > width;
	output_note("%s%s%s", lead, overflows ? "\n    " : " ", command);
}

void output_error(const struct error *err)
{
	auto_free char *text = text_printable_lines(str_or(err->message, "failed"));

	say(STYLE_RED, "sessions:", text, "\n");
}

void output_json(const cJSON *value)
{
	auto_free char *text = json_print(value);

	progress_clear();
	puts(text);
}

void output_json_results(const cJSON *results, size_t asked)
{
	if (asked > 1 || results->child)
		output_json(asked > 1 ? results : results->child);
}

void output_assume(bool person, bool screen)
{
	has_far_person = person;
	has_far_screen = screen;
}

bool output_is_screen(void)
{
	return has_far_screen || isatty(STDOUT_FILENO);
}

bool output_can_ask(void)
{
	return has_far_person || (isatty(STDIN_FILENO) && isatty(STDERR_FILENO));
}

bool output_confirm(const char *format, ...)
{
	auto_free char *line = NULL;
	size_t size = 0;
	va_list args;

	if (!output_can_ask())
		return false;
	va_start(args, format);
	auto_free char *question = format_printable(format, args);
	va_end(args);
	say(STYLE_PLAIN, NULL, question, " [y/N] ");
	if (getline(&line, &size, stdin) < 0) {
		fputc('\n', stderr);
		return false;
	}
	const char *answer = str_trim(line);
	return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
}

int output_finish(struct error *err)
{
	if (fflush(stdout) != 0)
		return err_sys(err, "cannot write to standard output");
	return ferror(stdout) ? err_set(err, "cannot write to standard output") : 0;
}

void output_path(const char *path)
{
	progress_clear();
	if (output_is_screen())
		output_line("%s", path);
	else
		puts(path);
}
