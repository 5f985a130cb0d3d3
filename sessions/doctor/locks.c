/* The lock files that a killed git has left, in the private git directory or on the host's side. */
#include <sys/stat.h>

#include "base/str.h"
#include "base/text.h"
#include "sessions/doctor/check.h"
#include "sessions/store/status.h"
#include "sessions/work/sync.h"
#include "worktree/sync/stale_locks.h"

enum {
	/* While anything runs in the session, a younger lock may well be in use. */
	SUSPECT_AFTER_SECONDS = 10
};

static bool is_suspect(const char *path, bool in_use)
{
	struct stat st;

	return lstat(path, &st) == 0 &&
	       (!in_use || time(NULL) - st.st_mtime >= SUSPECT_AFTER_SECONDS);
}

static void leave_to_person(struct checkup *checkup, const struct strv *paths, bool in_use)
{
	VEC_EACH(path, paths) {
		auto_free char *word = text_shell_word(*path);

		if (is_suspect(*path, in_use))
			finding_advise(
				checkup_found(checkup, "the lock '%s' stops git", *path),
				"Unless a git is still at work in the session's tree, delete it.",
				str_format("rm %s", word));
	}
}

int check_git_locks(struct checkup *checkup, UNUSED struct error *err)
{
	const struct session *session = checkup->session;
	AUTO(tree_users) users = { 0 };
	auto_strv on_host = { 0 };
	auto_strv own = { 0 };

	stale_locks_of_session(&session->space, false, &own);
	if (session->space.linked)
		stale_locks_in(session->space.link, false, &on_host);
	if (!own.len && !on_host.len)
		return 0;
	status_scan(checkup->store, &users);
	bool in_use = status_protects(session_status(checkup->store, session, &users, NULL));
	if (in_use) {
		leave_to_person(checkup, &own, in_use);
	} else if (own.len) {
		auto_free char *list = strv_join(&own, "', '");

		checkup_found(checkup, "a git that was killed has left '%s'", list);
		if (checkup_may_repair(checkup, "Delete that."))
			session_clear_locks(checkup->store, session);
	}
	leave_to_person(checkup, &on_host, in_use);
	return 0;
}
