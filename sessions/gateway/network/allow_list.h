/* The proxy's allow list: whether a session may connect to a destination. A pure function. */
#pragma once

#include "sandbox/net/address.h"
#include "sessions/config/sandbox.h"
#include "sessions/registries/sources.h"

struct network_rules {
	const struct sandbox_settings *settings;
	const struct registry_sources *sources;
	const struct strv *approved; /* domains that were allowed for this run */
};

enum admission_verdict {
	ADMISSION_FORBIDDEN, /* allowing the domain would not help */
	ADMISSION_UNLISTED,
	ADMISSION_ALLOWED,
};

struct admission {
	enum admission_verdict verdict;
	char *rule;                /* what blocks it */
	enum address_scope widest; /* if it is allowed */
};

void admission_decide(const struct network_rules *rules, const struct destination *to,
		      struct admission *admission);
void admission_free(struct admission *admission);

/* What forbids it even where a rule or a preset allows it, or NULL. The caller frees. */
char *admission_forbidding_rule(const struct sandbox_settings *settings,
				const struct destination *to);
/* The first domain rule of `list` that matches, or NULL. */
const struct rule *admission_rule_for(const struct rule_list *list, const struct destination *to);
/* "NAME is off (user, FILE: line 3)". The caller frees. */
char *admission_toggle_off(const char *name, const struct toggle *toggle);
