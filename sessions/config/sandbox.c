#include "sessions/config/sandbox.h"

#include "base/str.h"

void toggle_set(struct toggle *toggle, bool on, enum config_layer layer, const char *where)
{
	toggle->on = on;
	toggle->origin.layer = layer;
	str_set(&toggle->origin.where, where);
}

void rule_list_add(struct rule_list *list, const char *text, enum config_layer layer,
		   const char *where)
{
	struct rule rule = { str_dup(text), { layer, str_dup(where) } };

	*VEC_PUSH(list) = rule;
}

static const char *layer_name(enum config_layer layer)
{
	static const char *const names[] = {
		[LAYER_DEFAULT] = "default",    [LAYER_USER] = "user",
		[LAYER_REPO] = "repository",    [LAYER_FLAGS] = "flags",
		[LAYER_FLOOR] = "organisation",
	};

	return names[layer];
}

char *origin_describe(const struct origin *origin)
{
	return str_format("%s%s%s", layer_name(origin->layer), origin->where ? ", " : "",
			  str_or(origin->where, ""));
}

void rule_list_free(struct rule_list *list)
{
	VEC_EACH(rule, list) {
		free(rule->text);
		free(rule->origin.where);
	}
	free(list->items);
	*list = (struct rule_list){ 0 };
}

void sandbox_settings_free(struct sandbox_settings *settings)
{
	struct toggle *toggles[] = { &settings->enabled,       &settings->allow_unsandboxed,
				     &settings->hide_secrets,  &settings->dev_tools,
				     &settings->network,       &settings->registries,
				     &settings->local_network, &settings->git_credentials,
				     &settings->gh_credentials };
	struct rule_list *lists[] = { &settings->readwrite_paths,
				      &settings->readonly_paths,
				      &settings->denied_paths,
				      &settings->allowed_domains,
				      &settings->denied_domains,
				      &settings->domain_ceiling,
				      &settings->ports,
				      &settings->host_ports,
				      &settings->env,
				      &settings->peers };

	for (size_t i = 0; i < ARRAY_LEN(toggles); i++)
		str_take(&toggles[i]->origin.where, NULL);
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		rule_list_free(lists[i]);
}
