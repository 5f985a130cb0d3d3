#include "worktree/sync/pushed.h"

#include <string.h>

#include "base/str.h"

enum {
	MAX_NAMES = 8
};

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
	AUTO(git) host = { 0 };

	git_on_host(&host, common_dir);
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
