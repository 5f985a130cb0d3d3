#include "sessions/lifecycle/adopt.h"

#include <string.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/strv.h"
#include "db/repos.h"
#include "db/sessions.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/store/names.h"
#include "sessions/store/orphans.h"
#include "sessions/store/pools.h"
#include "sessions/store/row_backup.h"
#include "sessions/store/session.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs.h"
#include "worktree/private/link.h"
#include "worktree/private/seed.h"
#include "worktree/private/sparse.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/sync_base.h"

/* Worktrees are found by their pointer files, since git in an unknown tree could run anything. */

/* The nearest folder at or above the resolved `path` that has a .git, or NULL. Caller frees. */
static char *adopt_find_top(const char *path)
{
	auto_free char *dir = str_dup(path);

	for (; !str_eq(dir, "/"); str_take(&dir, path_dirname(dir))) {
		auto_free char *dot_git = path_join(dir, ".git");

		if (fs_exists(AT_FDCWD, dot_git))
			return STEAL(dir);
	}
	return NULL;
}

static int broken(struct error *err)
{
	error_set(err, ERROR_FAILURE,
		  "its .git file and its repository do not point to each other");
	return err_hint(
		err,
		"If either has moved, run `git worktree repair` with this path in the repository.");
}

/* Fill in the row's tree, link and repository. Fails unless `tree` is a sound linked worktree. */
static int adopt_locate(const char *tree, struct session_row *row, struct error *err)
{
	row->tree = str_dup(tree);
	row->link = link_git_dir_of(tree);
	if (row->link && !fs_is_dir(AT_FDCWD, row->link))
		return broken(err);
	row->host_git_dir = row->link ? link_common_dir_of(row->link) : NULL;
	if (!row->host_git_dir)
		return err_set(err, "it is a repository's main checkout, which is never removed; "
				    "only linked worktrees can be adopted");
	auto_free char *worktrees = path_join(row->host_git_dir, "worktrees");
	auto_free char *parent = path_dirname(row->link);
	auto_free char *served = link_tree_of(row->link);
	if (!str_eq(parent, worktrees) || !str_eq(served, tree))
		return broken(err);
	if (path_within(row->host_git_dir, tree))
		return err_set(err, "its repository lies inside it");
	row->repo_path = str_eq(path_basename(row->host_git_dir), ".git")
				 ? path_dirname(row->host_git_dir)
				 : str_dup(row->host_git_dir);
	return 0;
}

/* Add the trees that the repository has a record of, sorted. They may have been deleted. */
static int adopt_list_trees(const char *common_dir, struct strv *trees, struct error *err)
{
	auto_free char *worktrees = path_join(common_dir, "worktrees");
	auto_strv names = { 0 };

	if (!fs_exists(AT_FDCWD, worktrees))
		return 0;
	auto_close int dir = fs_open_dir(AT_FDCWD, worktrees, err);
	if (dir < 0 || fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		auto_free char *git_dir = path_join(worktrees, *name);
		char *tree = link_tree_of(git_dir);

		if (tree)
			strv_add_owned(trees, tree);
	}
	strv_sort(trees);
	return 0;
}

/* Where a worktree that we did not make began, which decides whether it has commits of its own. */

/* The full name of the branch that work is merged into, or NULL. */
static int find_default_branch(const char *common_dir, char **ref, struct oid *tip,
			       struct error *err)
{
	static const char *const candidates[] = {
		"refs/remotes/origin/HEAD",   "refs/remotes/origin/main",
		"refs/remotes/origin/master", "refs/heads/main",
		"refs/heads/master",          "HEAD",
	};
	AUTO(git) host = git_on_host(common_dir);

	for (size_t i = 0; i < ARRAY_LEN(candidates); i++) {
		if (git_resolve(&host, candidates[i], tip, err) < 0)
			return -1;
		if (oid_is_set(tip))
			return git_line(&host,
					ARGV("rev-parse", "--symbolic-full-name", candidates[i]),
					ref, err);
	}
	return 0;
}

