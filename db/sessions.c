#include "db/sessions.h"

#include "base/str.h"
#include "db/query.h"

static const char *const mode_names[] = {
	[MODE_WORKTREE] = "worktree",
	[MODE_CLONE] = "clone",
	[MODE_DIRECT] = "direct",
	NULL,
};

static const char *const state_names[] = {
	[STATE_CREATING] = "creating", [STATE_READY] = "ready",     [STATE_REMOVING] = "removing",
	[STATE_DELETING] = "deleting", [STATE_REMOVED] = "removed", [STATE_RESTORING] = "restoring",
	[STATE_PLACING] = "placing",   [STATE_PURGING] = "purging", NULL,
};

static const char *const run_names[] = {
	[RUN_NONE] = "none",
	[RUN_STARTED] = "started",
	[RUN_EXITED] = "exited",
	NULL,
};

#define SELECT_SESSIONS                                                                            \
	"SELECT s.id, repo_id, pool_id, r.path, r.git_dir, name, mode, state, tree, link, branch," \
	" owns_branch, base, base_commit, sandboxed, pinned, run, exit_code, size_bytes,"          \
	" size_checked_at, created_at, last_active_at, removed_at, removal_reason, pr_number,"     \
	" pr_state, pr_url, adopted, agent, prompt, pr_checks, pr_review, ahead IS NOT NULL, "     \
	"ahead,"                                                                                   \
	" behind, uncommitted, lines_added, lines_removed, base_conflict IS NOT NULL, "            \
	"base_conflict,"                                                                           \
	" (SELECT group_concat(o.name, char(10)) FROM conflicts JOIN sessions o ON o.id = "        \
	"other_id"                                                                                 \
	"  WHERE session_id = s.id AND o.state = 'ready'), check_state,"                           \
	" checkpoint_bytes, parked, waiting_since, question, missed_message, cpu_ms, limit_hit,"   \
	" size_is_stale, try_of, run_began_at, run_seconds"                                        \
	" FROM sessions s JOIN repos r ON r.id = repo_id"                                          \
	" WHERE (?2 = 0 OR repo_id = ?2) AND (?3 IS NULL OR name = ?3)"

const char *session_mode_name(enum session_mode mode)
{
	return mode_names[mode];
}

const char *session_state_name(enum session_state state)
{
	return state_names[state];
}

/* A word that is not in `names` clears *known, since guessing a state could delete a tree. */
static unsigned find_word(const char *word, const char *const *names, bool *known)
{
	for (unsigned i = 0; names[i]; i++)
		if (str_eq(word, names[i]))
			return i;
	*known = false;
	return 0;
}

bool session_mode_parse(const char *word, enum session_mode *mode)
{
	bool known = true;

	*mode = find_word(word, mode_names, &known);
	return known;
}

bool session_state_parse(const char *word, enum session_state *state)
{
	bool known = true;

	*state = find_word(word, state_names, &known);
	return known;
}

static unsigned read_enum(struct query *query, const char *const *names, bool *known)
{
	auto_free char *word = query_text(query);

	return find_word(word, names, known);
}

