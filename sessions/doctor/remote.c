/* The sandbox-NAME remotes of clones. */
#include "worktree/private/remote.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "db/repos.h"
#include "sessions/doctor/check.h"
#include "sessions/store/locks.h"
#include "worktree/git/gitconfig.h"

int check_remote(struct checkup *checkup, struct error *err)
{
	const struct session *session = checkup->session;
	AUTO(lock) repo = { 0 };
	bool usable = true;

	if (!session->space.linked && remote_is_usable(&session->space, &usable, err) < 0)
		return -1;
	if (usable)
		return 0;
	checkup_found(checkup, "the remote '%s' is missing, or runs a program that is gone",
		      session->space.remote);
	if (!checkup_may_repair(checkup, "Set it up again."))
		return 0;
	if (lock_take(&repo, checkup->store, LOCK_REPO, session->row.repo_id, err) < 0)
		return -1;
	return remote_add(&session->space, err);
}

/* The remote of a folder without a row stays, for when that folder is taken back. */
static int is_stale(struct store *store, int64_t id, const struct workspace *remote, bool *stale,
		    struct error *err)
{
	AUTO(sessions) found = { 0 };

	if (sessions_load(store, &(struct session_filter){ .id = id }, &found, err) < 0)
		return -1;
	*stale = found.len ? found.items->row.state == STATE_REMOVED ||
				     !str_eq(found.items->space.remote, remote->remote)
			   : !fs_exists(AT_FDCWD, remote->dir);
	return 0;
}

static int check_setting(struct checkup *checkup, char *common_dir,
			 const struct git_setting *setting, struct error *err)
{
	int64_t id = store_session_at(checkup->store, setting->value);
	const char *rest = str_after(setting->key, "remote.");
	bool stale = false;

	if (!id || !rest || !str_starts(rest, "sandbox-") || !str_ends(rest, ".url"))
		return 0;
	auto_free char *name = str_ndup(rest, strlen(rest) - strlen(".url"));
	auto_free char *dir = store_session_dir(checkup->store, id);
	struct workspace remote = { .common_dir = common_dir, .dir = dir, .remote = name };
	if (str_eq(setting->value, dir) && is_stale(checkup->store, id, &remote, &stale, err) < 0)
		return -1;
	if (!stale)
		return 0;
	checkup_found(checkup, "the remote '%s' in '%s' leads to no session", name, common_dir);
	return checkup_may_repair(checkup, "Remove it, and keep the refs that it fetched.")
		       ? remote_remove(&remote, false, err)
		       : 0;
}

static int check_config(struct checkup *checkup, char *common_dir, struct error *err)
{
	AUTO(git_settings) settings = { 0 };
	AUTO(lock) repo = { 0 };
	AUTO(git) host = git_on_host(common_dir);
	int64_t repo_id = 0;

	if (db_repo_find(&checkup->store->db, common_dir, &repo_id, err) < 0 ||
	    lock_take(&repo, checkup->store, LOCK_REPO, repo_id, err) < 0 ||
	    git_settings_read(&host, &settings, err) < 0)
		return -1;
	VEC_EACH(setting, &settings)
		if (check_setting(checkup, common_dir, setting, err) < 0)
			return -1;
	return 0;
}

int check_stale_remotes(struct checkup *checkup, struct error *err)
{
	AUTO(session_rows) rows = { 0 };
	auto_strv repos = { 0 };

	if (db_sessions_find(&checkup->store->db, &(struct session_filter){ 0 }, &rows, err) < 0)
		return -1;
	if (checkup->scope.repo.common_dir)
		strv_add(&repos, checkup->scope.repo.common_dir);
	VEC_EACH(row, &rows)
		strv_add_unique(&repos, row->host_git_dir);
	VEC_EACH(common_dir, &repos)
		if (fs_is_dir(AT_FDCWD, *common_dir) && check_config(checkup, *common_dir, err) < 0)
			return -1;
	return 0;
}
