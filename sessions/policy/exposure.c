#include "sessions/policy/exposure.h"

#include "base/path.h"
#include "base/str.h"
#include "sessions/policy/resolve.h"

static const struct sandbox_rule *grant_to_write(const struct sandbox_policy *policy,
						 const char *path)
{
	if (sandbox_rule_over(policy, path, SANDBOX_DENIED) ||
	    sandbox_rule_over(policy, path, SANDBOX_READONLY))
		return NULL;
	return sandbox_rule_over(policy, path, SANDBOX_READWRITE);
}

static const struct sandbox_rule *grant_to_read(const struct sandbox_policy *policy,
						const char *path)
{
	const struct sandbox_rule *writable = sandbox_rule_over(policy, path, SANDBOX_READWRITE);

	if (sandbox_rule_over(policy, path, SANDBOX_DENIED))
		return NULL;
	return writable ? writable : sandbox_rule_over(policy, path, SANDBOX_READONLY);
}

void exposure_note(const struct access *access)
{
	AUTO(resolved) home = { 0 };
	AUTO(resolved) ssh = { 0 };

	if (!path_home() || resolve(path_home(), &home, NULL) < 0)
		return;
	auto_free char *ssh_path = path_join(home.path, ".ssh");
	const struct sandbox_rule *writes = grant_to_write(access->policy, home.path);
	const struct sandbox_rule *reads = resolve(ssh_path, &ssh, NULL) == 0 && ssh.type
						   ? grant_to_read(access->policy, ssh.path)
						   : NULL;

	if (writes)
		strv_format(&access->policy->notes,
			    "'%s' makes your home writable (%s): the session can read your "
			    "tokens%s, and change shell profiles and ~/.gitconfig, which run "
			    "outside the sandbox. Grant a folder below it instead.",
			    writes->path, writes->origin, reads ? " and the keys in ~/.ssh" : "");
	else if (reads)
		strv_format(&access->policy->notes,
			    "'%s' shows ~/.ssh (%s): the session can read your private keys. Grant "
			    "less, or add --deny-path '~/.ssh'.",
			    reads->path, reads->origin);
}
