#include "worktree/push.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

static void git_for_remotes(struct git *git, const struct repo *repo)
{
	git_on_host(git, repo->common_dir);
	/* A remote may be a path relative to the checkout. */
	str_set(&git->cwd, repo->path);
}

int push_peek(const struct repo *repo, const char *place, const char *ref, struct oid *value,
	      struct error *err)
{
	AUTO(git) git = { 0 };
	auto_buf out = { 0 };

	*value = (struct oid){ 0 };
	git_for_remotes(&git, repo);
	if (git_run(&git, err, .args = ARGV("ls-remote", "--", place, ref), .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (char *name; (name = str_next(&cursor, '\n'));) {
		const char *id = str_next(&name, '\t');

		/* The pattern matches the end of any name. */
		if (str_eq(name, ref))
			oid_parse(value, id);
	}
	return 0;
}

int push_fetch_ref(const struct repo *repo, const char *remote, const char *ref, struct error *err)
{
	AUTO(git) git = { 0 };

	git_for_remotes(&git, repo);
	return git_run(&git, err,
		       .args = ARGV("fetch", "--quiet", "--no-tags", "--no-prune",
				    "--no-write-fetch-head", "--no-recurse-submodules", "--",
				    remote, ref));
}

/* What LFS's pre-push hook would do. Without it the forge would get pointers to nothing. */
static int send_large_files(const struct git *git, const struct repo *repo, const struct push *push,
			    struct error *err)
{
	auto_free char *objects = path_join(repo->common_dir, "lfs/objects");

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

	git_for_remotes(&git, repo);
	if (send_large_files(&git, repo, push, err) < 0)
		return -1;
	strv_add_all(&args, ARGV("push", "--quiet", "--no-verify", "--no-follow-tags",
				 "--recurse-submodules=no"));
	if (push->lease)
		strv_format(&args, "--force-with-lease=%s:%s", push->ref, push->lease->hex);
	strv_add_all(&args, ARGV("--", push->remote, refspec));
	return git_run(&git, err, .args = strv_argv(&args));
}
