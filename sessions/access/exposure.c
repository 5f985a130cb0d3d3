#include "sessions/access/exposure.h"

#include "base/path.h"
#include "base/str.h"
#include "sessions/access/resolve.h"

static const struct sandbox_rule *rule_over(const struct access *access, const char *path,
					    enum sandbox_effect effect)
{
	VEC_EACH(rule, &access->policy->rules)
		if (rule->effect == effect && path_within(path, rule->path))
			return rule;
	return NULL;
}

static const struct sandbox_rule *grant_to_write(const struct access *access, const char *path)
{
	if (rule_over(access, path, SANDBOX_DENIED) || rule_over(access, path, SANDBOX_READONLY))
		return NULL;
	return rule_over(access, path, SANDBOX_READWRITE);
}

static const struct sandbox_rule *grant_to_read(const struct access *access, const char *path)
{
	const struct sandbox_rule *writable = rule_over(access, path, SANDBOX_READWRITE);

	if (rule_over(access, path, SANDBOX_DENIED))
		return NULL;
	return writable ? writable : rule_over(access, path, SANDBOX_READONLY);
}

void exposure_note(const struct access *access)
{
	AUTO(resolved) home = { 0 };
	AUTO(resolved) ssh = { 0 };

	if (!path_home() || resolve(path_home(), &home, NULL) < 0)
		return;
	auto_free char *ssh_path = path_join(home.path, ".ssh");
	const struct sandbox_rule *writes = grant_to_write(access, home.path);
	const struct sandbox_rule *reads = resolve(ssh_path, &ssh, NULL) == 0 && ssh.type
						   ? grant_to_read(access, ssh.path)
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
