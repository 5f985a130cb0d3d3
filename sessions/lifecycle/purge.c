#include "sessions/lifecycle/purge.h"

#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/pools.h"
#include "sessions/store/row_backup.h"
#include "worktree/private/link.h"
#include "worktree/private/submodule.h"
#include "worktree/sync/fetch.h"

static bool is_own_commit(const struct workspace *space, const struct refs *durable,
			  const struct oid *commit)
{
	VEC_EACH(ref, durable)
		if (oid_eq(&ref->oid, commit))
			return !str_eq(commit->hex, space->base_commit);
	return false;
}

/* The mirror goes by name. A present namesake owns it, and a removed one may have refs in it. */
static int forget_mirror(struct store *store, const struct session *session,
			 const struct workspace *space, struct error *err)
{
	struct session_filter filter = { .repo_id = session->row.repo_id,
					 .name = session->row.name };
	AUTO(session_rows) namesakes = { 0 };
	auto_buf transaction = { 0 };
	AUTO(refs) durable = { 0 };
	AUTO(refs) mirror = { 0 };
	AUTO(git) host = { 0 };

	if (db_sessions_find(&store->db, &filter, &namesakes, err) < 0)
		return -1;
	VEC_EACH(row, &namesakes)
		if (session_is_present(row))
			return 0;
	host = git_on_host(space->common_dir);
	if (refs_list(&host, space->mirror, false, &mirror, err) < 0 ||
	    refs_list(&host, space->durable, false, &durable, err) < 0)
		return -1;
	VEC_EACH(ref, &mirror)
		if (namesakes.len == 1 || is_own_commit(space, &durable, &ref->oid))
			refs_plan(&transaction, ref->name, &ref->oid, &(struct oid){ 0 });
	return transaction.len ? refs_commit(&host, &transaction, "sessions: purge", err) : 0;
}

/* Only a discarded session still has a pool, and with it a place in the host's repository. */
static int unlink_discarded(const struct session *session, struct error *err)
{
	const struct workspace *space = &session->space;
	struct oid base;

	if (!session->row.pool_id || !path_within(space->tree, space->dir))
		return 0;
	if (link_remove(space, err) < 0)
		return -1;
	if (!space->linked || !session->row.owns_branch || !oid_parse(&base, space->base_commit))
		return 0;
	return link_delete_branch(space, &base, err);
}

/* The reflog of a branch that stays would keep what the agent amended away for another month. */
static void forget_reflog(const struct session *session)
{
	auto_free char *until = str_format("--expire-unreachable=@%lld +0000",
					   (long long)session->row.removed_at + 1);
	AUTO(git) host = git_on_host(session->space.common_dir);

	if (session->row.owns_branch && session->row.removed_at)
		git_run(&host, NULL,
			.args = ARGV("reflog", "expire", "--expire=never", until,
				     session->space.branch));
}

static int forget_on_host(struct store *store, const struct session *session, struct error *err)
{
	if (session->space.direct || !fs_is_dir(AT_FDCWD, session->space.common_dir))
		return 0;
	if (session->row.state == STATE_PURGING &&
	    (unlink_discarded(session, err) < 0 ||
	     forget_mirror(store, session, &session->space, err) < 0))
		return -1;
	forget_reflog(session);
	return fetch_forget(&session->space, err);
}

/* Before the folder goes, since only the records in it say where these refs are. */
static int forget_in_submodules(struct store *store, const struct session *session,
				struct error *err)
{
	AUTO(submodules) submodules = { 0 };
	AUTO(lock) repo = { 0 };

	/* A damaged record must not make a session impossible to purge. */
	submodules_load(&session->space, &submodules, NULL);
	if (!submodules.len)
		return 0;
	if (erase_permitted(AT_FDCWD, session->space.archive, err) < 0 ||
	    lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0)
		return -1;
	VEC_EACH(submodule, &submodules) {
		const struct workspace *space = submodule->sides;

		if (submodule_require_copy(submodule, NULL) < 0)
			continue;
		if (git_await_writers(space->common_dir, err) < 0 ||
		    (session->row.state == STATE_PURGING &&
		     forget_mirror(store, session, space, err) < 0) ||
		    fetch_forget(space, err) < 0)
			return err_wrap(err, "in the submodule '%s'", submodule->path);
	}
	return 0;
}

/* All but the mark that it is disposable, which has to outlast the refs on the host. */
static int empty_folder(const char *dir, struct error *err)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, err);
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (!str_eq(*name, DISPOSABLE_MARKER) && erase_permitted(fd, *name, err) < 0)
			return err_wrap(err, "in '%s'", dir);
	return 0;
}

/* What only another user can delete is moved out of the way. */
static int delete_folder(const struct store *store, const struct session *session,
			 struct error *err)
{
	const char *dir = session->space.dir;

	if (erase_permitted(AT_FDCWD, dir, err) < 0)
		return -1;
	if (!fs_exists(AT_FDCWD, dir))
		return 0;
	auto_free char *place = store_set_aside(store, dir, err);
	if (!place)
		return -1;
	auto_free char *word = text_shell_word(place);
	store_note(store,
		   "Some files of '%s' belong to another user. To delete them: sudo rm -rf %s",
		   session->row.name, word);
	return 0;
}

int session_erase(struct store *store, const struct session *session, struct error *err)
{
	bool disposable = row_backup_is_disposable(session->space.dir);
	AUTO(lock) repo = { 0 };

	/* The files first: on a full disk, that is what makes room for the rest. */
	if (disposable && (forget_in_submodules(store, session, err) < 0 ||
			   empty_folder(session->space.dir, err) < 0))
		return -1;
	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    (disposable &&
	     (forget_on_host(store, session, err) < 0 || delete_folder(store, session, err) < 0)))
		return -1;
	rmdir(session->space.dir);
	if (db_session_delete(&store->db, session->row.id, err) < 0)
		return -1;
	return pools_release(store, session->row.repo_id, err);
}

int session_purge(struct store *store, struct session *session, struct error *err)
{
	time_t removed_at = session->row.removed_at;
	AUTO(lock) change = { 0 };

	if (session_lock(&change, store, session, err) < 0)
		return -1;
	if (session->row.state != STATE_REMOVED || session->row.removed_at != removed_at)
		return err_refuse(err, "it has just been restored");
	if (session_enter(store, session, STATE_PURGING, err) < 0)
		return -1;
	return session_erase(store, session, err);
}

bool session_is_purged(struct store *store, const struct session *session)
{
	AUTO(session_rows) rows = { 0 };

	return db_sessions_find(&store->db, &(struct session_filter){ .id = session->row.id },
				&rows, NULL) == 0 &&
	       !rows.len;
}
