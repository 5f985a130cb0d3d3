#include "sessions/doctor/doctor.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "sessions/doctor/check.h"
#include "sessions/store/locks.h"
#include "sessions/supervisor/supervisor.h"

struct check {
	const char *name;
	int (*run)(struct checkup *checkup, struct error *err);
	bool present_only; /* of a session's checks: not for one that has been removed */
};

/* In order: each may take for granted that those before it left nothing wrong. */
static const struct check session_checks[] = {
	{ "store_moved", check_store_moved, false },
	{ "label", check_label, false },
	{ "repository", check_repository, false },
	{ "pool", check_pools, true },
	{ "tree_moved", check_tree_moved, true },
	{ "worktree_record", check_worktree_record, true },
	{ "git_file", check_git_file, true },
	{ "git_file", check_submodule_git_files, true },
	{ "remote", check_remote, true },
	{ "git_lock", check_git_locks, true },
	{ "tree_deleted", check_tree_deleted, true },
};

/* A direct session's tree and repository are the user's, and never repaired. */
static const struct check direct_checks[] = {
	{ "store_moved", check_store_moved, false },
	{ "label", check_label, false },
	{ "checkout", check_checkout, true },
};

static struct finding *last_finding(const struct checkup *checkup)
{
	return &checkup->findings->items[checkup->findings->len - 1];
}

struct finding *checkup_found(struct checkup *checkup, const char *format, ...)
{
	struct finding *finding = VEC_PUSH(checkup->findings);

	finding->check = checkup->check;
	finding->action = FINDING_NEEDS_PERSON;
	finding->session = str_dup(checkup->session ? checkup->session->row.name : NULL);
	finding->problem = STR_FORMAT_REST(format);
	return finding;
}

void finding_advise(struct finding *finding, const char *detail, char *command)
{
	str_set(&finding->detail, detail);
	str_take(&finding->command, command);
}

bool checkup_may_repair(struct checkup *checkup, const char *repair)
{
	const struct session *session = checkup->session;
	struct finding *finding = last_finding(checkup);

	if (session && lock_is_held(checkup->store, LOCK_LIVE, session->row.id)) {
		finding_advise(finding, "It cannot be repaired while a command runs in it.",
			       str_format("sessions stop %lld && sessions doctor",
					  (long long)session->row.id));
		return false;
	}
	finding->action = checkup->dry_run ? FINDING_WOULD_REPAIR : FINDING_REPAIRED;
	finding_advise(finding, repair, NULL);
	return !checkup->dry_run;
}

/* Returns whether it has left all in order. */
static bool run_check(struct checkup *checkup, const struct check *check)
{
	size_t before = checkup->findings->len;
	auto_error failure = { 0 };

	checkup->check = check->name;
	if (check->run(checkup, &failure) < 0) {
		if (checkup->findings->len == before ||
		    last_finding(checkup)->action != FINDING_REPAIRED)
			checkup_found(checkup, "the check '%s' could not be made", check->name);
		last_finding(checkup)->action = FINDING_NEEDS_PERSON;
		finding_advise(last_finding(checkup), failure.message, NULL);
	}
	return checkup->findings->len == before ||
	       last_finding(checkup)->action == FINDING_REPAIRED;
}

/* What it says is past, and may have passed, so this is a note and no finding. */
static void point_to_log(const struct store *store, const struct session *session)
{
	auto_free char *path = path_join(session->space.dir, SUPERVISOR_LOG);
	auto_buf log = { 0 };

	if (session->row.state == STATE_READY &&
	    fs_read(AT_FDCWD, path, TRACE_LOG_LIMIT, &log, NULL) == 0 &&
	    strstr(buf_str(&log), "] " TRACE_PROBLEM))
		store_note(store, "The supervisor of '%s' has logged an error: %s",
			   session->row.name, path);
}

static int examine_session(struct checkup *checkup, int64_t id, struct error *err)
{
	AUTO(sessions) found = { 0 };
	AUTO(lock) change = { 0 };

	if (lock_take(&change, checkup->store, LOCK_CHANGE, id, err) < 0 ||
	    sessions_load(checkup->store, &(struct session_filter){ .id = id }, &found, err) < 0)
		return -1;
	checkup->session = found.items;
	if (found.len)
		point_to_log(checkup->store, found.items);
	bool direct = found.len && found.items->space.direct;
	const struct check *list = direct ? direct_checks : session_checks;
	size_t count = direct ? ARRAY_LEN(direct_checks) : ARRAY_LEN(session_checks);
	for (size_t i = 0; found.len && i < count; i++) {
		enum session_state state = found.items->row.state;
		bool applies = state == STATE_READY || !list[i].present_only;

		if (applies && !run_check(checkup, &list[i]))
			break;
	}
	checkup->session = NULL;
	return 0;
}

static int check_sessions(struct checkup *checkup, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&checkup->store->db, &(struct session_filter){ 0 }, &rows, err) < 0)
		return -1;
	VEC_EACH(row, &rows)
		if (row->state != STATE_CREATING && row->state != STATE_PURGING &&
		    examine_session(checkup, row->id, err) < 0)
			return -1;
	return 0;
}

/* Intents come after sessions, since one may be waiting for its repository to be found again. */
static const struct check checks[] = {
	{ .name = "settings", .run = check_settings },
	{ .name = "disk", .run = check_disk },
	{ .name = "sessions", .run = check_sessions },
	{ .name = "intent", .run = check_intents },
	{ .name = "orphan_folder", .run = check_orphan_folders },
	{ .name = "orphan_pool", .run = check_orphan_pools },
	{ .name = "stale_remote", .run = check_stale_remotes },
	{ .name = "leftover", .run = check_leftovers },
};

static void checkup_free(struct checkup *checkup)
{
	scope_free(&checkup->scope);
	free(checkup->former_root);
}

int doctor_examine(struct store *store, bool dry_run, struct findings *findings, struct error *err)
{
	AUTO(checkup)
	checkup = { .store = store, .dry_run = dry_run, .findings = findings };
	bool usable = false;

	run_check(&checkup, &(struct check){ .name = "machine", .run = check_machine });
	checkup.check = "database";
	store->may_have_moved = true;
	if (check_database(&checkup, &usable, err) < 0)
		return -1;
	if (!usable)
		return 0;
	if (store_find_former_root(store, &checkup.former_root, err) < 0)
		return -1;
	if (scope_find(store, &checkup.scope, NULL) < 0)
		scope_free(&checkup.scope);
	for (size_t i = 0; i < ARRAY_LEN(checks); i++)
		run_check(&checkup, &checks[i]);
	return 0;
}

void findings_free(struct findings *findings)
{
	VEC_EACH(finding, findings) {
		free(finding->session);
		free(finding->problem);
		free(finding->detail);
		free(finding->command);
	}
	free(findings->items);
	strv_free(&findings->working);
	*findings = (struct findings){ 0 };
}