/* Where the trunk's first parents meet `tip`: at `tip` itself, unless a merge commit brought it. */
static int find_fork(const struct git *host, const struct oid *trunk, const struct oid *tip,
		     struct oid *base, struct error *err)
{
	auto_free char *range = str_format("%s..%s", tip->hex, trunk->hex);
	auto_buf out = { 0 };

	if (git_run(host, err,
		    .args = ARGV("rev-list", "--first-parent", "--parents", "--reverse", range,
				 "--"),
		    .out = &out) < 0)
		return -1;
	const char *rest = buf_str(&out) + strcspn(buf_str(&out), " \n");
	if (*rest == ' ')
		oid_parse(base, rest + 1);
	return 0;
}

/* After a fast-forward, only the reflog still knows that `tip` was made here. */
static int find_start_in_reflog(const struct git *host, const struct oid *tip, struct oid *base,
				struct error *err)
{
	static const char *const makers[] = { " commit", " cherry-pick",   " revert",
					      " am:",    " rebase (pick)", " rebase (continue)" };
	auto_buf out = { 0 };
	bool made_here = false;

	if (git_run(host, err,
		    .args = ARGV("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs",
				 "HEAD", "--"),
		    .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		const char *message = str_after(line, base->hex);
		bool makes = false;

		for (size_t i = 0; message && i < ARRAY_LEN(makers); i++)
			makes = makes || str_starts(message, makers[i]);
		if (!makes)
			continue;
		/* Entries come newest first, so each step back finds the parent's further on. */
		auto_free char *parent = str_format("%s^", base->hex);
		if (git_resolve(host, parent, base, err) < 0)
			return -1;
		if (!oid_is_set(base))
			break;
		made_here = true;
	}
	if (!made_here || !oid_is_set(base))
		*base = *tip;
	return 0;
}

static bool is_default_branch(const struct git_head *head, const char *trunk)
{
	const char *remote = str_after(trunk, "refs/remotes/origin/");

	return head->ref && (str_eq(head->ref, trunk) ||
			     (remote && str_eq(str_after(head->ref, "refs/heads/"), remote)));
}

static int find_base_commit(const struct git *host, const struct oid *trunk, const struct oid *tip,
			    struct oid *base, struct error *err)
{
	if (git_find_ancestor(host, trunk, tip, base, err) < 0 ||
	    (oid_eq(base, tip) && find_fork(host, trunk, tip, base, err) < 0))
		return -1;
	return oid_eq(base, tip) ? find_start_in_reflog(host, tip, base, err) : 0;
}

/* Commits that a local trunk has, and has not pushed yet, are not the worktree's own either. */
static int prefer_local(const struct git *host, const char *ref, struct oid *trunk,
			struct error *err)
{
	const char *name = str_after(ref, "refs/remotes/origin/");
	auto_free char *local = path_join("refs/heads", str_or(name, ""));
	struct oid tip = { 0 };
	bool ahead = false;

	if ((name && git_resolve(host, local, &tip, err) < 0) ||
	    (oid_is_set(&tip) && git_contains(host, &tip, trunk, &ahead, err) < 0))
		return -1;
	if (ahead)
		*trunk = tip;
	return 0;
}

/* Set the row's base and base_commit. `host` is git on the worktree's own git directory. */
static int adopt_find_base(const struct git *host, const struct git_head *head,
			   struct session_row *row, struct error *err)
{
	auto_free char *ref = NULL;
	struct oid base = head->oid;
	struct oid trunk = { 0 };

	if (find_default_branch(row->host_git_dir, &ref, &trunk, err) < 0)
		return -1;
	if (ref && !is_default_branch(head, ref) &&
	    (prefer_local(host, ref, &trunk, err) < 0 ||
	     find_base_commit(host, &trunk, &head->oid, &base, err) < 0))
		return -1;
	const char *name =
		ref ? str_or(str_after(ref, "refs/heads/"), str_after(ref, "refs/remotes/")) : NULL;
	row->base = str_dup(str_or(name, base.hex));
	row->base_commit = str_dup(base.hex);
	return 0;
}

/* Turns one linked worktree into a worktree session. */

/* The id of the session that has adopted `tree` and has not been removed, or 0. */
static int adopt_tree_owner(struct store *store, const char *tree, int64_t *id, struct error *err)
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

/*
 * Until the adoption is complete, the stored row names a tree inside the session's own folder and
 * no link. So whoever undoes it after a crash cannot even find the user's worktree.
 */
static int record_intent(struct store *store, const struct git *host, struct session *session,
			 struct lock *change, struct error *err)
{
	AUTO(refs) taken = { 0 };

