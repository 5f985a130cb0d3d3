#include "sandbox/policy.h"

#include "base/path.h"
#include "base/str.h"

void sandbox_policy_grant(struct sandbox_policy *policy, const char *source, const char *target,
			  enum sandbox_access access)
{
	*VEC_PUSH(&policy->grants) = (struct sandbox_grant){
		.source = str_dup(source),
		.target = str_dup(target),
		.access = access,
	};
}

void sandbox_policy_link(struct sandbox_policy *policy, const char *path, const char *text)
{
	*VEC_PUSH(&policy->links) = (struct sandbox_link){ str_dup(path), str_dup(text) };
}

void sandbox_policy_file(struct sandbox_policy *policy, const char *path, const char *text)
{
	*VEC_PUSH(&policy->files) = (struct sandbox_file){ str_dup(path), str_dup(text) };
}

struct sandbox_rule *sandbox_policy_rule(struct sandbox_policy *policy, const char *path,
					 enum sandbox_effect effect, bool folder,
					 const char *origin)
{
	struct sandbox_rule rule = { str_dup(path), effect, folder, NULL, str_dup(origin) };
	struct sandbox_rule *added = VEC_PUSH(&policy->rules);

	*added = rule;
	return added;
}

bool sandbox_rule_grants(const struct sandbox_rule *rule)
{
	return rule->effect == SANDBOX_READWRITE || rule->effect == SANDBOX_READONLY;
}

const struct sandbox_rule *sandbox_rule_over(const struct sandbox_policy *policy, const char *path,
					     enum sandbox_effect effect)
{
	VEC_EACH(rule, &policy->rules)
		if (rule->effect == effect && path_within(path, rule->path))
			return rule;
	return NULL;
}

void sandbox_policy_free(struct sandbox_policy *policy)
{
	VEC_EACH(rule, &policy->rules) {
		free(rule->path);
		free(rule->link);
		free(rule->origin);
	}
	free(policy->rules.items);
	VEC_EACH(file, &policy->files) {
		free(file->path);
		free(file->text);
	}
	free(policy->files.items);
	VEC_EACH(link, &policy->links) {
		free(link->path);
		free(link->text);
	}
	free(policy->links.items);
	free(policy->git_excludes);
	VEC_EACH(grant, &policy->grants) {
		free(grant->source);
		free(grant->target);
	}
	free(policy->grants.items);
	strv_free(&policy->hidden);
	strv_free(&policy->notes);
	free(policy->home);
	free(policy->home_source);
	free(policy->shield);
	free(policy->tmp);
	free(policy->path);
	*policy = (struct sandbox_policy){ 0 };
}
