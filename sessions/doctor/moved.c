/* A store that has moved, alone or with the home that holds it and the repositories. */
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/doctor/check.h"
#include "sessions/store/locks.h"
#include "sessions/store/reconcile.h"
#include "worktree/archive/nested.h"
#include "worktree/private/remote.h"

enum { ALTERNATES_LIMIT = 64 * 1024 };

struct move {
	char *old_root, *old_git_dir, *old_checkout;
	char *from, *to; /* the highest folder that may have moved with the store */
};

static void move_free(struct move *move)
{
	char *owned[] = { move->old_root, move->old_git_dir, move->old_checkout, move->from,
			  move->to };

	for (size_t i = 0; i < ARRAY_LEN(owned); i++)
		free(owned[i]);
}

/* An adopted tree lies outside the store, but its git directory names a pool in it. */
static char *find_old_root(const struct checkup *checkup)
{
	const struct session *session = checkup->session;
	auto_close int dir = fs_open_dir(AT_FDCWD, session->space.private_git_dir, NULL);
	auto_free char *ending =
		str_format("/pools/%lld/objects\n", (long long)session->row.pool_id);
	auto_buf line = { 0 };

	if (!session->row.adopted && !session->space.direct)
		return store_former_root(checkup->store, session->row.id, session->row.tree);
	if (dir < 0 ||
	    fs_read_beneath(dir, "objects/info/alternates", ALTERNATES_LIMIT, &line, NULL) < 0 ||
	    !str_ends(line.data, ending) || *line.data != '/' ||
	    str_starts(line.data, session->space.pool))
		return fs_exists(AT_FDCWD, session->row.host_git_dir)
			       ? NULL
			       : str_dup(checkup->former_root);
	return str_ndup(line.data, line.len - strlen(ending));
}

static void find_moved_folder(struct move *move, const char *root)
{
	move->from = str_dup(move->old_root);
	move->to = str_dup(root);
	while (str_eq(path_basename(move->from), path_basename(move->to)) &&
	       strchr(move->from + 1, '/') && strchr(move->to + 1, '/')) {
		str_take(&move->from, path_dirname(move->from));
		str_take(&move->to, path_dirname(move->to));
	}
}

static bool repository_came_along(const struct move *move, const struct session *session)
{
	auto_free char *git_dir = str_dup(session->row.host_git_dir);

	return path_move(&git_dir, move->from, move->to) && fs_is_dir(AT_FDCWD, git_dir);
}

static void change_row(const struct move *move, const struct store *store, bool with_repository,
		       struct session_row *row)
{
	char **paths[] = { &row->tree, &row->link, &row->host_git_dir, &row->repo_path };

	for (size_t i = 0; i < ARRAY_LEN(paths); i++)
		if (*paths[i] && !path_move(paths[i], move->old_root, store->root) &&
		    with_repository)
			path_move(paths[i], move->from, move->to);
}

static int save_row(struct store *store, struct session *session, struct error *err)
{
	if (reconcile_references(store, &session->row, err) < 0)
		return -1;
	return session_enter(store, session, session->row.state, err);
}

/* The row comes last, so that an interrupted repair is found again. */
static int follow(struct store *store, struct session *session, const struct move *move,
		  struct error *err)
{
	const struct workspace *space = &session->space;
	const struct path_change changes[] = { { move->old_root, store->root },
					       { move->old_git_dir, session->row.host_git_dir },
					       { move->old_checkout, session->row.repo_path },
					       { 0 } };
	bool known = !space->direct && fs_is_dir(AT_FDCWD, space->common_dir);
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    (session->row.adopted && session_is_present(&session->row) &&
	     nested_repoint(space->tree, changes, NULL, err) < 0) ||
	    (known && space->linked && nested_repoint(space->link, changes, NULL, err) < 0) ||
	    nested_repoint(space->dir, changes, NULL, err) < 0)
		return -1;
	/* The check of remotes sets it up again. */
	auto_free char *old_dir =
		str_format("%s/s/%lld", move->old_root, (long long)session->row.id);
	struct workspace as_it_was = *space;
	as_it_was.dir = old_dir;
	if ((known && !space->linked && remote_remove(&as_it_was, false, err) < 0) ||
	    db_begin(&store->db, err) < 0)
		return -1;
	return db_end(&store->db, save_row(store, session, err), err);
}

int check_store_moved(struct checkup *checkup, struct error *err)
{
	struct session *session = checkup->session;
	struct store *store = checkup->store;
	AUTO(move) move = { .old_root = find_old_root(checkup) };

	if (!move.old_root)
		return 0;
	find_moved_folder(&move, store->root);
	bool with_repository = repository_came_along(&move, session);
	if (!with_repository &&
	    (session->space.direct || (session->row.adopted && !session_is_present(&session->row))))
		return 0;
	struct finding *finding = checkup_found(checkup, "the store has moved from '%s' to '%s'",
						move.old_root, store->root);
	if (!with_repository && store_has_original(store, move.old_root, session->row.id)) {
		finding_advise(
			finding,
			"This is a copy, and the repository still serves the original. Use that "
			"one, or delete it and try again.",
			NULL);
		return 0;
	}
	if (!checkup_may_repair(checkup, "Point the session, and git, to the new place."))
		return 0;
	move.old_git_dir = str_dup(session->row.host_git_dir);
	move.old_checkout = str_dup(session->row.repo_path);
	change_row(&move, store, with_repository, &session->row);
	session_locate(store, session);
	return follow(store, session, &move, err);
}
