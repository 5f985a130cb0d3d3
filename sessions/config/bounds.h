/* What is settled once every layer is read: the floor, --review, and having no sandbox. */
#pragma once

#include "sessions/config/flags.h"

/* `settings` holds every layer, `flags` included. Fails on a rule that cannot take effect. */
int bounds_impose(struct sandbox_settings *settings, const struct policy_flags *flags,
		  struct error *err);

/* The denied domain that blocks all that the rule `allowed` matches, or NULL. */
const struct rule *bounds_domain_barrier(const struct sandbox_settings *settings,
					 const char *allowed);

/* Where the floor sets something that only a sandbox can enforce, or NULL if it sets nothing such.
 */
const struct origin *bounds_floor_restriction(const struct sandbox_settings *settings);
/* Whether the floor sets hideSecrets, so that no rule or .worktreeinclude may lift a mask. */
bool bounds_lock_secrets(const struct sandbox_settings *settings);
