#include "sessions/work/outlook.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "base/text.h"
#include "base/trace.h"
#include "sessions/work/check_record.h"
#include "worktree/checkpoint/as_committed.h"
#include "worktree/checkpoint/changes.h"

/* In the session's folder, a list: a commit of all its work, and then the paths that it touches. */
#define RECORD "outlook"

enum trial { TRIAL_UNKNOWN, TRIAL_CLEAN, TRIAL_CONFLICT };

static bool overlap(const struct strv *a, const struct strv *b)
{
	VEC_EACH(path, a)
		if (path_within_any(*path, b) || path_holds_any(*path, b))
			return true;
	return false;
}

/* Git can merge without a work tree only from 2.38 on. */
static enum trial try_merge(const struct git *git, const char *ours, const char *theirs)
{
	auto_buf out = { 0 };
	int status = 0;

	if (git_run(git, NULL,
		    .args = ARGV("-c", "core.fsync=none", "merge-tree", "--write-tree",
				 "--no-messages", ours, theirs),
		    .out = &out, .status = &status) < 0 ||
	    !out.len)
		return TRIAL_UNKNOWN;
	return status ? TRIAL_CONFLICT : TRIAL_CLEAN;
}

static int list_paths(const struct git *git, const struct oid *from, const struct oid *to,
		      struct strv *paths, struct error *err)
{
	auto_buf out = { 0 };

	if (git_run(git, err,
		    .args = ARGV("diff-tree", "-r", "-z", "--name-only", from->hex, to->hex),
		    .out = &out) < 0)
		return -1;
	strv_add_records(paths, &out);
	strv_sort(paths);
	return 0;
}

static int try_base(const struct git *git, const struct changes *changes, const struct oid *base,
		    const struct strv *record, struct outlook_row *row, struct error *err)
{
	auto_strv theirs = { 0 };

	if (row->behind && record->len > 1 &&
	    list_paths(git, &changes->merge_base, base, &theirs, err) < 0)
		return -1;
	enum trial trial =
		overlap(record, &theirs) ? try_merge(git, *record->items, base->hex) : TRIAL_CLEAN;
	row->knows_conflicts = trial != TRIAL_UNKNOWN;
	row->base_conflict = trial == TRIAL_CONFLICT;
	return 0;
}

static int save_record(const struct session *session, const struct strv *record, struct error *err)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_buf bytes = { 0 };

	strv_to_records(record, &bytes);
	unlink(path);
	return fs_create(AT_FDCWD, path, bytes.data, bytes.len, 0600, err);
}

static int64_t count_in_submodules(struct capture *capture, const struct git *git)
{
	int64_t count = 0;

	for (size_t i = 1; i < capture->repos.len; i++) {
		auto_strv paths = { 0 };
		struct oid tree;

		if (as_committed(capture, i, &tree, NULL) == 0)
			list_paths(git, &capture->state.items[i].head.oid, &tree, &paths, NULL);
		count += (int64_t)paths.len;
	}
	return count;
}

