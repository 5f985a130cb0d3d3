#include "sessions/lifecycle/adopt_tree.h"

#include <string.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "db/repos.h"
#include "sessions/lifecycle/adopt_base.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/store/names.h"
#include "sessions/store/pools.h"
#include "sessions/store/row_backup.h"
#include "worktree/git/operation.h"
#include "worktree/private/link.h"
#include "worktree/private/seed.h"
#include "worktree/private/sparse.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/sync_base.h"

int adopt_tree_owner(struct store *store, const char *tree, int64_t *id, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	*id = 0;
	if (db_sessions_find(&store->db, &(struct session_filter){ 0 }, &rows, err) < 0)
		return -1;
	VEC_EACH(row, &rows)
		if (session_is_present(row) && str_eq(row->tree, tree))
			*id = row->id;
	return 0;
}

static int read_head(const struct git *host, const char *link, struct git_head *head,
		     struct error *err)
{
	const char *operation = operation_in_progress(link);

	if (git_head_read(host, head, err) < 0)
		return -1;
	if (!oid_is_set(&head->oid))
		return err_set(err, "its branch has no commit yet: make one first");
	if (head->ref && !str_starts(head->ref, "refs/heads/"))
		return err_set(err, "its HEAD is '%s', which is no branch: switch to one first",
			       head->ref);
	if (operation && !head->ref)
		return err_set(err, "%s is in progress and hides its branch: finish that first",
			       operation);
	return 0;
}

/* A detached worktree's session names a branch that does not exist, so that none ever moves. */
static int choose_branch(const struct git *host, const struct git_head *head,
			 struct session_row *row, struct error *err)
{
	auto_free char *ref =
		head->ref ? str_dup(head->ref) : str_format("refs/heads/detached/%s", row->name);
	struct oid taken = { 0 };

	for (int number = 2; !head->ref; number++) {
		if (git_resolve(host, ref, &taken, err) < 0)
			return -1;
		if (!oid_is_set(&taken))
			break;
		str_take(&ref, str_format("refs/heads/detached/%s-%d", row->name, number));
	}
	row->branch = str_dup(str_after(ref, "refs/heads/"));
	return 0;
}

/* As for any new session, an id that has left a folder or refs behind is passed over. */
static int insert_row(struct store *store, const struct git *host, struct session *session,
		      struct error *err)
{
	for (;;) {
		AUTO(refs) refs = { 0 };

		if (db_session_insert(&store->db, &session->row, err) < 0)
			return -1;
		session_locate(store, session);
		if (refs_list(host, session->space.durable, false, &refs, err) < 0)
			return -1;
		if (!refs.len && !fs_exists(AT_FDCWD, session->space.dir))
			return 0;
		if (db_session_delete(&store->db, session->row.id, err) < 0)
			return -1;
	}
}

/*
 * Until the adoption is complete, the stored row names a tree inside the session's own folder and
 * no link. So whoever undoes it after a crash cannot even find the user's worktree.
 */
static int record_intent(struct store *store, const struct git *host, struct session *session,
			 struct lock *change, struct error *err)
{
	if (insert_row(store, host, session, err) < 0 ||
	    lock_take(change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    pools_assign(store, session, err) < 0)
		return -1;
	auto_free char *nowhere = path_join(session->space.dir, "work/none");
	struct session_row intent = session->row;
	intent.tree = nowhere;
	intent.link = NULL;
	session_locate(store, session);
	return db_session_save(&store->db, &intent, err);
}

static int detach(const struct workspace *space, const struct oid *commit, struct error *err)
{
	auto_free char *line = str_format("%s\n", commit->hex);
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);

	if (dir < 0 || fs_replace(dir, "HEAD", line, strlen(line), 0666, err) < 0)
		return -1;
	return unlinkat(dir, space->branch, 0) < 0 ? err_sys(err, "cannot detach HEAD") : 0;
}

