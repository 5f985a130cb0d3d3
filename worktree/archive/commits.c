#include "worktree/archive/commits.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/sync/transfer.h"

#define SAVED_REFS "saved-refs"

int commits_list_refs(const struct workspace *space, struct refs *refs, struct error *err)
{
	AUTO(refs) all = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	if (refs_list(&host, space->durable, true, &all, err) < 0)
		return -1;
	/* A submodule's host side has an archive of its own. */
	VEC_EACH(ref, &all)
		if (!str_starts(ref->name + strlen(space->durable), WORKSPACE_HOST_SIDE))
			refs_add(refs, "", ref->name, &ref->oid);
	return 0;
}

static int write_pack(const struct workspace *space, const struct buf *revisions, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMITS_PACK);
	auto_close int pack = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	if (pack < 0)
		return err_sys(err, "cannot create '%s'", path);
	if (git_run(&host, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				 "--delta-base-offset", "--missing=allow-promisor"),
		    .input = revisions, .output_fd = &pack) < 0)
		return -1;
	return fsync(pack) < 0 ? err_sys(err, "cannot write '%s'", path) : 0;
}

int commits_archive(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);
	auto_buf revisions = { 0 };
	AUTO(refs) saved = { 0 };

	if (commits_list_refs(space, &saved, err) < 0)
		return -1;
	VEC_EACH(ref, &saved)
		if (!str_eq(ref->oid.hex, space->base_commit))
			buf_format(&revisions, "%s\n", ref->oid.hex);
	if (revisions.len) {
		buf_format(&revisions, "^%s\n", space->base_commit);
		if (write_pack(space, &revisions, err) < 0)
			return -1;
	}
	return refs_save(&saved, path, err);
}

int commits_load_refs(const struct workspace *space, struct refs *saved, struct error *err)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);

	return fs_exists(AT_FDCWD, path) ? refs_load(saved, path, err) : 0;
}

static bool has_base(const struct workspace *space, const struct git *host)
{
	auto_free char *revision = str_format("%s^{commit}", space->base_commit);
	struct oid base;

	return git_resolve(host, revision, &base, NULL) == 0 && oid_is_set(&base);
}

bool commits_fit(const struct workspace *space, const char *common_dir)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);
	AUTO(git) host = { 0 };

	git_on_host(&host, common_dir);
	return fs_exists(AT_FDCWD, path) && fs_is_dir(AT_FDCWD, common_dir) &&
	       has_base(space, &host);
}

static int return_objects(const struct workspace *space, const struct git *host,
			  const struct oids *wants, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMITS_PACK);
	AUTO(oids) base = { 0 };

	oid_parse(VEC_PUSH(&base), space->base_commit);
	if (!has_base(space, host)) {
		error_set(err, ERROR_FAILURE, "the repository '%s' lacks its base commit %s",
			  space->common_dir, space->base_commit);
		return err_hint(err, "Fetch that commit, or restore it in a clone that has it.");
	}
	if (transfer_check(host, wants, &base, NULL) == 0)
		return 0;
	auto_close int pack = open(path, O_RDONLY | O_CLOEXEC);
	if (pack < 0)
		return err_sys(err, "cannot read '%s'", path);
	return transfer_return(host, pack, wants, &base, err);
}

int commits_return(const struct workspace *space, const struct refs *saved, const struct refs *now,
		   struct error *err)
{
	auto_buf transaction = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	VEC_EACH(ref, saved) {
		if (refs_find(now, ref->name))
			continue;
		oids_add(&wants, &ref->oid);
		refs_plan(&transaction, ref->name, &(struct oid){ 0 }, &ref->oid);
	}
	if (!wants.len)
		return 0;
	if (return_objects(space, &host, &wants, err) < 0)
		return -1;
	return refs_commit(&host, &transaction, "sessions: restore", err);
}
