#include "sessions/pull_request/remotes.h"

#include "base/path.h"
#include "base/str.h"
#include "worktree/git/repo.h"

enum { LIST_TIMEOUT_MS = 60 * 1000 };

static int remotes_load(const char *common_dir, struct forge_remotes *remotes, struct error *err)
{
	auto_strv names = { 0 };
	AUTO(git) host = git_on_host(common_dir);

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

int forge_access_open(struct forge_access *access, const struct store *store,
		      const struct forge_settings *settings, const char *common_dir,
		      struct error *err)
{
	access->cache_dir = path_join(store->root, "http-cache");
	access->context = (struct forge_context){
		.settings = settings,
		.remotes = &access->remotes,
		.servers = &access->servers,
		.cache_dir = access->cache_dir,
	};
	return remotes_load(common_dir, &access->remotes, err);
}

void forge_access_free(struct forge_access *access)
{
	forge_remotes_free(&access->remotes);
	forge_servers_free(&access->servers);
	free(access->cache_dir);
	*access = (struct forge_access){ 0 };
}

bool remotes_are_lacking(const char *common_dir)
{
	return repo_lacks_remote(common_dir);
}

const struct forge_remote *remotes_find(const struct forge_context *context, const char *name)
{
	VEC_EACH(remote, context->remotes)
		if (str_eq(remote->name, name))
			return remote;
	return NULL;
}

bool remotes_reach(const struct forge_context *context, const char *remote)
{
	return forge_is_parent_url(remote) || remotes_find(context, remote);
}

int remotes_resolve_head(const char *common_dir, const char *checkout, struct pull_request *pull,
			 struct error *err)
{
	AUTO(git) host = { 0 };
	auto_buf out = { 0 };
	auto_strv lines = { 0 };

	if (!pull->ask_remote)
		return 0;
	host = git_on_host(common_dir);
	strv_set_env(&host.env, "GIT_TERMINAL_PROMPT", "0");
	str_set(&host.cwd, checkout);
	if (git_run(&host, err, .args = ARGV("ls-remote", "--", pull->remote, pull->head_ref),
		    .out = &out, .timeout_ms = LIST_TIMEOUT_MS) < 0)
		return -1;
	strv_split(&lines, buf_str(&out), '\n');
	VEC_EACH(line, &lines) {
		char *ref = *line;
		const char *id = str_next(&ref, '\t');
		struct oid head;

		/* The pattern also matches a branch that someone has named after the ref. */
		if (str_eq(ref, pull->head_ref) && oid_parse(&head, id)) {
			str_set(&pull->head, head.hex);
			pull->ask_remote = false;
			return 0;
		}
	}
	return err_set(err, "the remote '%s' has no %s", pull->remote, pull->head_ref);
}