static int seed_at_head(const struct workspace *space, struct git_head *head, struct error *err)
{
	struct sync_base agreed = { .host = *head };
	struct workspace at_head = *space;
	AUTO(seed_source) source = { 0 };

	if (head->ref)
		agreed.branch = head->oid;
	at_head.base_commit = head->oid.hex;
	if (row_backup_begin_folder(space->dir, err) < 0 || fetch_begin(space, false, err) < 0 ||
	    seed_source_read(&source, space->common_dir, space->link, err) < 0 ||
	    seed_git_dir(&at_head, &source, err) < 0 ||
	    (!head->ref && detach(space, &head->oid, err) < 0))
		return -1;
	return sync_base_save(space, &agreed, err);
}

/* From HEAD, not from the host's index, whose flags and cached times could hide an edit. */
static int make_index(const struct workspace *space, struct error *err)
{
	AUTO(snapshot) snapshot = { 0 };
	AUTO(confined_git) confined = { 0 };
	int status = 0;

	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0 ||
	    git_run(&confined.git, err, .args = ARGV("read-tree", "HEAD")) < 0 ||
	    sparse_follow_host(&confined, NULL, err) < 0 ||
	    git_run(&confined.git, err, .args = ARGV("update-index", "-q", "--refresh"),
		    .status = &status, .timeout_ms = PROC_NO_TIMEOUT) < 0 ||
	    snapshot_take(&confined, &snapshot, err) < 0)
		return -1;
	return fetch_save(&confined, &snapshot, NULL, err);
}

/* The sandbox mounts the private git directory at the very path that this file spells. */
static int make_pointer_absolute(const struct store *store, const struct workspace *space,
				 struct error *err)
{
	if (link_tree_is_pointed(space))
		return 0;
	if (link_point_tree(space, err) < 0)
		return -1;
	store_note(store,
		   "The .git file in '%s' now names the same git directory by its full path.",
		   space->tree);
	return 0;
}

static int describe(struct store *store, const struct git *host, struct git_head *head,
		    struct session_row *row, struct error *err)
{
	int64_t owner = 0;

	if (adopt_tree_owner(store, row->tree, &owner, err) < 0)
		return -1;
	if (owner)
		return err_set(err, "another command has just adopted it");
	row->mode = MODE_WORKTREE;
	row->adopted = true;
	row->name = names_from(path_basename(row->tree));
	if (read_head(host, row->link, head, err) < 0 || names_make_unique(store, row, err) < 0 ||
	    choose_branch(host, head, row, err) < 0)
		return -1;
	return adopt_find_base(host, head, row, err);
}

int adopt_tree(struct store *store, struct session *session, struct error *err)
{
	const struct workspace *space = &session->space;
	struct session_row *row = &session->row;
	auto_error trouble = { 0 };
	AUTO(session) intent = { 0 };
	AUTO(lock) change = { 0 };
	AUTO(lock) repo = { 0 };
	AUTO(git_head) head = { 0 };
	AUTO(git) host = { 0 };

	if (path_within(store->root, row->tree))
		return err_set(err, "the store lies inside it");
	git_on_host_side(&host, row->host_git_dir, row->link);
	/* Held to the end, as nothing else tells a second adoption that this tree is taken. */
	if (db_repo_ensure(&store->db, row->host_git_dir, row->repo_path, &row->repo_id, err) < 0 ||
	    lock_take(&repo, store, LOCK_REPO, row->repo_id, err) < 0 ||
	    describe(store, &host, &head, row, err) < 0 || db_begin(&store->db, err) < 0 ||
	    db_end(&store->db, record_intent(store, &host, session, &change, err), err) < 0)
		return -1;
	if (seed_at_head(space, &head, err) < 0 || make_pointer_absolute(store, space, err) < 0 ||
	    make_index(space, err) < 0 || flush_path(space->dir, err) < 0 ||
	    session_measure(store, session, err) < 0 ||
	    session_enter(store, session, STATE_READY, err) < 0) {
		lock_free(&repo);
		if (session_load(store, row->id, &intent, &trouble) < 0 ||
		    session_erase(store, &intent, &trouble) < 0)
			store_note(store, "The next command will finish tidying up: %s",
				   trouble.message);
		return -1;
	}
	if (link_lock(space, &trouble) < 0)
		store_note(store, "The worktree could not be locked: %s", trouble.message);
	return 0;
}