/* Uses no database. */
static int work_out(struct session_capture *now, struct outlook_row *row, struct error *err)
{
	const struct oid *head = &now->capture.state.items->head.oid;
	struct oid base = session_base_tip(now->session);
	struct oid tip = session_work_tip(now);
	struct distance distance = { 0 };
	AUTO(changes) changes = { 0 };
	auto_strv uncommitted = { 0 };
	auto_strv record = { 0 };
	AUTO(git) git = { 0 };
	struct oid work = *head;

	vault_reader(&now->capture.vault, NULL, &git);
	if (!oid_is_set(head) || changes_since_base(&now->capture, head, &base, &changes, err) < 0)
		return oid_is_set(head) ? -1 : 0;
	if (!oid_is_set(&base))
		base = changes.merge_base;
	distance.ahead = (size_t)changes.commits;
	if (((!oid_eq(&base, &changes.merge_base) || !oid_eq(&tip, head)) &&
	     git_distance(&git, tip.hex, base.hex, &distance, err) < 0) ||
	    ((changes.len || changes.commits) &&
	     list_paths(&git, head, &changes.tree, &uncommitted, err) < 0) ||
	    (uncommitted.len &&
	     vault_commit(&now->capture.vault, &changes.tree, head, &work, err) < 0))
		return -1;
	*row = (struct outlook_row){ .is_known = true,
				     .ahead = (int64_t)distance.ahead,
				     .behind = (int64_t)distance.behind,
				     .uncommitted =
					     (int64_t)(uncommitted.len + now->capture.unread.len) +
					     count_in_submodules(&now->capture, &git),
				     .check = str_dup(check_state_name(check_record_for(
					     now->session, &now->config, &changes.tree, true))) };
	strv_add(&record, work.hex);
	VEC_EACH(change, &changes) {
		strv_add(&record, change->path);
		row->lines_added += MAX(change->added, 0);
		row->lines_removed += MAX(change->removed, 0);
	}
	return save_record(now->session, &record, err) < 0
		       ? -1
		       : try_base(&git, &changes, &base, &record, row, err);
}

struct side {
	const struct session *session;
	struct oid work;
	struct strv paths;
	bool is_fresh;
};

struct pair {
	const struct side *a, *b;
	enum trial trial;
};

struct pairing {
	struct parallel job;
	struct sessions all;
	struct side *sides;
	struct pair *items;
	size_t len, cap;
};

static void pairing_free(struct pairing *pairing)
{
	for (size_t i = 0; pairing->sides && i < pairing->all.len; i++)
		strv_free(&pairing->sides[i].paths);
	free(pairing->sides);
	free(pairing->items);
	sessions_free(&pairing->all);
}

static void load_side(const struct session *session, const struct sessions *fresh,
		      struct side *side)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_strv record = { 0 };

	side->session = session;
	VEC_EACH(one, fresh)
		side->is_fresh = side->is_fresh || one->row.id == session->row.id;
	if (session->row.state == STATE_READY && fs_load_list(AT_FDCWD, path, &record, NULL) == 0 &&
	    record.len && oid_parse(&side->work, *record.items))
		strv_add_all(&side->paths, strv_argv(&record) + 1);
	strv_sort(&side->paths);
}

static int try_pair(struct parallel *job, size_t index, size_t worker UNUSED,
		    struct error *err UNUSED)
{
	struct pair *pair = &CONTAINER_OF(job, struct pairing, job)->items[index];
	AUTO(vault) vault = { 0 };
	AUTO(git) git = { 0 };

	if (vault_open(&vault, &pair->a->session->space, NULL) < 0)
		return 0;
	vault_reader(&vault, &pair->b->session->space, &git);
	pair->trial = try_merge(&git, pair->a->work.hex, pair->b->work.hex);
	return 0;
}

/* One that has more of the base brings the base's conflict into their trial merge. */
static bool would_blame_base(const struct side *a, const struct side *b)
{
	return a->session->row.outlook.base_conflict &&
	       a->session->row.outlook.behind > b->session->row.outlook.behind;
}

/* Only pairs that touch the same paths, and of which one has just been looked at, are merged. */
static int find_rivals(struct store *store, const struct sessions *fresh, int64_t repo_id,
		       struct error *err)
{
	AUTO(pairing) pairing = { .job.run = try_pair };

