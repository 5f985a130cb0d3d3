/* The policy flags of one session: a layer of settings that comes from the command line. */
#pragma once

#include "base/json.h"
#include "base/strv.h"
#include "sessions/config/rules.h"

enum flag_list {
	FLAG_ALLOW_DOMAIN,
	FLAG_DENY_DOMAIN,
	FLAG_ALLOW_READ,
	FLAG_ALLOW_WRITE,
	FLAG_DENY_PATH,
	FLAG_PORT,
	FLAG_HOST_PORT,
	FLAG_ENV,
	FLAG_PEER,
	FLAG_LIST_COUNT,
};

struct policy_flags {
	struct strv lists[FLAG_LIST_COUNT];
	char *limits[LIMIT_KINDS]; /* as they were written, or NULL */
	bool offline;
	bool no_sandbox;
	bool review;
	bool check; /* it is a scratch session, in which `check` commands run */
};

/* The option, without its dashes. */
const char *flag_list_name(enum flag_list list);

/* Check a value as it was typed in the folder `cwd`, and add it in a form that needs no `cwd`. */
int policy_flags_add(struct policy_flags *flags, enum flag_list list, const char *text,
		     const char *cwd, struct error *err);
/* Add another set of flags. A --port replaces an earlier one for the same port inside. */
void policy_flags_merge(struct policy_flags *flags, const struct policy_flags *more);
/* Lay them over `settings`, all but the narrowing of `review`, which comes after the floor. */
int policy_flags_apply(const struct policy_flags *flags, struct sandbox_settings *settings,
		       struct error *err);

/* An object with a member for each option that is in use. The caller owns it. */
cJSON *policy_flags_to_json(const struct policy_flags *flags);
int policy_flags_parse(const char *text, size_t len, struct policy_flags *flags, struct error *err);

void policy_flags_free(struct policy_flags *flags);
