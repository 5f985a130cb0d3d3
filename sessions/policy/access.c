#include "sessions/policy/access.h"

#include "base/str.h"

bool access_names(const struct access *access, const char *path)
{
	VEC_EACH(rule, &access->policy->rules)
		if (sandbox_rule_grants(rule) && str_eq(rule->path, path))
			return true;
	return false;
}

int access_check_count(const struct access *access, const char *origin, struct error *err)
{
	if (access->policy->rules.len <= ACCESS_MAX_PATHS)
		return 0;
	error_set(err, ERROR_FAILURE, "%s: the sandbox would need rules for more than %d paths",
		  origin, ACCESS_MAX_PATHS);
	return err_hint(err, "Name whole folders instead of their files, or grant less.");
}

void access_mask_unreadable(const struct access *access, const char *path)
{
	auto_free char *note = str_format(
		"'%s' cannot be searched, so all of it is masked. 'chmod u+rx' ends that.", path);

	sandbox_policy_rule(access->policy, path, SANDBOX_DENIED, true,
			    "built in: cannot be searched");
	strv_add_unique(&access->policy->notes, note);
}
