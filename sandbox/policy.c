#include "sandbox/policy.h"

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

void sandbox_policy_free(struct sandbox_policy *policy)
{
	VEC_EACH(grant, &policy->grants) {
		free(grant->source);
		free(grant->target);
	}
	free(policy->grants.items);
	strv_free(&policy->hidden);
	strv_free(&policy->notes);
	free(policy->home);
	free(policy->tmp);
	free(policy->path);
	*policy = (struct sandbox_policy){ 0 };
}
