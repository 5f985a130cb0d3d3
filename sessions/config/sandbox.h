/* The `sandbox.*` settings and the policy flags, each with the place where it was set. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Later layers win, and lists add up. */
enum config_layer {
	LAYER_DEFAULT,
	LAYER_USER,
	LAYER_REPO,
	LAYER_FLAGS,
	LAYER_FLOOR,
};

struct origin {
	enum config_layer layer;
	char *where; /* "FILE: line N", or a flag such as "--offline"; NULL for a default */
};

struct toggle {
	bool on;
	struct origin origin;
};

struct rule {
	char *text; /* as it was written, but a domain is in lower case */
	struct origin origin;
};

struct rule_list {
	struct rule *items;
	size_t len, cap;
};

enum limit_kind { LIMIT_MEMORY, LIMIT_CPUS, LIMIT_PROCESSES, LIMIT_DISK, LIMIT_KINDS };
enum { LIMIT_ONE_CPU = 100 };

struct limit {
	enum limit_kind kind;
	int64_t amount; /* bytes, hundredths of a core, or processes; 0 for none */
	struct origin origin;
	struct origin floor; /* the organisation's, also when a lower amount holds */
};

struct sandbox_settings {
	struct toggle enabled;
	struct toggle allow_unsandboxed;
	bool review; /* --review: the toggles and lists below are already narrowed to match */

	struct rule_list readwrite_paths;
	struct rule_list readonly_paths;
	struct rule_list denied_paths;
	struct toggle hide_secrets;
	struct toggle dev_tools;

	struct toggle network;
	struct rule_list allowed_domains;
	struct rule_list denied_domains;
	/* The floor's allowedDomains. If it has any, a destination must match one of these too. */
	struct rule_list domain_ceiling;
	struct toggle registries;
	struct toggle local_network;
	struct rule_list ports;      /* --port [HOST:]INSIDE */
	struct rule_list host_ports; /* --host-port N */

	struct toggle git_credentials;
	struct toggle gh_credentials;
	struct toggle sign_commits;

	struct limit limits[LIMIT_KINDS];

	bool for_check; /* nothing that an agent can write is shared with it */

	struct rule_list env;   /* names */
	struct rule_list peers; /* --peer NAME */
};

void toggle_set(struct toggle *toggle, bool on, enum config_layer layer, const char *where);
void rule_list_add(struct rule_list *list, const char *text, enum config_layer layer,
		   const char *where);
/* "user, FILE: line 3", for messages. The caller frees. */
char *origin_describe(const struct origin *origin);

void rule_list_free(struct rule_list *list);
void sandbox_settings_free(struct sandbox_settings *settings);
