#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/escape.h"
#include "sessions/terminal/log.h"

enum {
	CHUNK_BYTES = 64 * 1024,
	FOLLOW_MS = 100,
};

/* `main` reports a write that failed. */
static bool print(const char *bytes, size_t len)
{
	return !len || (fwrite(bytes, 1, len, stdout) == len && fflush(stdout) == 0);
}

/* All that is there now, through `plain` if that is given. */
static int print_new(struct log_reader *reader, struct strip_escapes *plain, struct error *err)
{
	char chunk[CHUNK_BYTES];

	for (;;) {
		ssize_t got = log_read(reader, chunk, sizeof(chunk), err);
		auto_buf text = { 0 };

		if (got <= 0)
			return (int)got;
		if (plain)
			strip_escapes_add(plain, chunk, (size_t)got, &text);
		if (!(plain ? print(text.data, text.len) : print(chunk, (size_t)got)))
			return 0;
	}
}

static int print_log(const struct store *store, const struct session *session, bool follow,
		     struct strip_escapes *plain, struct error *err)
{
	AUTO(log_reader) reader = { -1, -1, -1 };

	if (log_reader_open(&reader, session, err) < 0)
		return -1;
	for (;;) {
		/* Asked before reading, so that the last output is not missed. */
		bool goes_on = follow && lock_is_held(store, LOCK_RUN, session->row.id);

		if (print_new(&reader, plain, err) < 0)
			return -1;
		if (!goes_on || ferror(stdout))
			return 0;
		clock_sleep_ms(FOLLOW_MS);
	}
}

static int logs_run(const struct args *args, struct error *err)
{
	bool is_plain = args_has(args, "plain") || (output_is_screen() && !args_has(args, "raw"));
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(strip_escapes) plain = { 0 };
	auto_buf last = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    print_log(&context.store, &session, args_has(args, "follow"), is_plain ? &plain : NULL,
		      err) < 0)
		return -1;
	strip_escapes_finish(&plain, &last);
	print(last.data, last.len);
	return STATUS_OK;
}

const struct command cmd_logs = {
	.name = "logs",
	.summary = "Print what a session's runs have printed",
	.description = "The last 4 to 8 MiB are kept, also after the session is removed. On a "
		       "terminal, control sequences are left out; a pipe or a file gets the exact "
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