static int read_row(struct query *query, struct session_row *row, struct error *err)
{
	bool known = true;

	row->id = query_int(query);
	row->repo_id = query_int(query);
	row->pool_id = query_int(query);
	row->repo_path = query_text(query);
	row->host_git_dir = query_text(query);
	row->name = query_text(query);
	row->mode = read_enum(query, mode_names, &known);
	row->state = read_enum(query, state_names, &known);
	row->tree = query_text(query);
	row->link = query_text(query);
	row->branch = query_text(query);
	row->owns_branch = query_int(query);
	row->base = query_text(query);
	row->base_commit = query_text(query);
	row->sandboxed = query_int(query);
	row->pinned = query_int(query);
	row->run = read_enum(query, run_names, &known);
	row->exit_code = (int)query_int(query);
	row->size_bytes = query_int(query);
	row->size_checked_at = query_int(query);
	row->created_at = query_int(query);
	row->last_active_at = query_int(query);
	row->removed_at = query_int(query);
	row->removal_reason = query_text(query);
	row->pr.number = query_int(query);
	row->pr.state = query_text(query);
	row->pr.url = query_text(query);
	row->adopted = query_int(query);
	row->agent = query_text(query);
	row->prompt = query_text(query);
	row->pr.checks = query_text(query);
	row->pr.review = query_text(query);
	row->outlook.is_known = query_int(query);
	row->outlook.ahead = query_int(query);
	row->outlook.behind = query_int(query);
	row->outlook.uncommitted = query_int(query);
	row->outlook.lines_added = query_int(query);
	row->outlook.lines_removed = query_int(query);
	row->outlook.knows_conflicts = query_int(query);
	row->outlook.base_conflict = query_int(query);
	row->outlook.rivals = query_text(query);
	row->outlook.check = query_text(query);
	row->checkpoint_bytes = query_int(query);
	row->parked = query_int(query);
	row->wait.since = query_int(query);
	row->wait.question = query_text(query);
	row->wait.missed_message = query_int(query);
	row->cpu_ms = query_int(query);
	row->limit_hit = query_text(query);
	row->size_is_stale = query_int(query);
	row->try_of = query_text(query);
	row->run_began_at = query_int(query);
	row->run_seconds = query_int(query);
	if (known)
		return 0;
	error_set(err, ERROR_FAILURE, "the database '%s' is damaged at session %lld",
		  query->db->path, (long long)row->id);
	return db_blame_damage(query->db, err);
}

static const char *select_for(const struct session_filter *filter)
{
	if (filter->id)
		return SELECT_SESSIONS " AND s.id = ?1";
	if (filter->unsettled)
		return SELECT_SESSIONS " AND state NOT IN ('ready', 'removed') ORDER BY s.id";
	if (filter->adopted)
		return SELECT_SESSIONS " AND adopted AND state = 'ready' ORDER BY s.id";
	/* Repeated outside the ORs, which no index can serve. */
	if (filter->repo_id && filter->name)
		return SELECT_SESSIONS " AND repo_id = ?2 AND name = ?3 ORDER BY s.id";
	return SELECT_SESSIONS " ORDER BY s.id";
}

int db_sessions_find(struct db *db, const struct session_filter *filter, struct session_rows *rows,
		     struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db, select_for(filter),
			VALUES(INT(filter->id), INT(filter->repo_id), TEXT(filter->name)), err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0)
		if (read_row(&query, VEC_PUSH(rows), err) < 0)
			return -1;
	return more;
}

int db_sessions_total_size(struct db *db, int64_t *bytes, struct error *err)
{
	return query_number(db, "SELECT sum(size_bytes) FROM sessions", NULL, bytes, err);
}

int db_sessions_first_tree(struct db *db, int64_t *id, char **tree, struct error *err)
{
	AUTO(query) query = { 0 };

	if (query_start(&query, db,
			"SELECT id, tree FROM sessions WHERE NOT adopted AND mode <> ?"
			" AND tree <> '' ORDER BY id LIMIT 1",
			VALUES(TEXT(mode_names[MODE_DIRECT])), err) < 0)
		return -1;
	int found = query_step(&query, err);
	if (found <= 0)
		return found;
	*id = query_int(&query);
	*tree = query_text(&query);
	return 0;
}

int db_session_insert(struct db *db, struct session_row *row, struct error *err)
{
	row->state = STATE_CREATING;
	row->created_at = row->last_active_at = time(NULL);
	return query_number(
		db,
		"INSERT INTO sessions (repo_id, name, mode, state, branch, owns_branch, base,"
		" base_commit, sandboxed, created_at, last_active_at, adopted)"
		" VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?10, ?11) RETURNING id",
		VALUES(INT(row->repo_id), TEXT(row->name), TEXT(mode_names[row->mode]),
		       TEXT(state_names[row->state]), TEXT(row->branch), INT(row->owns_branch),
		       TEXT(row->base), TEXT(row->base_commit), INT(row->sandboxed),
		       INT(row->created_at), INT(row->adopted)),
		&row->id, err);
}

