#include "worktree/sync/push.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/lfs.h"

int push_list(const struct repo *repo, const char *place, const char *pattern, struct refs *refs,
	      struct error *err)
{
	AUTO(git) git = { 0 };
	auto_buf out = { 0 };
	const char *target = NULL;

	repo_git_for_remotes(repo, &git);
	if (git_run(&git, err, .args = ARGV("ls-remote", "--symref", "--", place, pattern),
		    .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (char *name; (name = str_next(&cursor, '\n'));) {
		const char *value = str_or(str_next(&name, '\t'), "");
		struct oid oid;

		if (name && oid_parse(&oid, value)) {
			refs_add(refs, "", name, &oid);
			refs->items[refs->len - 1].target = str_dup(target);
		}
		/* A symbolic ref's target has a line of its own, before the one with its value. */
		target = str_after(value, "ref: ");
	}
	return 0;
}

int push_peek(const struct repo *repo, const char *place, const char *ref, struct oid *value,
	      struct error *err)
{
	AUTO(refs) found = { 0 };

	*value = (struct oid){ 0 };
	if (push_list(repo, place, ref, &found, err) < 0)
		return -1;
	VEC_EACH(each, &found)
		if (str_eq(each->name, ref))
			*value = each->oid;
	return 0;
}

int push_fetch_objects(const struct repo *repo, const char *remote, const struct oids *wanted,
		       struct error *err)
{
	AUTO(git) git = { 0 };
	auto_buf lines = { 0 };

	/* Given nothing, git would fetch what the config names, and move refs. */
	if (!wanted->len)
		return 0;
	repo_git_for_remotes(repo, &git);
	oids_format(wanted, "", &lines);
	return git_run(&git, err,
		       .args = ARGV("fetch", "--quiet", "--no-tags", "--no-prune",
				    "--no-write-fetch-head", "--no-recurse-submodules", "--stdin",
				    "--", remote),
		       .input = &lines);
}

int push_fetch_ref(const struct repo *repo, const char *remote, const char *ref, struct error *err)
{
	AUTO(git) git = { 0 };

	repo_git_for_remotes(repo, &git);
	return git_run(&git, err,
		       .args = ARGV("fetch", "--quiet", "--no-tags", "--no-prune",
				    "--no-write-fetch-head", "--no-recurse-submodules", "--",
				    remote, ref));
}

/* What LFS's pre-push hook would do. Without it the forge would get pointers to nothing. */
static int send_large_files(const struct git *git, const struct repo *repo, const struct push *push,
			    struct error *err)
{
	auto_free char *objects = path_join(repo->common_dir, LFS_OBJECTS);

	if (!fs_is_dir(AT_FDCWD, objects))
		return 0;
	return git_run(git, err, .args = ARGV("lfs", "push", "--", push->remote, push->commit.hex),
		       .timeout_ms = PROC_NO_TIMEOUT);
}

int push_send(const struct repo *repo, const struct push *push, struct error *err)
{
	auto_free char *refspec = str_format("%s:%s", push->commit.hex, push->ref);
	AUTO(git) git = { 0 };
	auto_strv args = { 0 };

	repo_git_for_remotes(repo, &git);
	if (send_large_files(&git, repo, push, err) < 0)
		return -1;
	strv_add_all(&args, ARGV("push", "--quiet", "--no-verify", "--no-follow-tags",
				 "--recurse-submodules=no"));
	if (push->lease)
		strv_format(&args, "--force-with-lease=%s:%s", push->ref, push->lease->hex);
	strv_add_all(&args, ARGV("--", push->remote, refspec));
	return git_run(&git, err, .args = strv_argv(&args));
}
