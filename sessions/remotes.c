#include "sessions/remotes.h"

#include "base/str.h"
#include "worktree/repo.h"

int remotes_load(const char *common_dir, struct forge_remotes *remotes, struct error *err)
{
	auto_strv names = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, common_dir);
	if (repo_remote_names(common_dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		struct forge_remote *remote = VEC_PUSH(remotes);

		remote->name = str_dup(*name);
		/* Git applies `insteadOf` here, which reading the config would not. */
		if (git_line(&host, ARGV("remote", "get-url", "--", *name), &remote->url, err) <
			    0 ||
		    git_line(&host, ARGV("remote", "get-url", "--push", "--", *name),
			     &remote->push_url, err) < 0)
			return -1;
	}
	return 0;
}
