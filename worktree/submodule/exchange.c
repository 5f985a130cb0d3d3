#include "worktree/submodule/exchange.h"

#include "base/str.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/lfs.h"
#include "worktree/private/pool.h"
#include "worktree/submodule/populate.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/publish.h"
#include "worktree/sync/sync_base.h"
#include "worktree/sync/sync_fingerprint.h"

#define HOST_HEAD SNAPSHOT_HOST_PREFIX "HEAD"

/* One git directory, as it is now. Must not be moved once open. */
struct look {
	struct confined_git confined;
	struct snapshot snapshot;
};

static void look_free(struct look *look)
{
	snapshot_free(&look->snapshot);
	confined_git_free(&look->confined);
}

static int look_at(struct look *look, const struct workspace *side, struct error *err)
{
	if (confined_git_open_bare(&look->confined, side, err) < 0)
		return -1;
	return snapshot_take(&look->confined, &look->snapshot, err);
}

static int save(const struct look *look, struct error *err)
{
	if (lfs_save(&look->confined, err) < 0)
		return -1;
	return fetch_save(&look->confined, &look->snapshot, NULL, err);
}

/*
 * The host's copy is usually detached, and `git submodule update` downloads a commit unless a ref
 * reaches it. So its HEAD is copied too.
 */
static int follow_host(struct look *look, struct error *err)
{
	const struct workspace *side = look->confined.space;
	AUTO(refs) inside = { 0 };
	auto_buf transaction = { 0 };
	AUTO(git) host = git_on_host(side->common_dir);
	struct oid head;

	if (copied_refs_advance(side, &look->confined, err) < 0 ||
	    snapshot_all_refs(&look->snapshot, &inside, err) < 0 ||
	    git_resolve(&host, "HEAD", &head, err) < 0)
		return -1;
	const struct ref *shown = refs_find(&inside, HOST_HEAD);
	/* A remote that is called "host" has the name already. */
	if (!shown || !shown->target)
		refs_plan(&transaction, HOST_HEAD, refs_value(&inside, HOST_HEAD), &head);
	if (transaction.len && pool_top_up(side->pool, side->common_dir, err) < 0)
		return -1;
	return refs_commit_unlogged(&look->confined.git, &transaction, err);
}

/* It usually holds only what was published, which needs no second set of refs. */
static int save_host_side(const struct workspace *side, struct error *err)
{
	AUTO(look) look = { 0 };

	if (look_at(&look, side, err) < 0 ||
	    (fetch_is_due(side, &look.snapshot) && save(&look, err) < 0))
		return -1;
	return follow_host(&look, err);
}

/* Each side sees the other's commits by way of the host's copy, and then of the pool. */
static int bring_together(const struct submodule *submodule, struct look *own, struct error *err)
{
	const struct workspace *space = submodule->sides;
	bool took_in = false;

	if (populate_lost_host_side(submodule, err) < 0)
		return -1;
	if (!submodule_side_exists(&submodule->sides[1]))
		return 0;
	if (save_host_side(&submodule->sides[1], err) < 0 ||
	    pool_top_up(space->pool, space->common_dir, err) < 0 ||
	    publish(&own->confined, &own->snapshot, &took_in, err) < 0)
		return -1;
	if (!took_in)
		return 0;
	return snapshot_take(&own->confined, &own->snapshot, err) < 0 ? -1 : save(own, err);
}

static int exchange_sides(const struct submodule *submodule, enum exchange_kind kind,
			  struct error *err)
{
	const struct workspace *space = submodule->sides;
	AUTO(refs) mirrored = { 0 };
	AUTO(look) own = { 0 };

	if (submodule_require_copy(submodule, err) < 0 || look_at(&own, space, err) < 0 ||
	    ((space->session->linked || kind == EXCHANGE_FETCH) && save(&own, err) < 0))
		return -1;
	if (space->linked && bring_together(submodule, &own, err) < 0)
		return -1;
	return kind == EXCHANGE_FETCH ? fetch_mirror(space, &own.snapshot, &mirrored, err)
				      : follow_host(&own, err);
}

