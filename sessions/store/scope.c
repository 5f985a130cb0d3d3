#include "sessions/store/scope.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "db/repos.h"
#include "sessions/store/names.h"
#include "worktree/git/git.h"

int scope_session_at(struct store *store, const char *path, int64_t *id, struct error *err)
{
	AUTO(session_rows) adopted = { 0 };
	size_t deepest = 0;

	*id = store_session_at(store, path);
	if (*id)
		return 0;
	if (db_sessions_find(&store->db, &(struct session_filter){ .adopted = true }, &adopted,
			     err) < 0)
		return -1;
	VEC_EACH(row, &adopted) {
		if (!path_within(path, row->tree) || strlen(row->tree) < deepest)
			continue;
		deepest = strlen(row->tree);
		*id = row->id;
	}
	return 0;
}

int scope_find(struct store *store, struct scope *scope, struct error *err)
{
	auto_free char *here = getcwd(NULL, 0);
	AUTO(session) session = { 0 };
	auto_error outside = { 0 };
	int64_t id = 0;

	if (here && scope_session_at(store, here, &id, err) < 0)
		return -1;
	/* Git is not asked in a session's folder: the agent could have made it answer anything. */
	if (id) {
		if (session_load(store, id, &session, err) < 0) {
			error_prepend(err, "'%s' is in the store", here);
			return err_hint(err,
					"If its record was lost, take it back: sessions adopt");
		}
		scope->session_id = id;
		scope->repo_id = session.row.repo_id;
		scope->repo.common_dir = str_dup(session.row.host_git_dir);
		scope->repo.git_dir = str_dup(session.row.host_git_dir);
		scope->repo.path = str_dup(session.row.repo_path);
		return 0;
	}
	if (repo_discover(&scope->repo, &outside) == 0)
		return db_repo_find(&store->db, scope->repo.common_dir, &scope->repo_id, err);
	repo_free(&scope->repo);
	/*
	 * Any other failure must not widen a cleanup to every repository. Git's words for a .git
	 * file that leads nowhere start the same.
	 */
	if (here && !strstr(outside.message, "not a git repository (or any"))
		return err_set(err, "cannot read the repository here: %s", outside.message);
	scope->why_none = str_format("'%s' is not in a git repository", str_or(here, "."));
	return 0;
}

int scope_refresh(struct store *store, struct scope *scope, struct error *err)
{
	if (!scope->repo.common_dir || scope->repo_id)
		return 0;
	return db_repo_find(&store->db, scope->repo.common_dir, &scope->repo_id, err);
}

void scope_free(struct scope *scope)
{
	repo_free(&scope->repo);
	str_take(&scope->why_none, NULL);
}

static int load_in_scope(struct store *store, const struct scope *scope, const char *name,
			 struct sessions *list, struct error *err)
{
	if (scope->repo.common_dir && !scope->repo_id)
		return 0;
	return sessions_load(store,
			     &(struct session_filter){ .repo_id = scope->repo_id, .name = name },
			     list, err);
}

int scope_ref_names(const struct scope *scope, bool branches_only, struct strv *names,
		    struct error *err)
{
	const char *const *all = ARGV("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads",
				      "refs/tags", "refs/remotes");
	const char *const *branches = ARGV(all[0], all[1], all[2]);
	auto_buf listed = { 0 };
	AUTO(git) git = { 0 };

	if (!scope->repo.common_dir)
		return 0;
	git = git_on_host(scope->repo.common_dir);
	if (git_run(&git, err, .args = branches_only ? branches : all, .out = &listed) < 0)
		return -1;
	strv_split(names, buf_str(&listed), '\n');
	strv_sort(names);
	return 0;
}

static int load_all(struct store *store, const struct scope *scope, bool all, struct sessions *list,
		    struct error *err)
{
	return load_in_scope(store, all ? &(struct scope){ 0 } : scope, NULL, list, err);
}

int scope_sessions(struct store *store, const struct scope *scope, bool all, struct sessions *list,
		   struct error *err)
{
	size_t kept = 0;

	if (load_all(store, scope, all, list, err) < 0)
		return -1;
	VEC_EACH(session, list) {
		if (str_starts(session->row.name, SCRATCH_PREFIX))
			session_free(session);
		else
			list->items[kept++] = *session;
	}
	list->len = kept;
	return 0;
}

static int no_such_name(struct store *store, const struct scope *scope, const char *name,
			struct error *err)
{
	AUTO(sessions) known = { 0 };
	auto_strv names = { 0 };

	load_in_scope(store, scope, NULL, &known, NULL);
	VEC_EACH(session, &known)
		strv_add(&names, session->row.name);
	const char *nearest = text_nearest(name, strv_argv(&names));
	error_set(err, ERROR_FAILURE, "there is no session called '%s'%s", name,
		  scope->repo.common_dir ? " in this repository" : "");
	if (nearest)
		return err_hint(err, "Did you mean '%s'?", nearest);
	return err_hint(err, "'sessions list --all' lists them.");
}

static bool is_preferred(const struct session *session, enum name_preference preference)
{
	return (session->row.state == STATE_REMOVED) == (preference == PREFER_REMOVED);
}

int scope_resolve(struct store *store, const struct scope *scope, const char *name,
		  enum name_preference preference, struct session *session, struct error *err)
{
	AUTO(sessions) named = { 0 };
	const struct session *best = NULL;
	int64_t id = 0;

	if (str_to_int(name, &id))
		return session_load(store, id, session, err);
	if (load_in_scope(store, scope, name, &named, err) < 0)
		return -1;
	VEC_EACH(next, &named)
		if (!best || is_preferred(next, preference) > is_preferred(best, preference) ||
		    (is_preferred(next, preference) == is_preferred(best, preference) &&
		     next->row.removed_at >= best->row.removed_at))
			best = next;
	if (!best)
		return no_such_name(store, scope, name, err);
	VEC_EACH(other, &named)
		if (other->row.repo_id != best->row.repo_id &&
		    is_preferred(other, preference) == is_preferred(best, preference))
			return err_set(
				err,
				"several repositories have a session called '%s': use its id, "
				"from 'sessions list --all'",
				name);
	return session_load(store, best->row.id, session, err);
}
