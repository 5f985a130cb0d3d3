/* The steps of a mount plan that follow from the policy's rules. Makes no system call. */
#pragma once

#include "sandbox/plan.h"

/* Whether a rule grants or denies `path`, so that the system's own steps must leave it alone. */
bool rules_decide(const struct sandbox_policy *policy, const char *path);

/* Add what the rules make visible. The policy's grants come next, and lie on top. */
void rules_show(const struct sandbox_policy *policy, struct plan *plan);
/* Last: protect and mask, and pin each writable folder that leads to a mount. */
void rules_restrict(const struct sandbox_policy *policy, struct plan *plan);
