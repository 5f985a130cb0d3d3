#include "sessions/config/keys.h"

#include <string.h>

#include "base/str.h"

#define FIELD(member) offsetof(struct config, member)
#define SHARED(name, type, member, initial, help)                                                  \
	{                                                                                          \
		name, &config_type_##type, FIELD(member), initial, help, false                     \
	}
#define PERSONAL(name, type, member, initial, help)                                                \
	{                                                                                          \
		name, &config_type_##type, FIELD(member), initial, help, true                      \
	}
#define SANDBOX(name, type, member, initial, help)                                                 \
	SHARED("sandbox." name, type, sandbox.member, initial, help)

const struct config_key config_keys[] = {
	SHARED("agent", optional_text, agent, NULL, "The default for `--agent`"),
	PERSONAL("agents", agents, agents, NULL,
		 "Your own presets, laid over the built-in ones field by field"),
	SHARED("base", optional_text, base, NULL,
	       "The default for `--base`, in place of the current HEAD"),
	SHARED("branchPrefix", branch_prefix, branch_prefix, "\"sessions/\"",
	       "What comes before a session's name in the name of its branch"),
	SHARED("check", commands, check, NULL,
	       "Shell commands that `check` and `land` run in a sandbox, to test a tree"),
	PERSONAL("cleanup.budget", size_limit, cleanup.budget, "null",
		 "Past this total size, `cleanup --auto` trims caches, longest idle first"),
	SHARED("cleanup.caches", cache_patterns, cleanup.caches, NULL,
	       "More ignored folders that removal and trimming destroy as caches"),
	PERSONAL("cleanup.keepUpTo", size_limit, cleanup.keep_up_to, "\"20M\"",
		 "How much build output and temp data a session keeps, or null for all"),
	PERSONAL("cleanup.landed", on_or_off, cleanup.landed, NULL,
		 "Always act as with `--landed`, also in `du` and `show`"),
	PERSONAL("cleanup.minIdle", age, cleanup.min_idle, "\"1h\"",
		 "`cleanup --auto` leaves sessions that were used more recently"),
	PERSONAL("cleanup.purgeAfter", age_limit, cleanup.purge_after, "null",
		 "`cleanup --auto` purges merged sessions that were removed this long ago"),
	PERSONAL("cleanup.suggestAbove", size_limit, cleanup.suggest_above, "\"20G\"",
		 "Past this total size, `new` and `list` suggest a cleanup"),
	SHARED("feedback.auto", on_or_off, auto_feedback, NULL,
	       "Send new feedback to an idle agent, three times at most for each pull request"),
	PERSONAL("forges", forges, forges, NULL,
		 "More forges by server name, each with a `type`, and optionally `api` and "
		 "`tokenEnv`"),
	PERSONAL("onStatus", optional_text, on_status, NULL,
		 "A command to run on the host when a session needs input or ends"),
	PERSONAL("onTurn", optional_text, on_turn, NULL,
		 "A command to run on the host when an agent's turn ends"),
	SHARED("parkAfter", age_or_never, park_after, "\"2h\"",
	       "Stop a detached agent that has sat at its prompt this long, or `never`"),
	SANDBOX("allowUnsandboxedCommands", permission, allow_unsandboxed, "true",
		"Let an agent ask for `request --outside`"),
	SANDBOX("credentials.authenticateGh", permission, gh_credentials, "false",
		"Let `gh` do all that your token can, without seeing it"),
	SANDBOX("credentials.authenticateGit", permission, git_credentials, "true",
		"Let git fetch from the remotes, and push the session's own branches"),
	SANDBOX("credentials.signCommits", permission, sign_commits, "true",
		"If you sign your commits, sign the session's too, outside the sandbox"),
	SANDBOX("enabled", guard, enabled, "true", "Give new sessions a sandbox"),
	SANDBOX("env", variables, env, NULL, "The names of more environment variables to pass in"),
	SANDBOX("fileSystem.allowDevToolAccess", permission, dev_tools, "true",
		"Show your toolchains read-only, and share a package cache"),
	SANDBOX("fileSystem.deniedPaths", denied_paths, denied_paths, NULL,
		"Paths to hide, whatever allows them"),
	SANDBOX("fileSystem.hideSecrets", guard, hide_secrets, "true",
		"Mask untracked `.env` and `.env.*` files"),
	SANDBOX("fileSystem.readonlyPaths", granted_paths, readonly_paths, NULL,
		"Paths to show read-only, even if they are also listed as writable"),
	SANDBOX("fileSystem.readwritePaths", granted_paths, readwrite_paths, NULL,
		"Paths to show writable"),
	SANDBOX("limits.cpus", limit, limits[LIMIT_CPUS], "null",
		"How many cores' time each session may use, such as 1.5"),
	SANDBOX("limits.disk", limit, limits[LIMIT_DISK], "null",
		"Stop a session whose tree, home and temp files grow past this size"),
	SANDBOX("limits.memory", limit, limits[LIMIT_MEMORY], "null",
		"How much memory each session may use"),
	SANDBOX("limits.processes", limit, limits[LIMIT_PROCESSES], "null",
		"How many processes and threads each session may have"),
	SHARED("sandbox.lspServers", always_confined, sandbox, NULL,
	       "Language servers are always confined, so false is an error"),
	SHARED("sandbox.mcpServers", always_confined, sandbox, NULL,
	       "MCP servers are always confined, so false is an error"),
	SANDBOX("network.allowLocalNetwork", permission, local_network, "false",
		"Let an allowed name resolve to a loopback or private address"),
	SANDBOX("network.allowNetwork", permission, network, "true",
		"When false, block the allowed domains too, as `--offline` does"),
	SANDBOX("network.allowPackageRegistries", permission, registries, "true",
		"Allow the registries that your package managers are set to use"),
	SANDBOX("network.allowedDomains", allowed_domains, allowed_domains, NULL,
		"Domains to allow: `NAME`, `*.NAME` or `*`, with an optional `:PORT`"),
	SANDBOX("network.deniedDomains", denied_domains, denied_domains, NULL,
		"Domains to block, whatever allows them"),
	SHARED("setup", commands, setup, NULL,
	       "Shell commands to run in the sandbox after `new` and `restore`"),
	SHARED("spare", on_or_off, spare, NULL,
	       "Keep one tree ready for each repository, so that `new` is faster"),
	SHARED("warm", warmth, warm, "\"dependencies\"",
	       "What `new` copies from the main checkout: `none`, `dependencies`, or `all`, which "
	       "adds build output"),
	{ 0 },
};

char *config_key_default(const struct config_key *key)
{
	static const struct config zeroed;

	if (key->initial)
		return str_dup(key->initial);
	auto_json cJSON *value = key->type->show((const char *)&zeroed + key->offset);
	return json_print(value);
}

char *config_key_meaning(const struct config_key *key)
{
	return str_format("%s.%s", key->help,
			  key->personal ? " Only your own file can set it." : "");
}

void config_key_names(bool with_groups, struct strv *names)
{
	for (const struct config_key *key = config_keys; key->name; key++) {
		strv_add(names, key->name);
		for (const char *dot = strchr(key->name, '.'); dot && with_groups;
		     dot = strchr(dot + 1, '.'))
			strv_add_owned(names, str_ndup(key->name, (size_t)(dot - key->name)));
	}
}
