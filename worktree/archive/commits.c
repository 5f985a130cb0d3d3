#include "worktree/archive/commits.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/sync/transfer.h"

#define SAVED_REFS "saved-refs"
#define COMMIT_LIST "commit-list"
/* Git puts a line "commit OID" before each. */
#define DESCRIPTION "--format=%at %s"

enum {
	LIST_LIMIT = 512 * 1024 * 1024
};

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

static int write_list(const struct workspace *space, const struct buf *revisions, struct error *err)
{
	auto_free char *path = path_join(space->archive, COMMIT_LIST);
	auto_buf list = { 0 };
	auto_buf own = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	if (git_run(&host, err,
		    .args = ARGV("rev-list", DESCRIPTION, "-n20", space->base_commit, "--"),
		    .out = &list) < 0 ||
	    (revisions->len && git_run(&host, err, .args = ARGV("rev-list", DESCRIPTION, "--stdin"),
				       .input = revisions, .out = &own) < 0))
		return -1;
	buf_add_str(&list, buf_str(&own));
	return fs_replace(AT_FDCWD, path, list.data, list.len, 0600, err);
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
	return write_list(space, &revisions, err) < 0 ? -1 : refs_save(&saved, path, err);
}

int commits_load_refs(const struct workspace *space, struct refs *saved, struct error *err)
{
	auto_free char *path = path_join(space->archive, SAVED_REFS);

	return fs_exists(AT_FDCWD, path) ? refs_load(saved, path, err) : 0;
}

bool commits_were_rewritten(const struct workspace *space, const struct refs *now)
{
	auto_free char *path = path_join(space->archive, COMMIT_LIST);
	auto_buf list = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	if (fs_read(AT_FDCWD, path, LIST_LIMIT, &list, NULL) < 0)
		return false;
	VEC_EACH(ref, now) {
		auto_free char *heading = str_format("commit %s\n", ref->oid.hex);
		auto_buf out = { 0 };

		if (!strstr(list.data, heading) &&
		    git_run(&host, NULL,
			    .args = ARGV("rev-list", DESCRIPTION, "-n1", ref->oid.hex, "--"),
			    .out = &out) == 0 &&
		    str_starts(buf_str(&out), heading) && strstr(list.data, strchr(out.data, '\n')))
			return true;
	}
	return false;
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
		   bool *displaced, struct error *err)
{
	auto_buf transaction = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, space->common_dir);
	VEC_EACH(ref, saved) {
		const struct oid *held = refs_value(now, ref->name);
		auto_free char *kept = str_format("%skept/%s", space->durable, held->hex);

		if (oid_eq(held, &ref->oid))
			continue;
		oids_add(&wants, &ref->oid);
		refs_plan(&transaction, ref->name, held, &ref->oid);
		*displaced |= oid_is_set(held);
		if (oid_is_set(held) && !refs_find(now, kept) && !refs_find(saved, kept) &&
		    !strstr(transaction.data, kept))
			refs_plan(&transaction, kept, &(struct oid){ 0 }, held);
	}
	if (!wants.len)
		return 0;
	if (return_objects(space, &host, &wants, err) < 0)
		return -1;
	return refs_commit(&host, &transaction, "sessions: restore", err);
}
