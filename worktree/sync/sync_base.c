#include "worktree/sync/sync_base.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

enum {
	HOLD_LIMIT = 64 * 1024
};

int agreement_load(const struct workspace *space, struct agreement *agreement, struct error *err)
{
	auto_free char *path = path_join(space->dir, "agreed");
	AUTO(refs) record = { 0 };

	if (refs_load(&record, path, err) < 0)
		return -1;
	const struct ref *head = refs_find(&record, "refs/head");
	if (!head)
		return err_set(err, "'%s' is damaged", path);
	agreement->host.oid = head->oid;
	str_set(&agreement->host.ref, head->target);
	agreement->branch = *refs_value(&record, "refs/branch");
	agreement->pending = *refs_value(&record, "refs/pending");
	return 0;
}

int agreement_save(const struct workspace *space, const struct agreement *agreement,
		   struct error *err)
{
	auto_free char *path = path_join(space->dir, "agreed");
	AUTO(refs) record = { 0 };

	refs_add(&record, "refs/", "head", &agreement->host.oid);
	record.items->target = str_dup(agreement->host.ref);
	if (oid_is_set(&agreement->branch))
		refs_add(&record, "refs/", "branch", &agreement->branch);
	if (oid_is_set(&agreement->pending))
		refs_add(&record, "refs/", "pending", &agreement->pending);
	return refs_save(&record, path, err);
}

int agreement_begin(const struct workspace *space, struct error *err)
{
	struct agreement agreed = { .host.ref = space->branch };

	oid_parse(&agreed.branch, space->base_commit);
	agreed.host.oid = agreed.branch;
	return agreement_save(space, &agreed, err);
}

void agreement_free(struct agreement *agreement)
{
	git_head_free(&agreement->host);
}

char *agreement_hold(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, "hold");
	auto_buf text = { 0 };

	return fs_read(AT_FDCWD, path, HOLD_LIMIT, &text, NULL) < 0 ? NULL : buf_steal(&text);
}

int agreement_set_hold(const struct workspace *space, const char *reason, struct error *err)
{
	auto_free char *path = path_join(space->dir, "hold");
	auto_free char *before = agreement_hold(space);

	if (str_eq(before, reason))
		return 0;
	if (reason)
		return fs_replace(AT_FDCWD, path, reason, strlen(reason), 0600, err);
	return unlink(path) < 0 ? err_sys(err, "cannot remove '%s'", path) : 0;
}
