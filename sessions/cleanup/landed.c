#include "sessions/cleanup/landed.h"

#include <string.h>

#include "base/str.h"
#include "worktree/git/quarantine.h"
#include "worktree/git/refs.h"
#include "worktree/git/squash_proof.h"
#include "worktree/sync/history.h"

enum {
	SHORT_OID = 12
};

/* The branch that a ref stands for: `main` for refs/heads/main and refs/remotes/origin/main. */
static const char *branch_of(const char *ref)
{
	const char *tracking = str_after(ref, "refs/remotes/");
	const char *slash = tracking ? strchr(tracking, '/') : NULL;

	return slash ? slash + 1 : str_after(ref, "refs/heads/");
}

/* The base branch and the remotes' default branches, here and on each remote. */
static int list_targets(const struct git *host, const struct session_row *row, struct refs *targets,
			struct error *err)
{
	auto_strv names = { 0 };
	AUTO(refs) refs = { 0 };

	if (refs_list(host, "refs/heads/", false, &refs, err) < 0 ||
	    refs_list(host, "refs/remotes/", false, &refs, err) < 0)
		return -1;
	VEC_EACH(ref, &refs) {
		const char *branch = branch_of(ref->target ? ref->target : ref->name);

		if (branch &&
		    (ref->target || str_eq(row->base, branch) || str_eq(row->base, ref->name) ||
		     str_eq(row->base, str_after(ref->name, "refs/remotes/"))))
			strv_add_unique(&names, branch);
	}
	/* Being pushed, or on its own branch, is not landing. */
	VEC_EACH(ref, &refs)
		if (!ref->target && strv_has(&names, branch_of(ref->name)) &&
		    !str_eq(branch_of(ref->name), row->branch))
			refs_add(targets, "", strchr(ref->name + strlen("refs/"), '/') + 1,
				 &ref->oid);
	return 0;
}

static int prove_in(const struct quarantine *objects, const struct oid *tip,
		    const struct ref *target, char **proof, struct error *err)
{
	bool merged = false;
	struct oid holder;

	if (git_contains(&objects->git, &target->oid, tip, &merged, err) < 0)
		return -1;
	if (merged) {
		*proof = str_format("its commits are in %s", target->name);
		return 0;
	}
	if (squash_proof_find(&objects->git, objects->objects, tip, &target->oid, &holder, err) < 0)
		return -1;
	if (oid_is_set(&holder))
		*proof = str_format("its changes are in %s since %.*s", target->name, SHORT_OID,
				    holder.hex);
	return 0;
}

int landed_prove(const struct session *session, const struct oid *tip, char **proof,
		 struct error *err)
{
	const struct workspace *space = &session->space;
	AUTO(quarantine) objects = { 0 };
	AUTO(refs) targets = { 0 };
	AUTO(oids) tried = { 0 };

	*proof = NULL;
	if (quarantine_open(&objects, space->common_dir, space->dir, err) < 0 ||
	    list_targets(&objects.git, &session->row, &targets, err) < 0 ||
	    history_borrow(space, tip, &objects, err) < 0)
		return -1;
	VEC_EACH(target, &targets) {
		if (*proof || oids_search(&tried, &target->oid))
			continue;
		if (prove_in(&objects, tip, target, proof, err) < 0)
			return -1;
		oids_add(&tried, &target->oid);
		oids_sort(&tried);
	}
	return 0;
}