	if (sessions_load(store, &(struct session_filter){ .repo_id = repo_id }, &pairing.all,
			  err) < 0)
		return -1;
	struct side *sides = pairing.sides = mem_alloc((pairing.all.len + 1) * sizeof(*sides));
	for (size_t i = 0; i < pairing.all.len; i++)
		load_side(&pairing.all.items[i], fresh, &sides[i]);
	for (const struct side *a = sides; a < sides + pairing.all.len; a++)
		for (const struct side *b = sides; a->is_fresh && b < sides + pairing.all.len; b++)
			if ((!b->is_fresh || b > a) &&
			    a->session->row.repo_id == b->session->row.repo_id &&
			    overlap(&a->paths, &b->paths) && !would_blame_base(a, b) &&
			    !would_blame_base(b, a))
				*VEC_PUSH(&pairing) = (struct pair){ a, b, TRIAL_UNKNOWN };
	if (parallel_each(&pairing.job, pairing.len, err) < 0)
		return -1;
	for (const struct side *side = sides; side < sides + pairing.all.len; side++)
		if (side->is_fresh && side->session->row.outlook.rivals &&
		    db_session_forget_rivals(&store->db, side->session->row.id, err) < 0)
			return -1;
	VEC_EACH(pair, &pairing)
		if (pair->trial == TRIAL_CONFLICT &&
		    db_session_add_rival(&store->db, pair->a->session->row.id,
					 pair->b->session->row.id, err) < 0)
			return -1;
	return 0;
}

int outlook_update(struct store *store, struct session_capture *now, struct error *err)
{
	TRACE_STEP();
	const struct session *session = now->session;
	AUTO(outlook_row) row = { 0 };

	if (work_out(now, &row, err) < 0 ||
	    db_session_set_outlook(&store->db, session->row.id, &row, err) < 0)
		return -1;
	return find_rivals(store,
			   &(struct sessions){ .items = (struct session *)session, .len = 1 },
			   session->row.repo_id, err);
}

struct refresh {
	struct parallel job;
	const struct store *store;
	const struct sessions *list;
	struct outlook_row *rows;
};

static int refresh_one(struct parallel *job, size_t index, size_t worker UNUSED,
		       struct error *err UNUSED)
{
	const struct refresh *refresh = CONTAINER_OF(job, struct refresh, job);
	const struct session *session = &refresh->list->items[index];
	AUTO(session_capture) now = { 0 };
	auto_error failure = { 0 };

	if (session->row.state == STATE_READY && !session->space.direct &&
	    (session_capture_take(&now, refresh->store, session, &failure) < 0 ||
	     work_out(&now, &refresh->rows[index], &failure) < 0))
		trace("cannot tell how '%s' stands: %s", session->row.name, failure.message);
	return 0;
}

void outlook_refresh(struct store *store, const struct sessions *list)
{
	TRACE_STEP();
	auto_free struct outlook_row *rows = mem_alloc((list->len + 1) * sizeof(*rows));
	struct refresh refresh = { { refresh_one }, store, list, rows };
	auto_error failure = { 0 };

	parallel_each(&refresh.job, list->len, NULL);
	for (size_t i = 0; i < list->len; i++) {
		db_session_set_outlook(&store->db, list->items[i].row.id, &rows[i], NULL);
		outlook_row_free(&rows[i]);
	}
	if (list->len &&
	    find_rivals(store, list, list->len > 1 ? 0 : list->items->row.repo_id, &failure) < 0)
		store_note(store, "Cannot tell which sessions would conflict: %s", failure.message);
}

int session_checkpoint(struct store *store, const struct session *session,
		       enum checkpoint_cause cause, struct strv *notes, struct error *err)
{
	TRACE_STEP();
	AUTO(session_capture) now = { 0 };

	if (session->space.direct)
		return 0;
	if (session_capture_take(&now, store, session, err) < 0 ||
	    session_capture_load(&now, err) < 0)
		return -1;
	const struct checkpoint *before =
		checkpoints_find(&now.checkpoints, now.checkpoints.position);
	VEC_EACH(path, &now.capture.unread) {
		auto_free char *shown = text_printable(*path);

		if (!before || !strv_search(&before->state.left_out, *path))
			strv_format(notes, "Checkpoints leave out '%s', which is %s.", shown,
				    strv_search(&now.capture.large, *path)
					    ? "over 50 MB"
					    : "masked, or a repository");
	}
	if (session_capture_save(&now, store, cause, NULL, err) < 0)
		return -1;
	return cause == CAUSE_START ? 0 : outlook_update(store, &now, err);
}