	if (refs_list(host, "refs/sessions/", false, &taken, err) < 0 ||
	    session_insert(store, session, &taken, err) < 0 ||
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

/* The row holds what adopt_locate sets, and `sandboxed`. */
static int adopt_tree(struct store *store, struct session *session, struct error *err)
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
	host = git_on_host_side(row->host_git_dir, row->link);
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

/* The session, with a row or without, whose present tree is `tree`. 0 if there is none. */
static int find_owner(struct store *store, const char *tree, int64_t *id, struct error *err)
{
	AUTO(store_ids) orphans = { 0 };

	if (adopt_tree_owner(store, tree, id, err) < 0 ||
	    (!*id && orphans_find(store, &orphans, err) < 0))
		return -1;
	VEC_EACH(orphan, &orphans) {
		AUTO(session) session = { 0 };

		if (orphan_read(store, *orphan, &session, NULL) == 0 &&
		    session.row.state != STATE_REMOVED && str_eq(session.row.tree, tree))
			*id = *orphan;
	}
	return 0;
}

static int adopt_folder(struct store *store, int64_t id, struct session *session,
			enum adoption *outcome, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .id = id }, &rows, err) < 0)
		return -1;
	*outcome = rows.len ? ADOPTION_NEEDLESS : ADOPTION_TAKEN_BACK;
	if (!rows.len &&
	    (orphan_take_back(store, id, session, err) < 0 || store_recover(store, err) < 0))
		return -1;
	return session_load(store, id, session, err);
}

int adopt_path(struct store *store, const char *path, bool sandboxed, struct session *session,
	       enum adoption *outcome, struct error *err)
{
	auto_free char *real = realpath(path, NULL);

	if (!real)
		return err_sys(err, "cannot adopt '%s'", path);
	int64_t id = store_session_at(store, real);
	auto_free char *tree = id ? NULL : adopt_find_top(real);
	if (!id && !tree)
		return err_set(err, "cannot adopt '%s': it is not in a git worktree", real);
	if (tree && find_owner(store, tree, &id, err) < 0)
		return -1;
	if (id)
		return adopt_folder(store, id, session, outcome, err);
	*outcome = ADOPTION_NEW;
	session->row.sandboxed = sandboxed;
	if (adopt_locate(tree, &session->row, err) < 0 || adopt_tree(store, session, err) < 0)
		return err_wrap(err, "cannot adopt '%s'", tree);
	return 0;
}

static int add_orphans(struct store *store, const char *common_dir, struct strv *paths,
		       struct error *err)
{
	AUTO(store_ids) orphans = { 0 };

	if (orphans_find(store, &orphans, err) < 0)
		return -1;
	VEC_EACH(id, &orphans) {
		AUTO(session) session = { 0 };

		if (!common_dir || (orphan_read(store, *id, &session, NULL) == 0 &&
				    str_eq(session.row.host_git_dir, common_dir)))
			strv_add_owned(paths, store_session_dir(store, *id));
	}
	return 0;
}

int adopt_candidates(struct store *store, const struct scope *scope, struct strv *paths,
		     struct error *err)
{
	const char *common_dir = scope->repo.common_dir;
	auto_strv trees = { 0 };

	if (add_orphans(store, common_dir, paths, err) < 0 ||
	    (common_dir && adopt_list_trees(common_dir, &trees, err) < 0))
		return -1;
	VEC_EACH(tree, &trees) {
		auto_free char *dot_git = path_join(*tree, ".git");
		int64_t id = store_session_at(store, *tree);

		if (!id && find_owner(store, *tree, &id, err) < 0)
			return -1;
		if (!id && fs_exists(AT_FDCWD, dot_git))
			strv_add(paths, *tree);
		else if (!id)
			store_note(store,
				   "Passing over '%s': git has a record of it, but it is gone.",
				   *tree);
	}
	return 0;
}
