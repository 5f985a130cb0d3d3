#include "base/trace.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/text.h"

enum { LINE_LIMIT = 4096 };

static bool has_log;

static const char *destination(void)
{
	const char *value = str_or(getenv("SESSIONS_TRACE"), "0");

	return str_in(value, ARGV("0", "false", "no", "off")) ? NULL : value;
}

/* In one write, so that the lines of several processes do not mix. */
static void write_line(int fd, const char *text)
{
	auto_free char *hidden = secret_redact_for_user(text);
	auto_free char *shown = text_printable(hidden);
	char when[sizeof("2000-01-01T00:00:00")];
	struct timespec now;
	struct stat st;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(when, sizeof(when), "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){ 0 }));
	auto_free char *line = str_format("%s.%03ldZ [%d] %.*s\n", when, now.tv_nsec / 1000000,
					  getpid(), LINE_LIMIT, shown);
	if (has_log && fd == STDERR_FILENO && fstat(fd, &st) == 0 &&
	    st.st_size > TRACE_LOG_LIMIT - 2 * LINE_LIMIT && ftruncate(fd, 0) == 0)
		str_take(&line, str_format("Earlier lines were dropped.\n%s", line));
	fs_write_fd(fd, line, strlen(line));
}

void trace(const char *format, ...)
{
	const char *to = destination();

	if (!to)
		return;
	auto_free char *text = STR_FORMAT_REST(format);
	auto_close int file =
		*to == '/' ? open(to, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
	static atomic_bool warned;
	if (file < 0 && !str_eq(to, "1") && !atomic_exchange(&warned, true))
		write_line(STDERR_FILENO,
			   *to == '/' ? "the file in SESSIONS_TRACE cannot be written"
				      : "SESSIONS_TRACE is neither 1 nor an absolute path");
	write_line(file < 0 ? STDERR_FILENO : file, text);
}

void trace_program(const char *const *argv, const char *what, ...)
{
	auto_buf line = { 0 };

	if (!destination())
		return;
	for (const char *const *word = argv; *word; word++) {
		bool secret = word > argv && *word[-1] == '-' && secret_is_name(word[-1]);
		auto_free char *quoted = text_shell_word(*word);

		/* Every git of ours starts with the same dozen settings. */
		if (str_eq(*argv, "git") && word > argv &&
		    (str_eq(*word, "-c") || str_eq(word[-1], "-c")))
			continue;
		buf_format(&line, " %s", secret ? "[hidden]" : quoted);
	}
	auto_free char *how = STR_FORMAT_REST(what);
	trace("program (%s):%s", how, buf_str(&line));
}

void trace_step_free(struct trace_step *step)
{
	trace("step %s: %lld ms", step->name, (long long)(clock_ms() - step->began));
}

void trace_use_log(void)
{
	has_log = true;
}

void trace_problem(const char *text)
{
	auto_free char *line = str_format(TRACE_PROBLEM "%s", text);

	if (has_log)
		write_line(STDERR_FILENO, line);
}
