#include "worktree/sync/sync_base.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

enum { HOLD_LIMIT = 64 * 1024 };

int sync_base_load(const struct workspace *space, struct sync_base *sync_base, struct error *err)
{
	auto_free char *path = path_join(space->dir, "agreed");
	AUTO(refs) record = { 0 };

	if (refs_load(&record, path, err) < 0)
		return -1;
	const struct ref *head = refs_find(&record, "refs/head");
	if (!head)
		return err_set(err, "'%s' is damaged", path);
	sync_base->host.oid = head->oid;
	str_set(&sync_base->host.ref, head->target);
	sync_base->branch = *refs_value(&record, "refs/branch");
	sync_base->pending = *refs_value(&record, "refs/pending");
	return 0;
}

int sync_base_save(const struct workspace *space, const struct sync_base *sync_base,
		   struct error *err)
{
	auto_free char *path = path_join(space->dir, "agreed");
	AUTO(refs) record = { 0 };

	refs_add(&record, "refs/", "head", &sync_base->host.oid);
	record.items->target = str_dup(sync_base->host.ref);
	if (oid_is_set(&sync_base->branch))
		refs_add(&record, "refs/", "branch", &sync_base->branch);
	if (oid_is_set(&sync_base->pending))
		refs_add(&record, "refs/", "pending", &sync_base->pending);
	return refs_save(&record, path, err);
}

int sync_base_begin(const struct workspace *space, struct error *err)
{
	struct sync_base agreed = { .host.ref = space->branch };

	oid_parse(&agreed.branch, space->base_commit);
	agreed.host.oid = agreed.branch;
	return sync_base_save(space, &agreed, err);
}

void sync_base_free(struct sync_base *sync_base)
{
	git_head_free(&sync_base->host);
}

char *sync_base_hold(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, "hold");
	auto_buf text = { 0 };

	return fs_read(AT_FDCWD, path, HOLD_LIMIT, &text, NULL) < 0 ? NULL : buf_steal(&text);
}

int sync_base_set_hold(const struct workspace *space, const char *reason, struct error *err)
{
	auto_free char *path = path_join(space->dir, "hold");
	auto_free char *before = sync_base_hold(space);

	if (str_eq(before, reason))
		return 0;
	if (reason)
		return fs_replace(AT_FDCWD, path, reason, strlen(reason), 0600, err);
	return unlink(path) < 0 ? err_sys(err, "cannot remove '%s'", path) : 0;
}
