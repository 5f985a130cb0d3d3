#include "sessions/store/session.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "sessions/store/row_backup.h"

void session_locate(const struct store *store, struct session *session)
{
	const struct session_row *row = &session->row;
	struct workspace *space = &session->space;
	auto_free char *dir = store_session_dir(store, row->id);

	session->shares_blocks = store->shares_blocks;
	session->store = store;
	workspace_free(space);
	space->rules = session->rules;
	workspace_name(space, dir, row->id, row->name);
	space->linked = row->mode == MODE_WORKTREE;
	space->direct = row->mode == MODE_DIRECT;
	space->checkout = str_dup(row->repo_path);
	space->confined = row->sandboxed;
	space->common_dir = str_dup(row->host_git_dir);
	space->tree = str_dup(row->tree);
	space->link = str_dup(row->link);
	space->pool = store_pool_dir(store, row->pool_id);
	space->branch = str_format("refs/heads/%s", row->branch);
	space->base_commit = str_dup(row->base_commit);
}

int sessions_load(struct store *store, const struct session_filter *filter, struct sessions *list,
		  struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, filter, &rows, err) < 0)
		return -1;
	VEC_EACH(row, &rows) {
		struct session *session = VEC_PUSH(list);

		session->row = *row;
		session_locate(store, session);
	}
	rows.len = 0;
	return 0;
}

int session_load(struct store *store, int64_t id, struct session *session, struct error *err)
{
	AUTO(sessions) found = { 0 };

	if (id > 0 && sessions_load(store, &(struct session_filter){ .id = id }, &found, err) < 0)
		return -1;
	if (!found.len)
		return err_set(err, "there is no session with the id %lld", (long long)id);
	found.items->rules = STEAL(session->rules);
	found.items->space.rules = found.items->rules;
	session_free(session);
	*session = found.items[--found.len];
	return 0;
}

/*
 * The folder's content tells the other steps by itself, and a full disk must not stop the way to
 * them. A folder that is gone has no row backup to mislead anyone.
 */
static bool needs_backup(const struct session *session, enum session_state before)
{
	enum session_state state = session->row.state;

	return (state == before || before == STATE_CREATING || state == STATE_DELETING ||
		state == STATE_RESTORING || state == STATE_PLACING) &&
	       fs_exists(AT_FDCWD, session->space.dir);
}

static int update_backup(const struct session *session, bool needed, struct error *err)
{
	if (session->row.state == STATE_CREATING)
		return 0;
	if (session->row.state == STATE_PURGING)
		return row_backup_give_up(session->space.dir, err);
	return row_backup_save(session->space.dir, &session->row, needed ? err : NULL) < 0 && needed
		       ? -1
		       : 0;
}

int session_enter(struct store *store, struct session *session, enum session_state state,
		  struct error *err)
{
	enum session_state before = session->row.state;

	session->row.state = state;
	session_locate(store, session);
	if (update_backup(session, needs_backup(session, before), err) == 0 &&
	    db_session_save(&store->db, &session->row, err) == 0)
		return 0;
	session->row.state = before;
	if (before == STATE_CREATING && state != before)
		row_backup_give_up(session->space.dir, NULL);
	else
		update_backup(session, false, NULL);
	return -1;
}

bool session_is_present(const struct session_row *row)
{
	return row->state != STATE_REMOVED && row->state != STATE_PURGING;
}

int session_require_ready(const struct session *session, struct error *err)
{
	const struct session_row *row = &session->row;

	if (row->state == STATE_READY)
		return 0;
	if (row->state != STATE_REMOVED)
		return err_set(err, "session '%s' is being created, removed or restored: try again",
			       row->name);
	error_set(err, ERROR_FAILURE, "session '%s' has been removed", row->name);
	return err_hint(err, "To bring it back: sessions restore %s", row->name);
}

int session_start_daemon(const struct store *store, const struct session *session,
			 const char *command, const int stdio[3], struct error *err)
{
	auto_free char *self = path_self();
	auto_free char *id = str_format("%lld", (long long)session->row.id);
	const struct proc_spec spec = {
		.argv = ARGV(str_or(self, "/proc/self/exe"), command, id, "--store", store->root),
		.env = proc_environ(),
		.cwd = "/",
	};

	return proc_start_daemon(&spec, stdio, err);
}

void session_free(struct session *session)
{
	session_row_free(&session->row);
	workspace_free(&session->space);
	if (session->rules)
		strv_free(&session->rules->caches);
	free(STEAL(session->rules));
}

void sessions_free(struct sessions *list)
{
	VEC_EACH(session, list)
		session_free(session);
	VEC_FREE(list);
}

static bool id_is_free(const struct workspace *space, const struct refs *host_refs)
{
	VEC_EACH(ref, host_refs)
		if (str_starts(ref->name, space->durable))
			return false;
	return !fs_exists(AT_FDCWD, space->dir);
}

int session_insert(struct store *store, struct session *session, const struct refs *host_refs,
		   struct error *err)
{
	for (;;) {
		if (db_session_insert(&store->db, &session->row, err) < 0)
			return -1;
		session_locate(store, session);
		if (id_is_free(&session->space, host_refs))
			return 0;
		if (db_session_delete(&store->db, session->row.id, err) < 0)
			return -1;
	}
}
