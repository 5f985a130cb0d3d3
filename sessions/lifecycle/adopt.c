#include "sessions/lifecycle/adopt.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/lifecycle/adopt_find.h"
#include "sessions/lifecycle/adopt_tree.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/orphans.h"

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
