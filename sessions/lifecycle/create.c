#include "sessions/lifecycle/create.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"
#include "db/repos.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/creation.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/policy/git_programs.h"
#include "sessions/store/disk.h"
#include "sessions/store/durable.h"
#include "sessions/store/measure.h"
#include "sessions/store/pools.h"
#include "sessions/store/row_backup.h"
#include "sessions/work/direct.h"
#include "sessions/work/sync.h"
#include "worktree/checkout/checkout.h"
#include "worktree/checkout/partial.h"
#include "worktree/checkpoint/checkpoints.h"
#include "worktree/files/size.h"
#include "worktree/inspect/edits.h"
#include "worktree/private/hooks.h"
#include "worktree/private/lfs.h"
#include "worktree/private/link.h"
#include "worktree/private/snapshot.h"
#include "worktree/submodule/populate.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/sync_base.h"

static void creation_free(struct creation *creation)
{
	lock_free(&creation->change);
	seed_source_free(&creation->source);
}

static int insert_row(struct creation *creation, struct error *err)
{
	struct store *store = creation->store;
	struct session *session = creation->session;
	struct session_row *row = &session->row;

	if (session_insert(store, session, &creation->source.refs, err) < 0)
		return -1;
	if (!session->space.direct)
		row->tree = str_format("%s/work/%s", session->space.dir, row->name);
	/* This breaks the lock order, which is safe: nobody else can see the row yet. */
	if (lock_take(&creation->change, store, LOCK_CHANGE, row->id, err) < 0 ||
	    (!session->space.direct && pools_assign(store, session, err) < 0))
		return -1;
	return session_enter(store, session, STATE_CREATING, err);
}

static int record_intent(struct creation *creation, struct error *err)
{
	struct db *db = &creation->store->db;

	if (db_begin(db, err) == 0 && db_end(db, insert_row(creation, err), err) == 0)
		return 0;
	creation->session->row.id = 0;
	return -1;
}

/* All that touches the host's repository, and that parallel creations would race on. */
static int register_with_host(struct creation *creation, struct error *err)
{
	TRACE_STEP();
	struct session_row *row = &creation->session->row;
	struct workspace *space = &creation->session->space;
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, creation->store, LOCK_REPO, row->repo_id, err) < 0 ||
	    seed_source_read(&creation->source, row->host_git_dir, creation->repo->git_dir, err) <
		    0 ||
	    start_claim_names(creation->store, creation->request, &creation->source.refs, row,
			      err) < 0 ||
	    record_intent(creation, err) < 0 || row_backup_begin_folder(space->dir, err) < 0)
		return -1;
	if (space->direct)
		return 0;
	bool plain = row->owns_branch && register_is_enough(&creation->source.settings);
	if (!plain)
		trace("fallback: git adds the worktree, since the branch exists or the repository "
		      "is unusual");
	if (fetch_begin(space, row->owns_branch, err) < 0 ||
	    (plain ? register_worktree(space, err)
		   : link_create(space, NULL, creation->repo->git_dir, err)) < 0)
		return -1;
	str_set(&row->link, space->link);
	return 0;
}

static int add_submodules(const struct creation *creation, int64_t *tree_bytes, struct error *err)
{
	enum { MAX_NOTES = 5 };
	AUTO(population) population = { .without_hooks = creation->request->flags->review };
	const struct strv *empty = &population.left_empty;

	if (populate_submodules(&creation->session->space, &population, err) < 0)
		return -1;
	if (population.filled)
		*tree_bytes = -1;
	for (size_t i = 0; i < empty->len && i < MAX_NOTES; i++)
		store_note(creation->store, "Submodule left empty: %s.", empty->items[i]);
	if (empty->len > MAX_NOTES)
		store_note(creation->store, "So were %zu more.", empty->len - MAX_NOTES);
	if (empty->len)
		store_note(
			creation->store,
			"To download what is missing, run `git submodule update --init "
			"--recursive` in your checkout before `sessions new`, or in the session.");
	return 0;
}

static bool may_download(const struct start_request *request)
{
	/* A commit that is given is the head of a pull request, which has just been fetched. */
	return request->fetch || (request->commit && !request->is_offline);
}

/* A checkout has no network, so the host must first have all that it will need. */
static int provide_objects(const struct creation *creation, struct error *err)
{
	TRACE_STEP();
	const struct workspace *space = &creation->session->space;
	const struct repo *online = may_download(creation->request) ? creation->repo : NULL;

	if (partial_is_set_up(&creation->source.settings) &&
	    partial_provide(space, online, err) < 0)
		return -1;
	if (!online || !git_settings_get(&creation->source.settings, "filter.lfs.smudge"))
		return 0;
	return lfs_provide(space, online, err);
}