int db_session_reinsert(struct db *db, const struct session_row *row, struct error *err)
{
	if (query_run(db,
		      "INSERT INTO sessions (id, repo_id, name, mode, state, branch, owns_branch,"
		      " base, base_commit, sandboxed, created_at, last_active_at)"
		      " VALUES (?, ?, '', '', 'removed', '', 0, '', '', 0, 0, ?)",
		      VALUES(INT(row->id), INT(row->repo_id), INT(row->last_active_at)), err) < 0)
		return -1;
	return db_session_save(db, row, err);
}

int db_session_delete(struct db *db, int64_t id, struct error *err)
{
	return query_run(db, "DELETE FROM sessions WHERE id = ?", VALUES(INT(id)), err);
}

int db_session_save(struct db *db, const struct session_row *row, struct error *err)
{
	return query_run(
		db,
		"UPDATE sessions SET repo_id = ?, pool_id = nullif(?, 0), name = ?, mode = ?,"
		" state = ?, tree = ?, link = ?, branch = ?, owns_branch = ?, base = ?,"
		" base_commit = ?, sandboxed = ?, pinned = ?, adopted = ?, created_at = ?,"
		" removed_at = nullif(?, 0), removal_reason = ?, agent = ?, prompt = ? WHERE id = "
		"?",
		VALUES(INT(row->repo_id), INT(row->pool_id), TEXT(row->name),
		       TEXT(mode_names[row->mode]), TEXT(state_names[row->state]), TEXT(row->tree),
		       TEXT(row->link), TEXT(row->branch), INT(row->owns_branch), TEXT(row->base),
		       TEXT(row->base_commit), INT(row->sandboxed), INT(row->pinned),
		       INT(row->adopted), INT(row->created_at), INT(row->removed_at),
		       TEXT(row->removal_reason), TEXT(row->agent), TEXT(row->prompt),
		       INT(row->id)),
		err);
}

int db_session_set_run(struct db *db, int64_t id, enum run_state run, int exit_code,
		       struct error *err)
{
	return query_run(
		db,
		"UPDATE sessions SET run = ?1, exit_code = iif(?1 = 'exited', ?2, NULL),"
		" last_active_at = ?3, parked = parked AND ?1 <> 'started',"
		" run_seconds = run_seconds + iif(run = 'started' AND ?1 <> 'started',"
		"  max(coalesce(nullif(waiting_since, 0), ?3) - coalesce(run_began_at, ?3), 0), 0),"
		" run_began_at = ?3,"
		" waiting_since = NULL, question = NULL, missed_message = NULL,"
		" limit_hit = iif(?1 = 'exited', limit_hit, NULL) WHERE id = ?4",
		VALUES(TEXT(run_names[run]), INT(exit_code), INT(time(NULL)), INT(id)), err);
}

int db_session_set_run_seconds(struct db *db, int64_t id, int64_t seconds, struct error *err)
{
	return query_run_unsynced(db, "UPDATE sessions SET run_seconds = ? WHERE id = ?",
				  VALUES(INT(seconds), INT(id)), err);
}

int db_session_set_try_of(struct db *db, int64_t id, const char *stem, struct error *err)
{
	return query_run(db, "UPDATE sessions SET try_of = ? WHERE id = ?",
			 VALUES(TEXT(stem), INT(id)), err);
}

int db_session_touch(struct db *db, int64_t id, struct error *err)
{
	return query_run_unsynced(
		db, "UPDATE sessions SET last_active_at = ?, size_is_stale = 1 WHERE id = ?",
		VALUES(INT(time(NULL)), INT(id)), err);
}

int db_session_set_size(struct db *db, int64_t id, int64_t bytes, time_t when, struct error *err)
{
	return query_run_unsynced(db,
				  "UPDATE sessions SET size_bytes = ?, size_checked_at = ?, "
				  "size_is_stale = 0 WHERE id = ?",
				  VALUES(INT(bytes), INT(when), INT(id)), err);
}

