#include "sessions/run/setup.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "base/trace.h"
#include "sessions/config/denied_paths.h"
#include "sessions/config/settings.h"
#include "sessions/policy/confine.h"
#include "sessions/policy/git_programs.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/supervisor/client.h"

enum { HOOK_LIMIT = 1024 * 1024 };

/* Standard input is the agent's to read, and standard output is for our own result. */
struct streams {
	int input, output, errors; /* copies of the real ones */
};

static int streams_divert(struct streams *saved, int to, struct error *err)
{
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	fflush(stdout);
	saved->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	saved->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	saved->errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	if (null < 0 || saved->input < 0 || saved->output < 0 || saved->errors < 0 ||
	    dup2(null, STDIN_FILENO) < 0 || dup2(to, STDOUT_FILENO) < 0 ||
	    dup2(to, STDERR_FILENO) < 0)
		return err_sys(err, "cannot redirect the setup commands");
	return 0;
}

static void streams_free(struct streams *saved)
{
	if (saved->input >= 0)
		dup2(saved->input, STDIN_FILENO);
	if (saved->output >= 0)
		dup2(saved->output, STDOUT_FILENO);
	if (saved->errors >= 0)
		dup2(saved->errors, STDERR_FILENO);
	fd_close(&saved->errors);
	fd_close(&saved->input);
	fd_close(&saved->output);
}

int setup_exec(struct store *store, const struct session *session, const char *command,
	       const char *argument, int output, int *status, struct error *err)
{
	const char *const *argv =
		ARGV("/bin/sh", "-c", "cd \"$1\" && shift && exec /bin/sh -c -- \"$@\"", "sh",
		     session->row.tree, command, "sh", argument);
	AUTO(streams) saved = { -1, -1, -1 };

	return streams_divert(&saved, output, err) < 0
		       ? -1
		       : client_exec(store, session, argv, status, err);
}

static int run_one(struct store *store, const struct session *session, const char *command,
		   struct error *err)
{
	auto_free char *shown = text_printable(command);
	int status = 0;

	store_note(store, "Setup: %s", shown);
	if (setup_exec(store, session, command, NULL, STDERR_FILENO, &status, err) < 0)
		return err_wrap(err, "cannot start the setup command '%s'", shown);
	if (status != 0)
		return err_set(err, "the setup command '%s' ended with status %d", shown, status);
	return 0;
}

static int setup_run(struct store *store, const struct session *session, struct error *err)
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

/* Git LFS installs one that only minds file locks, and is not worth a sandbox. */
static bool has_checkout_hook(const struct workspace *space)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, NULL);
	auto_strv lines = { 0 };
	auto_buf text = { 0 };

	fs_read_beneath(dir, "config", HOOK_LIMIT, &text, NULL);
	if (strstr(buf_str(&text), "hookspath") || strstr(text.data, "post-checkout"))
		return true;
	buf_truncate(&text, 0);
	if (!fs_exists(dir, "hooks/post-checkout"))
		return false;
	fs_read_beneath(dir, "hooks/post-checkout", HOOK_LIMIT, &text, NULL);
	strv_split(&lines, buf_str(&text), '\n');
	return lines.len != 3 || !str_starts(lines.items[2], "git lfs post-checkout");
}

static int setup_run_checkout_hook(struct store *store, const struct session *session,
				   struct error *err)
{
	/* `git hook` knows the hooks that the config defines, but came only with git 2.36. */
	static const char script[] = "if git --list-cmds=builtins | grep -qx hook; then "
				     "exec git hook run --ignore-missing post-checkout -- $1; fi; "
				     "hook=$(git rev-parse --git-path hooks/post-checkout); [ ! -x "
				     "\"$hook\" ] || \"$hook\" $1";
	const char *base = session->row.base_commit;
	auto_free char *words =
		str_format("%0*d %s 1", (int)strlen(str_or(base, "")), 0, str_or(base, ""));
	int status = 0;

	if (session->space.direct || !has_checkout_hook(&session->space))
		return 0;
	if (setup_exec(store, session, script, words, STDERR_FILENO, &status, err) < 0)
		return err_wrap(err, "cannot start the hook post-checkout");
	if (status != 0)
		store_note(store, "The hook post-checkout ended with status %d.", status);
	return 0;
}

/* Say which of the user's hooks, filters and drivers call a program that the session lacks. */
static void setup_warn_of_missing_programs(const struct store *store, const struct session *session)
{
	AUTO(sandbox_policy) policy = { 0 };
	AUTO(config) config = { 0 };
	auto_strv notes = { 0 };

	if (!git_programs_exist(&session->space) ||
	    session_settings(store, session, &config, NULL) < 0 ||
	    confine_preview(store, session, &config.sandbox, &policy, NULL) < 0)
		return;
	git_programs_missing(&session->space, &policy, &notes);
	VEC_EACH(note, &notes)
		store_note(store, "sessions: warning: %s", *note);
}

int setup_run_all(struct store *store, const struct session *session, struct error *err)
{
	AUTO(policy_flags) flags = { 0 };

	if (session_flags_load(session, &flags, err) < 0 ||
	    (!flags.review && setup_run_checkout_hook(store, session, err) < 0) ||
	    setup_run(store, session, err) < 0)
		return -1;
	setup_warn_of_missing_programs(store, session);
	return 0;
}

int setup_again(struct store *store, struct session *session, struct error *err)
{
	AUTO(warm) warm = { .warmth = WARM_DEPENDENCIES };
	AUTO(denied_paths) denied = { 0 };
	AUTO(config) config = { 0 };
	AUTO(lock) change = { 0 };

	if (fs_has(session->space.dir, WARM_RECORD) &&
	    session_settings(store, session, &config, NULL) == 0 && config.warm != WARM_NONE &&
	    lock_take_if_free(&change, store, LOCK_CHANGE, session->row.id) &&
	    !lock_is_held(store, LOCK_LIVE, session->row.id)) {
		warm.denied = denied_paths_open(&denied, &config.sandbox, &session->space);
		if (warm_copy(&session->space, &warm, err) < 0 ||
		    session_measure(store, session, err) < 0)
			return -1;
	}
	lock_free(&change);
	VEC_EACH(note, &warm.notes)
		store_note(store, "%s", *note);
	if (setup_run(store, session, err) < 0)
		return -1;
	setup_warn_of_missing_programs(store, session);
	return 0;
}
