#include "sessions/ssh/ssh.h"

#include <string.h>

#include "base/argv_encode.h"
#include "base/path.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"
#include "sessions/ssh/remote_end.h"

/*
 * The login shell sees it in single quotes. These mean the same to sh, fish and csh as long as
 * they hold no quote, backslash, exclamation mark or line feed.
 */
#define SCRIPT                                                                                     \
	"PATH=$PATH:$HOME/.local/bin:/usr/local/bin; "                                             \
	"command -v sessions >/dev/null && exec sessions " REMOTE_END_COMMAND " \"$@\"; "          \
	"echo \"sessions: not installed on that host: it is not on the PATH that ssh gives, "      \
	"in ~/.local/bin or in /usr/local/bin\" >&2; exit %d"

enum {
	/* The login shell gets the command as one argument, and Linux caps each at 128 KiB. */
	LONGEST_COMMAND = 128 * 1024 - 1
};

int ssh_check_host(const char *host, struct error *err)
{
	auto_free char *shown = text_printable(host);

	if (!*host)
		return err_usage(err, "--host needs a value");
	if (*host == '-')
		return err_usage(err, "'%s' cannot name a machine: ssh would take it for an option",
				 shown);
	/* An older ssh hands these to the shell of a ProxyCommand. */
	if (!str_eq(shown, host) || strpbrk(host, " '\"`$\\;&|<>(){}"))
		return err_usage(err, "'%s' cannot name a machine: give [USER@]HOST, as to ssh",
				 shown);
	return 0;
}

static char *remote_command(const struct ssh_call *call)
{
	auto_strv words = { 0 };

	strv_add_all(&words, ARGV(str_or(call->traits, ""), str_or(call->mark, "")));
	strv_add_all(&words, call->words);
	auto_free char *encoded = argv_encode(strv_argv(&words));
	return str_format("exec /bin/sh -c '" SCRIPT "' sh %s", call->missing_status, encoded);
}

int ssh_start(const struct ssh_call *call, const int stdio[3], struct proc_child *child,
	      struct error *err)
{
	auto_free char *command = remote_command(call);
	auto_free char *program = path_find_program(NULL, "ssh");
	auto_strv argv = { 0 };

	if (ssh_check_host(call->host, err) < 0)
		return -1;
	if (!program)
		return err_set(err, "--host needs OpenSSH, and there is no 'ssh' on PATH");
	if (strlen(command) > LONGEST_COMMAND) {
		error_set(err, ERROR_FAILURE, "the arguments are too long to send through ssh");
		return err_hint(err, "Give a long prompt on standard input: --prompt-file -");
	}
	/* A RemoteCommand in the user's config is meant for logins, and would make ssh refuse. */
	strv_add_all(&argv, ARGV(program, call->style == SSH_TERMINAL ? "-t" : "-T", "-o",
				 "RemoteCommand=none"));
	if (call->style == SSH_UNATTENDED)
		strv_add_all(&argv, ARGV("-o", "BatchMode=yes", "-o", "ServerAliveInterval=5"));
	strv_add_all(&argv, ARGV("--", call->host, command));
	return proc_start(&(struct proc_spec){ .argv = strv_argv(&argv), .env = proc_environ() },
			  stdio, child, err);
}

int ssh_failure(const char *host, struct error *err)
{
	error_set(err, ERROR_FAILURE, "ssh could not reach '%s', or lost the connection", host);
	return err_hint(err, "To see why: ssh -v %s true", host);
}