/* *tree_bytes is negative if the tree has to be measured. */
static int fill_tree(struct creation *creation, int64_t *tree_bytes, struct error *err)
{
	const struct workspace *space = &creation->session->space;
	bool review = creation->request->flags->review;

	creation->source.short_list = review;
	creation->source.has_crypt_key = git_setup_may_have_crypt_key(creation);
	/* The host's hooks are the user's own, and no stranger's to read or to set off. */
	if (seed_git_dir(space, &creation->source, err) < 0 || provide_objects(creation, err) < 0 ||
	    git_setup_find_programs(creation, err) < 0)
		return -1;
	if ((creation->request->spare ? spares_checkout(creation->store, creation->session,
							tree_bytes, &creation->took_spare, err)
				      : checkout_new(space, tree_bytes, err)) < 0)
		return lfs_explain(&creation->source.settings, may_download(creation->request),
				   err);
	if ((space->confined && workspace_use_same_paths(space, err) < 0) ||
	    add_submodules(creation, tree_bytes, err) < 0)
		return -1;
	if (!review && (extras_add(creation, tree_bytes, err) < 0 ||
			hooks_complete(space, &creation->source.settings, err) < 0 ||
			git_programs_record_filters(creation->store, creation->session,
						    &creation->request->config->sandbox, err) < 0))
		return -1;
	git_setup_say_what_is_withheld(creation);
	return 0;
}

static int set_start_folder(const struct creation *creation, struct error *err)
{
	const struct start_request *request = creation->request;
	const struct workspace *space = &creation->session->space;

	if (!request->folder)
		return 0;
	if (fs_has_dir(space->tree, request->folder))
		return workspace_set_start_folder(space, request->folder, err);
	if (request->needs_folder)
		return err_set(err, "--here: its tree has no folder '%s'", request->folder);
	store_note(creation->store, "The session has no folder '%s', so it starts at the top.",
		   request->folder);
	return 0;
}

static int record_size(const struct creation *creation, int64_t tree_bytes, struct error *err)
{
	struct session *session = creation->session;

	if (tree_bytes < 0)
		return session_measure(creation->store, session, err);
	return session_store_size(
		creation->store, session,
		tree_bytes + size_unshared(AT_FDCWD, session->space.private_git_dir), err);
}

/* The records that filling the tree does not read. Their waits for the disk pass beside it. */
struct records {
	struct async_task task;
	const struct creation *creation;
	struct error failure;
};

static void records_free(struct records *records)
{
	async_task_join(&records->task);
	error_free(&records->failure);
}

static void write_records(struct async_task *task)
{
	struct records *self = CONTAINER_OF(task, struct records, task);
	const struct session *session = self->creation->session;

	if (session_flags_save(session, self->creation->request->flags, &self->failure) == 0 &&
	    session->space.linked)
		sync_base_begin(&session->space, &self->failure);
}

static int fill(struct creation *creation, struct error *err)
{
	struct session *session = creation->session;
	AUTO(records) records = { .task.run = write_records, .creation = creation };
	int64_t tree_bytes = -1;

	async_task_start(&records.task);
	if ((session->space.direct ? direct_prepare(session, err)
				   : fill_tree(creation, &tree_bytes, err)) < 0)
		return -1;
	async_task_join(&records.task);
	if (records.failure.message)
		return err_set(err, "%s", records.failure.message);
	if (tree_bytes >= 0)
		checkpoints_mark_pristine(&session->space);
	enum tree_origin origin = creation->took_spare ? TREE_SPARE : TREE_WRITTEN;
	if (set_start_folder(creation, err) < 0 || record_size(creation, tree_bytes, err) < 0 ||
	    durable_begin(creation->store, session, creation->is_warm ? TREE_WARM : origin, err) <
		    0)
		return -1;
	if (!session->space.direct && snapshot_is_as_seeded(&session->space))
		session_note_in_step(session);
	return session_enter(creation->store, session, STATE_READY, err);
}

int session_create(struct store *store, const struct scope *scope,
		   const struct start_request *request, struct session *session, struct error *err)
{
	TRACE_STEP();
	struct session_row *row = &session->row;
	auto_error leftover = { 0 };
	AUTO(edits) edits = { 0 };
	AUTO(creation)
	creation = { .store = store, .request = request, .repo = &scope->repo, .session = session };

	if (!scope->repo.common_dir) {
		error_set(err, ERROR_FAILURE, "%s", scope->why_none);
		return err_hint(err, "Run this in a repository, or name one with -C.");
	}
	if (request->with_changes && scope->session_id)
		return err_set(err, "--with-changes brings the work of your own checkout, and this "
				    "is a session's tree");
	if (!request->commit && !request->with_changes && request->mode != MODE_DIRECT &&
	    !scope->session_id)
		edits_look(&edits, &scope->repo);
	reserve_fill(&store->reserve);
	row->mode = request->mode;
	row->sandboxed = request->sandboxed;
	row->host_git_dir = str_dup(scope->repo.common_dir);
	row->repo_path = str_dup(scope->repo.path);
	if ((row->mode == MODE_DIRECT ? direct_locate(store, scope, row, err)
				      : start_find_base(store, scope, request, row, err)) < 0 ||
	    db_repo_ensure(&store->db, row->host_git_dir, row->repo_path, &row->repo_id, err) < 0)
		return -1;
	if (register_with_host(&creation, err) == 0 && fill(&creation, err) == 0) {
		if (edits_found(&edits))
			store_note(store,
				   "This checkout has uncommitted changes, which the "
				   "session will not see. --with-changes brings them along.");
		return 0;
	}
	disk_explain(store->root, err);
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
	if (space->direct || !row_backup_is_disposable(space->dir))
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
