/* Folders in the store that the database does not know. They are only ever reported. */
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "db/repos.h"
#include "sessions/doctor/check.h"
#include "sessions/orphans.h"

int check_orphan_folders(struct checkup *checkup, struct error *err)
{
	AUTO(store_ids) ids = { 0 };

	if (orphans_find(checkup->store, &ids, err) < 0)
		return -1;
	VEC_EACH(id, &ids) {
		auto_free char *dir = store_session_dir(checkup->store, *id);
		auto_free char *word = text_shell_word(dir);
		struct finding *finding =
			checkup_found(checkup, "the folder '%s' has no record", dir);
		AUTO(session) session = { 0 };
		auto_error unreadable = { 0 };

		if (orphan_read(checkup->store, *id, &session, &unreadable) < 0) {
			finding->detail = str_format("It cannot be taken back (%s). Copy out what "
						     "you need, and then delete it.",
						     unreadable.message);
			continue;
		}
		finding->session = str_dup(session.row.name);
		finding_advise(finding, "It can be taken back.",
			       str_format("sessions adopt %s", word));
	}
	return 0;
}

int check_orphan_pools(struct checkup *checkup, struct error *err)
{
	struct store *store = checkup->store;
	AUTO(store_ids) ids = { 0 };

	if (store_list_pools(store, &ids, err) < 0)
		return -1;
	VEC_EACH(id, &ids) {
		auto_free char *dir = store_pool_dir(store, *id);
		bool known = false;

		if (db_pool_is_known(&store->db, *id, &known, err) < 0)
			return -1;
		if (known || !fs_exists(AT_FDCWD, dir))
			continue;
		finding_advise(checkup_found(checkup, "the object pool '%s' has no record", dir),
			       orphans_use_pool(store, *id)
				       ? "Keep it: a folder without a record needs it, and "
					 "adopting that brings it back."
				       : "No session uses it. You may delete it, unless it is the "
					 "last copy of a lost repository.",
			       NULL);
	}
	return 0;
}