static int exchange_one(const struct submodule *submodule, enum exchange_kind kind,
			struct error *err)
{
	const struct workspace *space = submodule->sides;
	AUTO(sync_fingerprint) exchanged = { .half = SYNC_EXCHANGE };
	AUTO(sync_fingerprint) followed = { .half = SYNC_FOLLOW };

	if (!submodule_side_exists(space))
		return space->linked && submodule_side_exists(&submodule->sides[1])
			       ? save_host_side(&submodule->sides[1], err)
			       : 0;
	if (kind == EXCHANGE_FETCH)
		return exchange_sides(submodule, kind, err);
	sync_fingerprint_take(space, &exchanged);
	sync_fingerprint_take(space, &followed);
	if (sync_fingerprint_is_recorded(space, &exchanged) &&
	    sync_fingerprint_is_recorded(space, &followed))
		return 0;
	if (exchange_sides(submodule, kind, err) < 0)
		return -1;
	sync_fingerprint_record(space, &exchanged);
	sync_fingerprint_record(space, &followed);
	return 0;
}

int exchange_submodules(const struct workspace *session, enum exchange_kind kind, struct error *err)
{
	AUTO(submodules) list = { 0 };
	int outcome = submodules_load(session, &list, err);

	VEC_EACH(submodule, &list)
		if (exchange_one(submodule, kind, outcome < 0 ? NULL : err) < 0 && outcome == 0)
			outcome = err_wrap(err, "in the submodule '%s'", submodule->path);
	return outcome;
}

char *exchange_submodule_hold(const struct workspace *session)
{
	AUTO(submodules) list = { 0 };

	submodules_load(session, &list, NULL);
	VEC_EACH(submodule, &list) {
		auto_free char *hold = sync_base_hold(submodule->sides);

		if (hold && submodule_side_exists(submodule->sides))
			return str_format("in the submodule '%s', %s", submodule->path, hold);
	}
	return NULL;
}

/* One that cannot be read counts too. */
static bool any_side(const struct workspace *session,
		     bool (*holds)(const struct workspace *, const struct snapshot *))
{
	AUTO(submodules) list = { 0 };

	if (submodules_load(session, &list, NULL) < 0)
		return true;
	VEC_EACH(submodule, &list)
		SIDE_EACH(side, submodule) {
			AUTO(look) look = { 0 };

			if (submodule_side_exists(side) &&
			    (look_at(&look, side, NULL) < 0 || holds(side, &look.snapshot)))
				return true;
		}
	return false;
}

bool exchange_submodule_is_due(const struct workspace *session)
{
	return any_side(session, fetch_is_due);
}

bool exchange_submodule_has_commits(const struct workspace *session)
{
	return any_side(session, snapshot_has_commits);
}

static bool is_on_a_remote(const struct git *git, const struct oid *commit)
{
	auto_buf out = { 0 };

	return git_run(git, NULL,
		       .args = ARGV("rev-list", "-n1", commit->hex, "--not", "--exclude=host/*",
				    "--remotes"),
		       .out = &out) == 0 &&
	       !out.len;
}

void exchange_list_unpushed(const struct workspace *session, const struct oid *tip,
			    struct strv *paths)
{
	AUTO(submodules) list = { 0 };

	submodules_load(session, &list, NULL);
	VEC_EACH(submodule, &list) {
		const struct workspace *space = submodule->sides;
		struct oid commit = submodules_gitlink(&list, submodule, tip);
		AUTO(confined_git) confined = { 0 };
		AUTO(git) host = { 0 };

		host = git_on_host(space->common_dir);
		if (oid_is_set(&commit) && !str_eq(commit.hex, space->base_commit) &&
		    !is_on_a_remote(&host, &commit) &&
		    (confined_git_open_bare(&confined, space, NULL) < 0 ||
		     !is_on_a_remote(&confined.git, &commit)))
			strv_add(paths, submodule->path);
	}
}
