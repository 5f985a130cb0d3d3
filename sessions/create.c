#include "sessions/create.h"

#include "base/fs.h"
#include "base/str.h"
#include "db/repos.h"
#include "sessions/direct.h"
#include "sessions/locks.h"
#include "sessions/measure.h"
#include "sessions/pools.h"
#include "sessions/purge.h"
#include "sessions/settings.h"
#include "worktree/agreement.h"
#include "worktree/checkout.h"
#include "worktree/fetch.h"
#include "worktree/include.h"
#include "worktree/link.h"
#include "worktree/seed.h"

/* Another store, or one whose database was lost, may have used this id. Its work stays untouched.
 */
static int id_is_free(const struct workspace *space, bool *is_free, struct error *err)
{
	AUTO(refs) refs = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	if (refs_list(&host, space->durable, false, &refs, err) < 0)
		return -1;
	*is_free = !refs.len && !fs_exists(AT_FDCWD, space->dir);
	return 0;
}

static int insert_row(struct store *store, struct session *session, struct lock *change,
		      struct error *err)
{
	struct session_row *row = &session->row;
	bool is_free = false;

	while (!is_free) {
		if (db_session_insert(&store->db, row, err) < 0)
			return -1;
		session_locate(store, session);
		if (id_is_free(&session->space, &is_free, err) < 0 ||
		    (!is_free && db_session_delete(&store->db, row->id, err) < 0))
			return -1;
	}
	if (!session->space.direct)
		row->tree = str_format("%s/work/%s", session->space.dir, row->name);
	/* Out of the usual order, but nobody can be holding the lock of a row they cannot see yet.
	 */
	if (lock_take(change, store, LOCK_CHANGE, row->id, err) < 0 ||
	    (!session->space.direct && pools_assign(store, session, err) < 0))
		return -1;
	return session_enter(store, session, STATE_CREATING, err);
}

static int record_intent(struct store *store, struct session *session, struct lock *change,
			 struct error *err)
{
	if (db_begin(&store->db, err) == 0 &&
	    db_end(&store->db, insert_row(store, session, change, err), err) == 0)
		return 0;
	session->row.id = 0;
	return -1;
}

static int attach_branch(struct session *session, const struct oid *base, struct error *err)
{
	const struct workspace *space = &session->space;
	struct agreement agreed = { .host = { *base, space->branch }, .branch = *base };
	AUTO(git) host = { 0 };

	git_on_host_side(&host, space->common_dir, space->link);
	if (session->row.owns_branch &&
	    refs_swap(&host, space->branch, &(struct oid){ 0 }, base, "sessions: create", err) < 0)
		return -1;
	if (head_attach(&host, space->branch, "sessions: create", err) < 0)
		return -1;
	return agreement_save(space, &agreed, err);
}

/* All that touches the host's repository, and that parallel creations would race on. */
static int register_with_host(struct store *store, const struct start_request *request,
			      struct session *session, struct lock *change, struct error *err)
{
	struct workspace *space = &session->space;
	AUTO(lock) repo = { 0 };
	struct oid base;

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    start_claim_names(store, request, &session->row, err) < 0 ||
	    record_intent(store, session, change, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->dir, 0700, err) < 0)
		return -1;
	if (space->direct)
		return 0;
	oid_parse(&base, space->base_commit);
	if (fetch_begin(space, err) < 0 || link_create(space, &base, err) < 0)
		return -1;
	str_set(&session->row.link, space->link);
	return space->linked ? attach_branch(session, &base, err) : 0;
}

static int fill_tree(const struct store *store, const struct start_request *request,
		     const struct workspace *space, struct error *err)
{
	auto_strv skipped = { 0 };
	int64_t bytes;

	if (seed_git_dir(space, err) < 0)
		return -1;
	/* The host's hooks are the user's own, and no stranger's to read or to set off. */
	if (request->flags->review)
		return seed_drop_hooks(space, err) < 0 ? -1 : checkout_new(space, &bytes, err);
	if (checkout_new(space, &bytes, err) < 0 || include_copy(space, &skipped, err) < 0)
		return -1;
	if (skipped.len)
		store_note(store,
			   "Not copied, though .worktreeinclude names it: %s%s. It is a "
			   "repository, or the tree has something else in its place.",
			   skipped.items[0], skipped.len > 1 ? " and more" : "");
	return 0;
}

static int fill(struct store *store, const struct start_request *request, struct session *session,
		struct error *err)
{
	if ((session->space.direct ? direct_prepare(session, err)
				   : fill_tree(store, request, &session->space, err)) < 0 ||
	    session_flags_save(session, request->flags, err) < 0 ||
	    session_measure(store, session, err) < 0)
		return -1;
	return session_enter(store, session, STATE_READY, err);
}

int session_create(struct store *store, const struct scope *scope,
		   const struct start_request *request, struct session *session, struct error *err)
{
	struct session_row *row = &session->row;
	auto_error leftover = { 0 };
	AUTO(lock) change = { 0 };

	if (!scope->repo.common_dir) {
		error_set(err, ERROR_FAILURE, "%s", scope->why_none);
		return err_hint(err, "Run this in a repository, or name one with -C.");
	}
	reserve_fill(&store->reserve);
	row->mode = request->mode;
	row->sandboxed = request->sandboxed;
	row->git_dir = str_dup(scope->repo.common_dir);
	row->repo_path = str_dup(scope->repo.path);
	if ((row->mode == MODE_DIRECT ? direct_locate(store, scope, row, err)
				      : start_find_base(store, scope, request, row, err)) < 0 ||
	    db_repo_ensure(&store->db, row->git_dir, row->repo_path, &row->repo_id, err) < 0)
		return -1;
	if (register_with_host(store, request, session, &change, err) == 0 &&
	    fill(store, request, session, err) == 0)
		return 0;
	reserve_explain(&store->reserve, err);
	if (!row->id)
		return -1;
	if (session_create_undo(store, session, &leftover) < 0)
		store_note(store, "The next command will finish tidying up: %s", leftover.message);
	return err_wrap(err, "cannot create session '%s'", row->name);
}

int session_create_undo(struct store *store, struct session *session, struct error *err)
{
	const struct workspace *space = &session->space;
	AUTO(lock) repo = { 0 };
	struct oid base;

	oid_parse(&base, space->base_commit);
	/* It may have failed by filling the disk, and undoing takes room too. */
	reserve_borrow(&store->reserve);
	if (space->direct)
		return session_erase(store, session, err);
	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0)
		return -1;
	if (fs_is_dir(AT_FDCWD, space->common_dir) &&
	    (link_remove(space, err) < 0 ||
	     (session->row.owns_branch && link_delete_branch(space, &base, err) < 0)))
		return -1;
	if (pools_leave(store, session, err) < 0)
		return -1;
	lock_free(&repo);
	return session_erase(store, session, err);
}
