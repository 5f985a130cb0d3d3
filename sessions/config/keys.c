#include "sessions/config/keys.h"

#include <string.h>

#include "base/str.h"

#define FIELD(member) offsetof(struct config, member)
#define SHARED(name, type, member, initial)                                                        \
	{                                                                                          \
		name, &config_type_##type, FIELD(member), initial, false                           \
	}
#define PERSONAL(name, type, member, initial)                                                      \
	{                                                                                          \
		name, &config_type_##type, FIELD(member), initial, true                            \
	}
#define SANDBOX(name, type, member, initial) SHARED("sandbox." name, type, sandbox.member, initial)

const struct config_key config_keys[] = {
	SHARED("agent", optional_text, agent, NULL),
	PERSONAL("agents", agents, agents, NULL),
	SHARED("base", optional_text, base, NULL),
	PERSONAL("cleanup.budget", size_limit, cleanup.budget, "null"),
	SHARED("cleanup.caches", cache_patterns, cleanup.caches, NULL),
	PERSONAL("cleanup.keepUpTo", size_limit, cleanup.keep_up_to, "\"20M\""),
	PERSONAL("cleanup.landed", on_or_off, cleanup.landed, NULL),
	PERSONAL("cleanup.minIdle", age, cleanup.min_idle, "\"1h\""),
	PERSONAL("cleanup.purgeAfter", age_limit, cleanup.purge_after, "null"),
	PERSONAL("cleanup.suggestAbove", size_limit, cleanup.suggest_above, "\"20G\""),
	PERSONAL("forges", forges, forges, NULL),
	PERSONAL("onStatus", optional_text, on_status, NULL),
	SANDBOX("allowUnsandboxedCommands", permission, allow_unsandboxed, "true"),
	SANDBOX("credentials.authenticateGh", permission, gh_credentials, "false"),
	SANDBOX("credentials.authenticateGit", permission, git_credentials, "true"),
	SANDBOX("enabled", guard, enabled, "true"),
	SANDBOX("env", variables, env, NULL),
	SANDBOX("fileSystem.allowDevToolAccess", permission, dev_tools, "true"),
	SANDBOX("fileSystem.deniedPaths", denied_paths, denied_paths, NULL),
	SANDBOX("fileSystem.hideSecrets", guard, hide_secrets, "true"),
	SANDBOX("fileSystem.readonlyPaths", granted_paths, readonly_paths, NULL),
	SANDBOX("fileSystem.readwritePaths", granted_paths, readwrite_paths, NULL),
	SHARED("sandbox.lspServers", always_confined, sandbox, NULL),
	SHARED("sandbox.mcpServers", always_confined, sandbox, NULL),
	SANDBOX("network.allowLocalNetwork", permission, local_network, "false"),
	SANDBOX("network.allowNetwork", permission, network, "true"),
	SANDBOX("network.allowPackageRegistries", permission, registries, "true"),
	SANDBOX("network.allowedDomains", allowed_domains, allowed_domains, NULL),
	SANDBOX("network.deniedDomains", denied_domains, denied_domains, NULL),
	SHARED("setup", commands, setup, NULL),
	SHARED("spare", on_or_off, spare, NULL),
	{ 0 },
};

void config_key_names(bool with_groups, struct strv *names)
{
	for (const struct config_key *key = config_keys; key->name; key++) {
		strv_add(names, key->name);
		for (const char *dot = strchr(key->name, '.'); dot && with_groups;
		     dot = strchr(dot + 1, '.'))
			strv_add_owned(names, str_ndup(key->name, (size_t)(dot - key->name)));
	}
}
