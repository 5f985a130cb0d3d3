#include <unistd.h>

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/ui/output.h"
#include "sessions/gateway/requests/requester.h"

static void announce(const char *id)
{
	output_note("Waiting for the user, who answers outside the sandbox with one of:\n"
		    "  sessions approve %s\n"
		    "  sessions reject %s",
		    id, id);
}

static int request_run(const struct args *args, struct error *err)
{
	AUTO(request)
	request = { .reason = str_dup(args_text(args, "reason")),
		    .domain = str_dup(args_text(args, "domain")),
		    .outside = args_has(args, "outside") };
	int status = 0;

	args_list(args, "read", &request.read);
	args_list(args, "write", &request.write);
	strv_add_all(&request.command, strv_argv(&args->program));
	if (request.command.len) {
		request.folder = getcwd(NULL, 0);
		if (!request.folder)
			return err_sys(err, "cannot find the current folder");
	}
	if (request_check(&request, err) < 0 || requester_run(&request, announce, &status, err) < 0)
		return -1;
	if (request.domain)
		output_note("Approved: %s is allowed for the rest of this run.", request.domain);
	return status;
}

const struct command cmd_request = {
	.name = "request",
	.summary = "From inside a sandbox, ask the user for more than the policy gives",
	.description = "Waits for 'sessions approve' or 'sessions reject'. A domain holds for the "
		       "rest of this run. Paths, which are the host's, and --outside hold for the "
		       "one command, which gets no input and none of this shell's variables. The "
		       "exit status is the command's own, or 125 if the request was refused or "
		       "rejected.",
	.examples = ARGV("sessions request --reason 'read the API docs' --domain docs.example.com",
			 "sessions request --reason 'need the sample' --read /srv/data -- cp "
			 "/srv/data/a.csv .",
			 "sessions request --reason 'needs Docker' --outside -- docker build ."),
	.program = PROGRAM_OPTIONAL,
	.options = OPTIONS(
		{ .name = "reason", .value = VALUE_TEXT, .help = "Why it is needed (required)" },
		{ .name = "domain",
		  .value = VALUE_TEXT,
		  .value_name = "DOMAIN",
		  .help = "Reach this domain for the rest of this run" },
		{ .name = "read",
		  .value = VALUE_PATH,
		  .repeats = true,
		  .help = "Let the command read this file or folder" },
		{ .name = "write",
		  .value = VALUE_PATH,
		  .repeats = true,
		  .help = "Let the command read and change this file or folder" },
		{ .name = "outside", .help = "Run the command on the host, with no sandbox" }),
	.passes_status = true,
	.run = request_run,
};
