#include "worktree/sync/push.h"

#include <string.h>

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
	if (!fs_has_dir(repo->common_dir, LFS_OBJECTS))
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

enum { MAX_NAMES = 8 };

static void add_branch(struct strv *names, const char *ref)
{
	const char *name = ref && ref_name_valid(ref) ? str_after(ref, "refs/heads/") : NULL;

	if (name && names->len < MAX_NAMES)
		strv_add_unique(names, name);
}

static char *upstream_key(const char *branch)
{
	return str_format("branch.%s.merge", branch);
}

int pushed_names_inside(const struct confined_git *confined, const struct snapshot *snapshot,
			struct strv *names, struct error *err)
{
	add_branch(names, snapshot->head.ref);
	add_branch(names, confined->space->branch);
	for (size_t i = 0, local = names->len; i < local; i++) {
		auto_free char *key = upstream_key(names->items[i]);
		auto_free char *upstream = NULL;

		if (gitconfig_may_name(confined->place.private_git_dir, names->items[i]) &&
		    git_line(&confined->git, ARGV("config", "--get", key), &upstream, err) < 0)
			return -1;
		add_branch(names, upstream);
	}
	return 0;
}

int pushes_read(const char *common_dir, struct pushes *pushes, struct error *err)
{
	AUTO(git) host = git_on_host(common_dir);

	/* A broken remote branch only gives no name. */
	refs_list(&host, "refs/remotes/", false, &pushes->remote_branches, NULL);
	return git_settings_read(&host, &pushes->settings, err);
}

void pushes_free(struct pushes *pushes)
{
	git_settings_free(&pushes->settings);
	refs_free(&pushes->remote_branches);
}

void pushed_names_on_host(const struct pushes *pushes, const struct oid *tip, struct strv *names)
{
	for (size_t i = 0, known = names->len; i < known; i++) {
		auto_free char *key = upstream_key(names->items[i]);

		add_branch(names, git_settings_get(&pushes->settings, key));
	}
	VEC_EACH(ref, &pushes->remote_branches) {
		const char *branch = oid_eq(&ref->oid, tip)
					     ? strchr(ref->name + strlen("refs/remotes/"), '/')
					     : NULL;
		auto_free char *name = branch ? str_format("refs/heads%s", branch) : NULL;

		if (!str_eq(name, "refs/heads/HEAD"))
			add_branch(names, name);
	}
}
