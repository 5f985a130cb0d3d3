#include "cmd/completion/completion_sources.h"

#include <string.h>
#include <unistd.h>

#include "base/str.h"
#include "cmd/cli/context.h"
#include "sessions/config/values.h"
#include "sessions/gateway/requests/approvals.h"
#include "sessions/presets/preset.h"

/* Without a store there is no session's tree that git would have to be kept out of. */
static bool look_around(struct context *context)
{
	auto_free char *root = store_usual_root();
	auto_error ignored = { 0 };

	if (!root || !store_exists(root))
		return repo_discover(&context->scope.repo, &ignored) == 0;
	return store_open(&context->store, root, &ignored) == 0 &&
	       scope_find(&context->store, &context->scope, &ignored) == 0;
}

static void find_sessions(struct context *context, struct sessions *list)
{
	auto_error ignored = { 0 };

	if (look_around(context) && context->store.root)
		scope_sessions(&context->store, &context->scope, false, list, &ignored);
}

void completion_add_sessions(struct offer *offer, bool removed)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	auto_strv seen = { 0 };

	find_sessions(&context, &list);
	/* Newest first: of removed sessions with one name, that is the one meant. */
	for (size_t i = list.len; i--;) {
		const struct session_row *row = &list.items[i].row;

		if ((row->state == STATE_REMOVED) != removed || strv_has(&seen, row->name))
			continue;
		strv_add(&seen, row->name);
		offer_add(offer, row->name,
			  context_spans_repos(&context, false) ? row->repo_path : row->prompt);
	}
}

void completion_add_requests(struct offer *offer)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };

	find_sessions(&context, &list);
	VEC_EACH(session, &list) {
		AUTO(open_requests) waiting = { 0 };
		auto_error ignored = { 0 };

		approvals_list(&context.store, session, &waiting, &ignored);
		VEC_EACH(request, &waiting)
			offer_add(offer, request->id, session->row.name);
	}
}

void completion_add_refs(struct offer *offer, bool branches_only)
{
	AUTO(context) context = { 0 };
	auto_error ignored = { 0 };
	auto_strv names = { 0 };

	if (look_around(&context) &&
	    scope_ref_names(&context.scope, branches_only, &names, &ignored) == 0)
		offer_add_all(offer, strv_argv(&names));
}

void completion_add_agents(struct offer *offer, const char *suffix)
{
	AUTO(config) config = { 0 };
	auto_error ignored = { 0 };
	auto_strv names = { 0 };

	agent_preset_names(config_load(&config, &ignored) == 0 ? config.agents : NULL, &names);
	VEC_EACH(name, &names) {
		auto_free char *word = str_format("%s%s", *name, suffix);

		offer_add(offer, word, NULL);
	}
}

void completion_add_variables(struct offer *offer)
{
	for (char **entry = environ; *entry; entry++) {
		auto_free char *name = str_ndup(*entry, strcspn(*entry, "="));

		offer_add(offer, name, NULL);
	}
}

void completion_add_settings(struct offer *offer)
{
	auto_strv keys = { 0 };

	config_select(NULL, &keys, NULL);
	offer_add_all(offer, strv_argv(&keys));
}

bool completion_is_switch(const char *key)
{
	auto_json cJSON *yes = cJSON_CreateTrue();
	auto_strv keys = { 0 };
	auto_error ignored = { 0 };

	return config_select(key, &keys, &ignored) == 0 && strv_has(&keys, key) &&
	       config_value_check(key, yes, &ignored) == 0;
}
