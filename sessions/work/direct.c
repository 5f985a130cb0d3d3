#include "sessions/work/direct.h"

#include <unistd.h>

#include "base/erase.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/store/measure.h"
#include "worktree/checkout/include.h"
#include "worktree/private/direct.h"

static int check_holds_nothing_of_ours(const struct store *store, const char *tree,
				       struct error *err)
{
	auto_free char *settings = path_xdg("XDG_CONFIG_HOME", ".config", "sessions");
	const char *const precious[] = { path_home(), store->root, settings };

	for (size_t i = 0; i < ARRAY_LEN(precious); i++) {
		auto_free char *real = precious[i] ? realpath(precious[i], NULL) : NULL;

		if (!precious[i] || !path_within(str_or(real, precious[i]), tree))
			continue;
		error_set(err, ERROR_FAILURE,
			  "--direct would make '%s' writable, with the checkout", precious[i]);
		return err_hint(err, "Leave --direct out, for a tree of its own.");
	}
	return 0;
}

int direct_locate(const struct store *store, const struct scope *scope, struct session_row *row,
		  struct error *err)
{
	struct oid head;

	if (scope->session_id)
		return err_set(err, "this is a session's tree: run --direct in your own checkout");
	if (repo_find_top(&row->tree, err) < 0)
		return err_wrap(err, "--direct needs a checkout");
	if (check_holds_nothing_of_ours(store, row->tree, err) < 0 ||
	    repo_head(&scope->repo, &head, &row->branch, err) < 0)
		return -1;
	if (!oid_is_set(&head))
		return err_set(err, "the current branch has no commit yet: make one first");
	row->link = str_dup(scope->repo.git_dir);
	row->base = str_dup(str_or(row->branch, head.hex));
	row->base_commit = str_dup(head.hex);
	if (!row->branch)
		row->branch = str_dup("HEAD");
	return 0;
}

int direct_prepare(const struct session *session, struct error *err)
{
	const struct workspace *space = &session->space;

	if (direct_check(space, err) < 0 || direct_config_write(space, err) < 0)
		return -1;
	return session->row.state == STATE_CREATING ? include_freeze(space, err) : 0;
}

int direct_retire(struct store *store, struct session *session, struct drop_plan *plan,
		  struct error *err)
{
	const struct workspace *space = &session->space;

	if (proof_make_plan(&(struct proof_request){ .purpose = PROOF_RETIRE, .space = space },
			    plan, err) < 0 ||
	    erase_below(space->tmp, strv_argv(&plan->doomed[AREA_TMP]), err) < 0)
		return -1;
	rmdir(space->tmp);
	if (session_measure(store, session, err) < 0)
		return -1;
	return session_enter(store, session, STATE_REMOVED, err);
}

int direct_refuse(const struct session *session, const char *verb, struct error *err)
{
	if (!session->space.direct)
		return 0;
	error_set(err, ERROR_FAILURE,
		  "session '%s' works in your own checkout, so it has no commits to %s",
		  session->row.name, verb);
	return err_hint(err, "Commit and push with git in '%s'.", session->row.tree);
}
