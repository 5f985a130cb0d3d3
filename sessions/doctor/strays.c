/* Folders in the store that the database does not know. They are only ever reported. */
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "db/repos.h"
#include "sessions/doctor/check.h"
#include "sessions/store/orphans.h"

static void report_unusable(struct checkup *checkup, int64_t id, const char *why)
{
	auto_free char *dir = store_session_dir(checkup->store, id);

	checkup_found(checkup, "the folder '%s' has no record", dir)->detail = str_format(
		"It cannot be taken back (%s). Copy out what you need, and then delete it.", why);
}

static void report_one(struct checkup *checkup, const struct session *session)
{
	auto_free char *word = text_shell_word(session->space.dir);
	struct finding *finding =
		checkup_found(checkup, "the folder '%s' has no record", session->space.dir);

	finding->session = str_dup(session->row.name);
	finding_advise(finding, "It can be taken back.", str_format("sessions adopt %s", word));
}

static void report_many(struct checkup *checkup, const struct sessions *lost)
{
	auto_strv names = { 0 };

	VEC_EACH(session, lost)
		strv_add(&names, session->row.name);
	auto_free char *list = strv_join(&names, ", ");
	finding_advise(checkup_found(checkup, "the folders of %zu sessions have no record: %s",
				     lost->len, list),
		       "Outside a repository, this takes them all back. In one, it takes back that "
		       "repository's, and adopts its other worktrees too.",
		       str_dup("sessions adopt --all"));
}

int check_orphan_folders(struct checkup *checkup, struct error *err)
{
	AUTO(store_ids) ids = { 0 };
	AUTO(sessions) lost = { 0 };

	if (orphans_find(checkup->store, &ids, err) < 0)
		return -1;
	VEC_EACH(id, &ids) {
		struct session *session = VEC_PUSH(&lost);
		auto_error unreadable = { 0 };

		if (orphan_read(checkup->store, *id, session, &unreadable) == 0)
			continue;
		report_unusable(checkup, *id, unreadable.message);
		session_free(session);
		lost.len--;
	}
	if (lost.len == 1)
		report_one(checkup, lost.items);
	else if (lost.len)
		report_many(checkup, &lost);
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
