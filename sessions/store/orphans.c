#include "sessions/store/orphans.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/store/reconcile.h"
#include "sessions/store/row_backup.h"

int orphans_find(struct store *store, struct store_ids *ids, struct error *err)
{
	AUTO(store_ids) folders = { 0 };

	if (store_list_sessions(store, &folders, err) < 0)
		return -1;
	VEC_EACH(id, &folders) {
		auto_free char *dir = store_session_dir(store, *id);
		AUTO(session_rows) rows = { 0 };

		if (db_sessions_find(&store->db, &(struct session_filter){ .id = *id }, &rows,
				     err) < 0)
			return -1;
		/* A purge deletes the folder and then the row, and may just have done both. */
		if (!rows.len && fs_exists(AT_FDCWD, dir))
			*VEC_PUSH(ids) = *id;
	}
	return 0;
}

bool orphans_use_pool(struct store *store, int64_t pool_id)
{
	AUTO(store_ids) ids = { 0 };

	if (store_list_sessions(store, &ids, NULL) < 0)
		return true;
	VEC_EACH(id, &ids) {
		auto_free char *dir = store_session_dir(store, *id);
		auto_free char *objects = path_join(dir, "git/objects");
		AUTO(session_row) row = { 0 };

		if (fs_exists(AT_FDCWD, objects) && !row_backup_is_disposable(dir) &&
		    (row_backup_load(dir, &row, NULL) < 0 || row.pool_id == pool_id))
			return true;
	}
	return false;
}

int orphan_read(const struct store *store, int64_t id, struct session *session, struct error *err)
{
	auto_free char *dir = store_session_dir(store, id);
	struct session_row *row = &session->row;

	if (row_backup_load(dir, row, err) < 0)
		return -1;
	auto_free char *former = store_former_root(store, id, row->tree);
	bool moved = former && !store_has_original(store, former, id);
	if (row->id != id ||
	    (!row->adopted && row->mode != MODE_DIRECT && !path_within(row->tree, dir) && !moved))
		return err_set(err, "it was made elsewhere, for the tree '%s'", row->tree);
	session_locate(store, session);
	return reconcile_state(session, true)
		       ? 0
		       : err_set(err, "it holds neither a git directory nor an archive");
}

static int reinsert(struct store *store, struct session *session, struct error *err)
{
	struct session_row *row = &session->row;

	if (row->state == STATE_REMOVED)
		row->pool_id = 0;
	if (reconcile_references(store, row, err) < 0)
		return -1;
	return db_session_reinsert(&store->db, row, err);
}

/* Two sessions with one tree could each remove it from under the other. */
static int check_tree_is_free(struct store *store, const struct session_row *row, struct error *err)
{
	AUTO(session_rows) adopted = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .adopted = true }, &adopted,
			     err) < 0)
		return -1;
	VEC_EACH(other, &adopted)
		if (row->state != STATE_REMOVED && str_eq(other->tree, row->tree))
			return err_set(err, "its tree now belongs to session '%s'", other->name);
	return 0;
}

int orphan_take_back(struct store *store, int64_t id, struct session *session, struct error *err)
{
	auto_free char *dir = store_session_dir(store, id);
	AUTO(lock) change = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, id, err) < 0 ||
	    orphan_read(store, id, session, err) < 0 ||
	    check_tree_is_free(store, &session->row, err) < 0 || db_begin(&store->db, err) < 0 ||
	    db_end(&store->db, reinsert(store, session, err), err) < 0 ||
	    session_enter(store, session, session->row.state, err) < 0)
		return err_wrap(err, "cannot take back '%s'", dir);
	return session_measure(store, session, err);
}
