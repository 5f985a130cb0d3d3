#include "sessions/finish/commit.h"

#include <unistd.h>

#include "sessions/finish/pause.h"
#include "sessions/run/setup.h"
#include "worktree/git/operation.h"

int session_require_no_operation(const struct session *session, struct error *err)
{
	const char *operation =
		session->space.direct
			? NULL
			: operation_in_progress(workspace_agents_git_dir(&session->space));
	const char *name = session->row.name;

	if (!operation)
		return 0;
	error_set(err, ERROR_REFUSED, "%s has stopped half-way in '%s'", operation, name);
	return err_hint(err, "Finish it in 'sessions run %s', or go back with 'sessions undo %s'.",
			name, name);
}

int session_commit_all(struct store *store, struct session *session, const char *message,
		       struct error *err)
{
	/* A submodule that lags behind an update would be committed as a step back. */
	static const char script[] =
		"{ test ! -e .gitmodules || git submodule --quiet foreach '"
		"git merge-base --is-ancestor $sha1 HEAD 2>/dev/null || "
		"{ echo \"The submodule $displaypath lags behind: run git submodule update, or git "
		"add it.\"; exit 1; }; "
		"test -z \"$(git status --porcelain)\" || { echo \"Commit in the submodule "
		"$displaypath first.\"; exit 1; }"
		"'; } && git add -A && { git diff --cached --quiet || git commit -q -m \"$1\"; }";
	AUTO(pause) pause = { 0 };
	int status = 0;

	if (pause_take(&pause, store, session, "commit in", err) < 0 ||
	    session_require_no_operation(session, err) < 0)
		return -1;
	/* A supervisor needs it to start. The agent stays between turns all the same. */
	lock_free(&pause.change);
	if (setup_exec(store, session, script, message, STDERR_FILENO, &status, err) < 0)
		return -1;
	return status ? err_refuse(err, "the commit in '%s' failed, with status %d",
				   session->row.name, status)
		      : 0;
}
