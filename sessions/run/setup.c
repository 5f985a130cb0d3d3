#include "sessions/run/setup.h"

#include <stdio.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/text.h"
#include "base/trace.h"
#include "sessions/config/settings.h"
#include "sessions/supervisor/client.h"

/* Standard input is the agent's to read, and standard output is for our own result. */
struct streams {
	int input, output; /* copies of the real ones */
};

static int streams_divert(struct streams *saved, struct error *err)
{
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	fflush(stdout);
	saved->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	saved->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	if (null < 0 || saved->input < 0 || saved->output < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return err_sys(err, "cannot redirect the setup commands");
	return 0;
}

static void streams_free(struct streams *saved)
{
	if (saved->input >= 0)
		dup2(saved->input, STDIN_FILENO);
	if (saved->output >= 0)
		dup2(saved->output, STDOUT_FILENO);
	fd_close(&saved->input);
	fd_close(&saved->output);
}

static int run_one(struct store *store, const struct session *session, const char *command,
		   struct error *err)
{
	const char *const *argv = ARGV("/bin/sh", "-c", "cd \"$1\" && exec /bin/sh -c -- \"$2\"",
				       "sh", session->row.tree, command);
	auto_free char *shown = text_printable(command);
	AUTO(streams) saved = { -1, -1 };
	int status = 0;

	store_note(store, "Setup: %s", shown);
	if (streams_divert(&saved, err) < 0 || client_exec(store, session, argv, &status, err) < 0)
		return err_wrap(err, "cannot start the setup command '%s'", shown);
	if (status != 0)
		return err_set(err, "the setup command '%s' ended with status %d", shown, status);
	return 0;
}

int setup_run(struct store *store, const struct session *session, struct error *err)
{
	TRACE_STEP();
	const char *name = session->row.name;
	AUTO(config) config = { 0 };

	if (session_settings(store, session, &config, err) < 0)
		return err_hint(err, "Session %s is kept, and no setup command was run.", name);
	if (config.sandbox.review)
		return 0;
	VEC_EACH(command, &config.setup)
		if (run_one(store, session, *command, err) < 0)
			return err_hint(err, "Session %s is kept. To go on: sessions run %s", name,
					name);
	return 0;
}
