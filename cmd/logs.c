#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/readable.h"

enum {
	CHUNK_BYTES = 64 * 1024,
	FOLLOW_MS = 100,
	QUIET_LOOKS = 3, /* after which what is on the screen counts as written */
};

/* `main` reports a write that failed. */
static bool print(const char *bytes, size_t len)
{
	return !len || (fwrite(bytes, 1, len, stdout) == len && fflush(stdout) == 0);
}

/* All that is there now, through `plain` if that is given. Returns whether there was any, or -1. */
static int print_new(struct log_reader *reader, struct readable *plain, struct error *err)
{
	char chunk[CHUNK_BYTES];

	for (int any = 0;; any = 1) {
		ssize_t got = log_read(reader, chunk, sizeof(chunk), err);
		auto_buf text = { 0 };

		if (got <= 0)
			return got ? -1 : any;
		if (plain && readable_add(plain, &reader->mark, chunk, (size_t)got, &text, err) < 0)
			return -1;
		if (!(plain ? print(text.data, text.len) : print(chunk, (size_t)got)))
			return 0;
	}
}

static int print_log(const struct store *store, const struct session *session, bool follow,
		     struct readable *plain, struct error *err)
{
	AUTO(log_reader) reader = LOG_READER_CLOSED;

	if (log_reader_open(&reader, session, err) < 0)
		return -1;
	for (int quiet = 0;; clock_sleep_ms(FOLLOW_MS)) {
		/* Asked before reading, so that the last output is not missed. */
		bool goes_on = follow && (lock_is_held(store, LOCK_SETUP, session->row.id) ||
					  lock_is_held(store, LOCK_RUN, session->row.id));
		int any = print_new(&reader, plain, err);
		auto_buf rest = { 0 };

		quiet = any ? 0 : quiet + 1;
		if (any < 0 || (plain && (!goes_on || quiet == QUIET_LOOKS) &&
				readable_flush(plain, !goes_on, &rest, err) < 0))
			return -1;
		if (!print(rest.data, rest.len) || !goes_on || ferror(stdout))
			return 0;
	}
}

static int logs_run(const struct args *args, struct error *err)
{
	bool is_plain = args_has(args, "plain") || (output_is_screen() && !args_has(args, "raw"));
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(readable) plain = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	return print_log(&context.store, &session, args_has(args, "follow"),
			 is_plain ? &plain : NULL, err);
}

const struct command cmd_logs = {
	.name = "logs",
	.summary = "Print what a session's runs have printed",
	.description =
		"The last 4 to 8 MiB are kept, also after the session is removed. On a "
		"terminal, it is turned into plain lines of text; a pipe or a file gets the exact "
		"bytes.",
	.examples = ARGV("sessions logs -f fix-login", "sessions logs --plain fix-login | less"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(
		{ .name = "follow", .letter = 'f', .help = "Keep printing until the run ends" },
		{ .name = "raw", .help = "Pass control sequences on, even to a terminal" },
		{ .name = "plain",
		  .excludes = ARGV("raw"),
		  .help = "Leave control sequences out, even in a pipe" }),
	.run = logs_run,
};