int db_session_set_pr(struct db *db, int64_t id, const struct pr_row *pr, struct error *err)
{
	return query_run_unsynced(
		db,
		"UPDATE sessions SET pr_number = nullif(?, 0), pr_state = ?, pr_url = ?,"
		" pr_checks = ?, pr_review = ? WHERE id = ?",
		VALUES(INT(pr->number), TEXT(pr->state), TEXT(pr->url), TEXT(pr->checks),
		       TEXT(pr->review), INT(id)),
		err);
}

int db_session_set_parked(struct db *db, int64_t id, bool parked, struct error *err)
{
	return query_run(db, "UPDATE sessions SET parked = ? WHERE id = ?",
			 VALUES(INT(parked), INT(id)), err);
}

int db_session_add_use(struct db *db, int64_t id, int64_t cpu_ms, const char *limit_hit,
		       struct error *err)
{
	return query_run_unsynced(db,
				  "UPDATE sessions SET cpu_ms = cpu_ms + ?, limit_hit = "
				  "coalesce(?, limit_hit) WHERE id = ?",
				  VALUES(INT(cpu_ms), TEXT(limit_hit), INT(id)), err);
}

int db_session_set_wait(struct db *db, int64_t id, const struct wait_row *wait, struct error *err)
{
	return query_run_unsynced(
		db,
		"UPDATE sessions SET waiting_since = ?, question = ?, missed_message = ? WHERE id "
		"= ?",
		VALUES(INT(wait->since), TEXT(wait->question), INT(wait->missed_message), INT(id)),
		err);
}

int db_session_set_outlook(struct db *db, int64_t id, const struct outlook_row *outlook,
			   struct error *err)
{
	return query_run_unsynced(
		db,
		"UPDATE sessions SET ahead = iif(?, ?, NULL), behind = ?, "
		"uncommitted = ?, lines_added = ?,"
		" lines_removed = ?, base_conflict = iif(?, ?, NULL), check_state = ? WHERE id = ?",
		VALUES(INT(outlook->is_known), INT(outlook->ahead), INT(outlook->behind),
		       INT(outlook->uncommitted), INT(outlook->lines_added),
		       INT(outlook->lines_removed), INT(outlook->knows_conflicts),
		       INT(outlook->base_conflict), TEXT(outlook->check), INT(id)),
		err);
}

int db_session_forget_rivals(struct db *db, int64_t id, struct error *err)
{
	return query_run_unsynced(db,
				  "DELETE FROM conflicts WHERE session_id = ?1 OR other_id = ?1",
				  VALUES(INT(id)), err);
}

int db_session_add_rival(struct db *db, int64_t id, int64_t other_id, struct error *err)
{
	return query_run_unsynced(db, "INSERT OR IGNORE INTO conflicts VALUES (?1, ?2), (?2, ?1)",
				  VALUES(INT(id), INT(other_id)), err);
}

int db_session_set_checkpoint_bytes(struct db *db, int64_t id, int64_t bytes, struct error *err)
{
	return query_run_unsynced(db, "UPDATE sessions SET checkpoint_bytes = ? WHERE id = ?",
				  VALUES(INT(bytes), INT(id)), err);
}

void outlook_row_free(struct outlook_row *outlook)
{
	free(outlook->rivals);
	free(outlook->check);
	*outlook = (struct outlook_row){ 0 };
}

void session_row_free(struct session_row *row)
{
	char *owned[] = { row->repo_path,     row->host_git_dir, row->name,
			  row->tree,          row->link,         row->branch,
			  row->base,          row->base_commit,  row->removal_reason,
			  row->pr.state,      row->pr.url,       row->agent,
			  row->prompt,        row->pr.checks,    row->pr.review,
			  row->wait.question, row->limit_hit,    row->try_of };

	outlook_row_free(&row->outlook);
	for (size_t i = 0; i < ARRAY_LEN(owned); i++)
		free(owned[i]);
	*row = (struct session_row){ 0 };
}

void session_rows_free(struct session_rows *rows)
{
	VEC_EACH(row, rows)
		session_row_free(row);
	VEC_FREE(rows);
}
