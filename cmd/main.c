/* Finds the command, runs it, and turns its outcome into one message and an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "base/strv.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/help.h"
#include "cmd/ssh/forward.h"
#include "cmd/ui/output.h"
#include "sessions/ssh/remote_end.h"
#include "sessions/store/disk.h"
#include "sessions/supervisor/supervisor.h"

struct invocation {
	struct remote_end remote; /* if another machine's --host started us */
	struct target_hosts where;
	const char *const *words; /* from the command's name on */
	const struct command *command;
};

static void invocation_free(struct invocation *call)
{
	remote_end_free(&call->remote);
	target_hosts_free(&call->where);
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

static int take_from_afar(struct invocation *call, struct error *err)
{
	if (!str_eq(*call->words, REMOTE_END_COMMAND))
		return 0;
	if (remote_end_parse(call->words + 1, &call->remote, err) < 0)
		return -1;
	call->words = call->remote.words;
	output_assume(call->remote.person, call->remote.screen);
	return remote_end_attach(&call->remote, err);
}

static int take_targets(struct invocation *call, struct error *err)
{
	for (; *call->words; call->words++) {
		const char *host = str_after(*call->words, "--host=");

		if (str_eq(*call->words, "-C")) {
			if (!*++call->words)
				return err_usage(err, "-C needs a folder");
			strv_add(&call->where.folders, *call->words);
			continue;
		}
		if (str_eq(*call->words, "--host"))
			host = str_or(*++call->words, "");
		if (!host)
			break;
		if (target_hosts_add_host(&call->where, host, err) < 0)
			return -1;
	}
	return 0;
}

static int find_command(struct invocation *call, struct error *err)
{
	const char *name = *call->words;

	call->command = &cmd_help;
	if (!name || str_in(name, ARGV("--help", "-h")))
		return 0;
	if (*name == '-')
		return commands_unknown_option(name, err);
	return commands_find(name, &call->command, err);
}

static int enter_folders(const struct invocation *call, struct error *err)
{
	VEC_EACH(folder, &call->where.folders) {
		if (chdir(*folder) == 0)
			continue;
		error_set_errno(err, "cannot change to '%s'", *folder);
		if (call->remote.words)
			error_append(err, "With --host, leave out '~/': a relative path starts at "
					  "the home there.");
		return -1;
	}
	return 0;
}

static int run_here(struct invocation *call, struct error *err)
{
	AUTO(args) args = { 0 };

	if (str_eq(*call->words, "--version")) {
		puts("sessions " SESSIONS_VERSION);
		return STATUS_OK;
	}
	if (find_command(call, err) < 0 ||
	    args_parse(call->command, call->words + (*call->words != NULL), &args, err) < 0)
		return -1;
	if (args.wants_help) {
		help_command(call->command);
		return STATUS_OK;
	}
	if (enter_folders(call, err) < 0 ||
	    (args.lacks_name && context_require_names(&args, &args.operands, err) < 0))
		return -1;
	return call->command->run(&args, err);
}

static int invoke(struct invocation *call, struct error *err)
{
	if (occupy_standard_streams(err) < 0 || take_from_afar(call, err) < 0 ||
	    take_targets(call, err) < 0)
		return -1;
	if (target_hosts_is_here(&call->where))
		return run_here(call, err);
	if (*call->words)
		commands_find(*call->words, &call->command, NULL);
	return forward_run(&call->where, call->command, call->words, err);
}

static int fail(const struct command *command, struct error *err)
{
	if (err->kind == ERROR_FAILURE)
		disk_explain(NULL, err);
	output_error(err);
	if (err->kind == ERROR_USAGE)
		return STATUS_USAGE;
	if (command && command->passes_status)
		return STATUS_NOT_STARTED;
	return err->kind == ERROR_REFUSED ? STATUS_REFUSED : STATUS_FAILURE;
}

int main(int argc, char **argv)
{
	AUTO(invocation) call = { .words = (const char *const *)argv + (argc > 0) };
	auto_error err = { 0 };

	keeper_run_if_asked((const char *const *)argv);
	/* A reader that goes away must not end us halfway through a removal. */
	signal(SIGPIPE, SIG_IGN);
	int status = invoke(&call, &err);
	progress_clear();
	if (status < 0)
		return fail(call.command, &err);
	if (output_finish(&err) == 0)
		return status;
	/* After `sessions list | head -1` there is nothing to explain. */
	if (err.errnum != EPIPE)
		output_error(&err);
	return status ? status : STATUS_FAILURE;
}
