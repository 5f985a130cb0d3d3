/* Finds the command, runs it, and turns its outcome into one message and an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "base/strv.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/help.h"
#include "cmd/output.h"

/* What stands before the command's own arguments. */
struct invocation {
	struct strv folders; /* of -C, each relative to the one before */
	const struct command *command;
	const char *const *words;
	bool wants_version;
};

static void invocation_free(struct invocation *call)
{
	strv_free(&call->folders);
}

/*
 * Otherwise the next file that we open, such as the database, would receive what we print.
 * Read-only, so that writing to a closed stream still fails.
 */
static int occupy_standard_streams(struct error *err)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
			return err_sys(err, "cannot open /dev/null");
	return 0;
}

static int parse_invocation(const char *const *words, struct invocation *call, struct error *err)
{
	for (; str_eq(*words, "-C"); words += 2) {
		if (!words[1])
			return err_usage(err, "-C needs a folder");
		strv_add(&call->folders, words[1]);
	}
	call->words = *words ? words + 1 : words;
	call->wants_version = str_eq(*words, "--version");
	if (!*words || call->wants_version || str_in(*words, ARGV("--help", "-h"))) {
		call->command = &cmd_help;
		return 0;
	}
	if (**words == '-')
		return commands_unknown_option(*words, err);
	return commands_find(*words, &call->command, err);
}

static int invoke(const struct invocation *call, struct error *err)
{
	AUTO(args) args = { 0 };

	if (call->wants_version) {
		puts("sessions " SESSIONS_VERSION);
		return STATUS_OK;
	}
	if (args_parse(call->command, call->words, &args, err) < 0)
		return -1;
	if (args.wants_help) {
		help_command(call->command);
		return STATUS_OK;
	}
	for (size_t i = 0; i < call->folders.len; i++)
		if (chdir(call->folders.items[i]) < 0)
			return err_sys(err, "cannot change to '%s'", call->folders.items[i]);
	return call->command->run(&args, err);
}

static int fail(const struct command *command, const struct error *err)
{
	output_error(err);
	if (err->kind == ERROR_USAGE)
		return STATUS_USAGE;
	if (command && command->passes_status)
		return STATUS_NOT_STARTED;
	return err->kind == ERROR_REFUSED ? STATUS_REFUSED : STATUS_FAILURE;
}

int main(int argc, char **argv)
{
	AUTO(invocation) call = { 0 };
	auto_error err = { 0 };

	/* A reader that goes away must not end us halfway through a removal. */
	signal(SIGPIPE, SIG_IGN);
	if (occupy_standard_streams(&err) < 0 ||
	    parse_invocation((const char *const *)argv + (argc > 0), &call, &err) < 0)
		return fail(NULL, &err);
	int status = invoke(&call, &err);
	if (status < 0)
		return fail(call.command, &err);
	if (output_finish(&err) == 0)
		return status;
	/* After `sessions list | head -1` there is nothing to explain. */
	if (err.errnum != EPIPE)
		output_error(&err);
	return status ? status : STATUS_FAILURE;
}
