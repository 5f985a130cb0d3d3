/* The database, the intents in it, and the row backups that it can be rebuilt from. */
#include <string.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/doctor/check.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/locks.h"
#include "sessions/store/orphans.h"
#include "sessions/store/reconcile.h"
#include "sessions/store/row_backup.h"

static int open_and_read(struct store *store, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (store_open(store, NULL, err) < 0 || db_verify(&store->db, err) < 0)
		return -1;
	return db_sessions_find(&store->db, &(struct session_filter){ 0 }, &rows, err);
}

static bool any_in_use(const struct store *store, const struct store_ids *ids)
{
	VEC_EACH(id, ids)
		if (lock_is_held(store, LOCK_LIVE, *id) || lock_is_held(store, LOCK_CHANGE, *id))
			return true;
	return lock_is_held(store, LOCK_CLEANUP, 0);
}

/* A folder that cannot be taken back is left for the check of orphans to report. */
static int rebuild(struct store *store, const struct store_ids *ids, struct finding *finding,
		   struct error *err)
{
	auto_free char *caches = path_join(store->root, "caches");
	auto_free char *kept = NULL;
	AUTO(lock) alone = { 0 };
	bool taken = false;
	size_t count = 0;

	if (lock_try(&alone, store, LOCK_CLEANUP, 0, &taken, err) < 0)
		return -1;
	if (!taken)
		return err_set(err, "another command is working on the store: try again");
	if (store_replace_database(store, &kept, err) < 0)
		return err_wrap(err, "cannot replace the damaged database");
	/* They go by the repositories' ids, which are about to be dealt out anew. */
	if (erase(AT_FDCWD, caches, err) < 0)
		return -1;
	VEC_EACH(id, ids) {
		AUTO(session) session = { 0 };

		count += orphan_take_back(store, *id, &session, NULL) == 0;
	}
	str_take(&finding->detail,
		 str_format(
			 "Move it to '%s', and rebuild it from the sessions' folders (%zu of %zu).",
			 kept, count, ids->len));
	return 0;
}

int check_database(struct checkup *checkup, bool *usable, struct error *err)
{
	struct store *store = checkup->store;
	AUTO(store_ids) ids = { 0 };

	*usable = open_and_read(store, err) == 0;
	if (*usable)
		return 0;
	if (!store->db.damaged)
		return -1;
	struct finding *finding =
		checkup_found(checkup, "%.*s", (int)strcspn(err->message, "\n"), err->message);
	error_free(err);
	if (store_list_sessions(store, &ids, err) < 0)
		return -1;
	/* Whoever has it open would go on writing to the old file. */
	if (any_in_use(store, &ids)) {
		finding_advise(
			finding,
			"It cannot be rebuilt while sessions are in use: end their commands first.",
			str_dup("sessions doctor"));
		return 0;
	}
	*usable = checkup_may_repair(checkup,
				     "Move it aside, and rebuild it from the sessions' folders.");
	return *usable ? rebuild(store, &ids, finding, err) : 0;
}

static int is_unsettled(struct store *store, int64_t id, bool *unsettled, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .id = id }, &rows, err) < 0)
		return -1;
	*unsettled =
		rows.len && rows.items->state != STATE_READY && rows.items->state != STATE_REMOVED;
	return 0;
}

int check_intents(struct checkup *checkup, struct error *err)
{
	struct store *store = checkup->store;
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .unsettled = true }, &rows,
			     err) < 0 ||
	    (!checkup->dry_run && store_recover(store, err) < 0))
		return -1;
	VEC_EACH(row, &rows) {
		bool stuck = false;

		if (lock_is_held(store, LOCK_CHANGE, row->id))
			continue;
		if (!checkup->dry_run && is_unsettled(store, row->id, &stuck, err) < 0)
			return -1;
		struct finding *finding = checkup_found(checkup, "it was interrupted while %s",
							session_state_name(row->state));
		finding->session = str_dup(row->name);
		if (stuck)
			finding_advise(
				finding,
				"It cannot be settled until the cause on standard error is gone.",
				NULL);
		else
			checkup_may_repair(checkup, "Finish that step, or undo it.");
	}
	return 0;
}

static void report_lost_folder(struct checkup *checkup)
{
	const struct workspace *space = &checkup->session->space;
	const struct session_row *row = &checkup->session->row;
	long long id = row->id;
	struct finding *finding = checkup_found(checkup, "its folder '%s' is gone", space->dir);
	auto_free char *unpin = row->pinned ? str_format("sessions unpin %lld && ", id) : NULL;

	finding->detail =
		space->direct
			? str_dup("Put it back if you can. If not, this forgets the session.")
			: str_format(
				  "Put it back if you can. If not, make a branch of what you need "
				  "from %s in '%s'; then this forgets the session, with those "
				  "refs.",
				  space->durable, row->repo_path);
	finding->command = str_format("%ssessions rm --force --purge %lld", str_or(unpin, ""), id);
}

int check_label(struct checkup *checkup, struct error *err)
{
	struct session *session = checkup->session;
	const struct session_row *row = &session->row;
	bool settled = row->state == STATE_READY || row->state == STATE_REMOVED;

	if (settled && reconcile_is_due(checkup->store, session)) {
		checkup_found(checkup, "its row in the database is older than its folder '%s'",
			      session->space.dir);
		return checkup_may_repair(checkup, "Make the row say what the folder does.")
			       ? reconcile(checkup->store, session, err)
			       : 0;
	}
	/* Settling an intent writes the row backup anyway. */
	if (!settled)
		return 0;
	if (!fs_is_dir(AT_FDCWD, session->space.dir)) {
		report_lost_folder(checkup);
		return 0;
	}
	if (row_backup_is_current(session->space.dir, row))
		return 0;
	checkup_found(checkup, "the label in '%s' is missing or out of date", session->space.dir);
	return checkup_may_repair(checkup, "Write it again.")
		       ? row_backup_save(session->space.dir, row, err)
		       : 0;
}
