/* The rows that describe sessions. Times are seconds since the epoch, and 0 where unknown. */
#pragma once

#include <time.h>

#include "db/db.h"

enum session_mode {
	MODE_WORKTREE,
	MODE_CLONE,
	MODE_DIRECT, /* the tree is the user's own checkout, and never ours to change */
};

/* All but READY and REMOVED are intents: whoever finds one with its lock free settles it. */
enum session_state {
	STATE_CREATING, /* undone */
	STATE_READY,
	STATE_REMOVING, /* the tree may be aside, and is whole: undone */
	STATE_DELETING, /* the second check has passed: finished */
	STATE_REMOVED,
	STATE_RESTORING, /* being rebuilt inside the archive: undone */
	STATE_PLACING,   /* rebuilt, and moving into place: finished */
	STATE_PURGING,   /* finished */
};

enum run_state {
	RUN_NONE,    /* never run, restored, or stopped */
	RUN_STARTED, /* with no lock held, its supervisor died */
	RUN_EXITED,
};

struct pr_row {
	int64_t number; /* 0 if none is known */
	char *state;
	char *url;
	char *checks; /* "passed", "failed" or "pending"; NULL if unknown */
	char *review; /* likewise NULL if unknown */
};

/* How a session's work stands, as of its last turn or refresh. */
struct outlook_row {
	bool is_known;
	int64_t ahead, behind; /* commits, against its base on the host */
	int64_t uncommitted;   /* paths */
	int64_t lines_added, lines_removed;
	bool knows_conflicts, base_conflict;
	char *rivals; /* the other sessions that it would conflict with, a name on each line; or
			 NULL */
	char *check;  /* "passed", "failed" or "stale"; NULL if it was never checked */
};

/* What a live agent waits for. It holds only while the session's status says that it waits. */
struct wait_row {
	time_t since;
	char *question;         /* NULL at its prompt */
	int64_t missed_message; /* the last that was typed, if it gave no sign of taking it; or 0 */
};

struct session_row {
	int64_t id;
	int64_t repo_id;
	int64_t pool_id;    /* 0 while removed */
	char *repo_path;    /* the main checkout, or the git directory if there is none */
	char *host_git_dir; /* the repository's common git directory */
	char *name;
	enum session_mode mode;
	enum session_state state;
	char *tree;
	char *link;       /* where the tree's .git file points */
	char *branch;     /* without refs/heads/ */
	bool owns_branch; /* we made it on the host */
	char *base;       /* as the user named it */
	char *base_commit;
	bool sandboxed;
	bool pinned;
	bool adopted; /* another tool made the tree, which lies outside the store */
	enum run_state run;
	int exit_code;       /* of RUN_EXITED */
	time_t run_began_at; /* of RUN_STARTED */
	int64_t run_seconds; /* of the runs that have ended, each up to its last wait */
	int64_t size_bytes;
	time_t size_checked_at;
	time_t created_at;
	time_t last_active_at;
	time_t removed_at;
	char *removal_reason;
	struct pr_row pr;
	struct outlook_row outlook;
	struct wait_row wait;
	int64_t cpu_ms;     /* of the commands that have ended */
	bool size_is_stale; /* a command has run since the size was taken */
	char *limit_hit;    /* the name of the limit that ended the last run, or NULL */
	int64_t checkpoint_bytes;
	bool parked;  /* its agent was stopped for sitting idle, and a message wakes it */
	char *try_of; /* the name that it shares with other tries of its task, or NULL */
	char *agent;  /* the name of its preset, or NULL */
	char *prompt; /* the first one, or NULL */
};

struct session_rows {
	struct session_row *items;
	size_t len, cap;
};

/* Zeroed members match everything. Set at most one of `id`, `unsettled` and `adopted`. */
struct session_filter {
	int64_t id;
	int64_t repo_id;
	const char *name;
	bool unsettled; /* only intents */
	bool adopted;   /* only those with a tree outside the store */
};

/* Append the matching rows, oldest first. */
int db_sessions_find(struct db *db, const struct session_filter *filter, struct session_rows *rows,
		     struct error *err);

/* The stored sizes of all sessions, added up. */
int db_sessions_total_size(struct db *db, int64_t *bytes, struct error *err);
/* The oldest session with a tree in the store; *tree stays NULL if none has. The caller frees. */
int db_sessions_first_tree(struct db *db, int64_t *id, char **tree, struct error *err);
/* Insert in STATE_CREATING, and set row->id. */
int db_session_insert(struct db *db, struct session_row *row, struct error *err);
/* Insert a row that was lost, with its id and state. Its repository and pool must have theirs. */
int db_session_reinsert(struct db *db, const struct session_row *row, struct error *err);
int db_session_delete(struct db *db, int64_t id, struct error *err);

/* Store all but its runs, size and pull request: the columns that a label holds too. */
int db_session_save(struct db *db, const struct session_row *row, struct error *err);

/* Also marks the session as active now. */
int db_session_set_run(struct db *db, int64_t id, enum run_state run, int exit_code,
		       struct error *err);
/* Its files have just changed, so its size is stale too. */
int db_session_touch(struct db *db, int64_t id, struct error *err);
int db_session_set_try_of(struct db *db, int64_t id, const char *stem, struct error *err);
int db_session_set_parked(struct db *db, int64_t id, bool parked, struct error *err);
/* A power cut may undo these, which only save asking again. */
int db_session_set_run_seconds(struct db *db, int64_t id, int64_t seconds, struct error *err);
int db_session_add_use(struct db *db, int64_t id, int64_t cpu_ms, const char *limit_hit,
		       struct error *err);
int db_session_set_wait(struct db *db, int64_t id, const struct wait_row *wait, struct error *err);
int db_session_set_outlook(struct db *db, int64_t id, const struct outlook_row *outlook,
			   struct error *err);
int db_session_forget_rivals(struct db *db, int64_t id, struct error *err);
int db_session_add_rival(struct db *db, int64_t id, int64_t other_id, struct error *err);
int db_session_set_checkpoint_bytes(struct db *db, int64_t id, int64_t bytes, struct error *err);
int db_session_set_size(struct db *db, int64_t id, int64_t bytes, time_t when, struct error *err);
int db_session_set_pr(struct db *db, int64_t id, const struct pr_row *pr, struct error *err);

const char *session_mode_name(enum session_mode mode);
const char *session_state_name(enum session_state state);
/* False if the word is not one of those. */
bool session_mode_parse(const char *word, enum session_mode *mode);
bool session_state_parse(const char *word, enum session_state *state);

void outlook_row_free(struct outlook_row *outlook);
void session_row_free(struct session_row *row);
void session_rows_free(struct session_rows *rows);
