#include "sessions/store/reconcile.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "db/repos.h"
#include "sessions/store/names.h"
#include "sessions/store/row_backup.h"
#include "worktree/archive/archive.h"
#include "worktree/private/link.h"

/* Past these two points a step can only be finished, so they take more than a row's word. */
static bool is_past_return(const struct session *session, bool labelled, bool aside)
{
	const struct workspace *space = &session->space;

	if (session->row.state == STATE_DELETING)
		return labelled ? fs_exists(AT_FDCWD, space->archive) : archive_has_files(space);
	return session->row.state == STATE_PLACING && !aside &&
	       (labelled ||
		(fs_exists(AT_FDCWD, space->private_git_dir) && archive_has_files(space)));
}

bool reconcile_state(struct session *session, bool labelled)
{
	const struct workspace *space = &session->space;
	enum session_state *state = &session->row.state;
	auto_free char *aside_path = archive_aside_path(space);
	bool archived = fs_exists(AT_FDCWD, space->archive);
	bool aside = fs_exists(AT_FDCWD, aside_path);
	bool own_tree = path_within(space->tree, space->dir) && fs_exists(AT_FDCWD, space->tree);

	if (row_backup_is_disposable(space->dir)) {
		*state = *state == STATE_CREATING ? STATE_CREATING : STATE_PURGING;
	} else if (space->direct) {
		if (fs_exists(AT_FDCWD, space->home) || labelled)
			*state = session_is_present(&session->row) ? STATE_READY : STATE_REMOVED;
	} else if (is_past_return(session, labelled, aside)) {
		return true;
	} else if (fs_exists(AT_FDCWD, space->private_git_dir) || (own_tree && !archived)) {
		*state = aside || archived ? STATE_REMOVING : STATE_READY;
	} else if (archived) {
		*state = *state == STATE_RESTORING ? STATE_RESTORING : STATE_REMOVED;
	} else {
		if (*state != STATE_CREATING && *state != STATE_PURGING)
			*state = *state == STATE_REMOVED || *state == STATE_RESTORING
					 ? STATE_REMOVED
					 : STATE_READY;
		return false;
	}
	return true;
}

static bool read_backup(const struct session *stored, struct session_row *row)
{
	if (row_backup_load(stored->space.dir, row, NULL) == 0 && row->id == stored->row.id &&
	    (row->adopted || row->mode == MODE_DIRECT || path_within(row->tree, stored->space.dir)))
		return true;
	session_row_free(row);
	return false;
}

/* `found` gets the stored row as its folder would have it. */
static int read_folder(struct store *store, const struct session *stored, struct session *found,
		       struct error *err)
{
	struct session_row *row = &found->row;
	bool labelled = read_backup(stored, row);

	if (!labelled && session_load(store, stored->row.id, found, err) < 0)
		return -1;
	/* The database has one path for all of a repository's sessions. */
	if (str_eq(row->host_git_dir, stored->row.host_git_dir))
		str_set(&row->repo_path, stored->row.repo_path);
	session_locate(store, found);
	reconcile_state(found, labelled);
	if (!row->link && row->state == STATE_READY)
		row->link = link_git_dir_of(row->tree);
	/* Without a link it cannot be used. Its row is then forgotten, and its folder left. */
	if (!row->link)
		row->state = stored->row.state;
	if (row->state == STATE_REMOVED)
		row->pool_id = 0;
	if (row->state == STATE_READY) {
		row->removed_at = 0;
		str_set(&row->removal_reason, NULL);
	}
	return 0;
}

bool reconcile_is_due(struct store *store, const struct session *session)
{
	AUTO(session) found = { 0 };

	return read_folder(store, session, &found, NULL) == 0 &&
	       !row_backup_is_same(&found.row, &session->row);
}

int reconcile_references(struct store *store, struct session_row *row, struct error *err)
{
	if (db_repo_ensure(&store->db, row->host_git_dir, row->repo_path, &row->repo_id, err) < 0 ||
	    (row->pool_id && db_pool_ensure(&store->db, row->repo_id, row->pool_id, err) < 0))
		return -1;
	return session_is_present(row) ? names_make_unique(store, row, err) : 0;
}

static int store_row(struct store *store, struct session_row *row, struct error *err)
{
	return reconcile_references(store, row, err) < 0 ? -1
							 : db_session_save(&store->db, row, err);
}

int reconcile(struct store *store, struct session *session, struct error *err)
{
	AUTO(session) found = { 0 };

	if (read_folder(store, session, &found, err) < 0)
		return -1;
	if (row_backup_is_same(&found.row, &session->row))
		return 0;
	if (db_begin(&store->db, err) < 0 ||
	    db_end(&store->db, store_row(store, &found.row, err), err) < 0 ||
	    session_load(store, found.row.id, session, err) < 0)
		return -1;
	if (session->row.state != STATE_CREATING && session->row.state != STATE_PURGING)
		row_backup_save(session->space.dir, &session->row, NULL);
	return 0;
}
