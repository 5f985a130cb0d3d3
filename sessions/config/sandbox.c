#include "sessions/config/sandbox.h"

#include "base/str.h"
#include "sessions/config/keys.h"
#include "sessions/config/rules.h"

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
	VEC_FREE(list);
}

void sandbox_settings_free(struct sandbox_settings *settings)
{
	struct toggle *toggles[] = { &settings->enabled,        &settings->allow_unsandboxed,
				     &settings->hide_secrets,   &settings->dev_tools,
				     &settings->network,        &settings->registries,
				     &settings->local_network,  &settings->git_credentials,
				     &settings->gh_credentials, &settings->sign_commits };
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
	for (size_t i = 0; i < LIMIT_KINDS; i++) {
		str_take(&settings->limits[i].origin.where, NULL);
		str_take(&settings->limits[i].floor.where, NULL);
	}
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		rule_list_free(lists[i]);
}

/* The types of the `sandbox.*` values. */

/* NULL for a default. */
static char *place_of(const struct config_file *file, const cJSON *value)
{
	if (file->layer == LAYER_DEFAULT)
		return NULL;
	return str_format("%s: line %u", file->path, json_line(&file->document, value));
}

static bool says_on(const cJSON *value)
{
	return cJSON_IsTrue(value) || str_eq(cJSON_GetStringValue(value), "on");
}

static bool says_off(const cJSON *value)
{
	return cJSON_IsFalse(value) || str_eq(cJSON_GetStringValue(value), "off");
}

static int check_toggle(const struct config_file *file, const char *key, const cJSON *value,
			struct error *err)
{
	if (says_on(value) || says_off(value))
		return 0;
	error_set(err, ERROR_FAILURE, "must be true or false, not %s", json_kind(value));
	return config_fault(file, key, value, err);
}

static int read_toggle(const struct config_file *file, const char *key, const cJSON *value,
		       void *field, struct error *err)
{
	auto_free char *where = place_of(file, value);

	if (check_toggle(file, key, value, err) < 0)
		return -1;
	toggle_set(field, says_on(value), file->layer, where);
	return 0;
}

static int read_always_confined(const struct config_file *file, const char *key, const cJSON *value,
				UNUSED void *field, struct error *err)
{
	if (!says_off(value))
		return check_toggle(file, key, value, err);
	error_set(err, ERROR_FAILURE,
		  "cannot be false: what the agent starts is always confined. Run the server "
		  "on the host yourself, and reach it with --host-port");
	return config_fault(file, key, value, err);
}

static int read_rules(const struct config_file *file, const char *key, const cJSON *value,
		      enum rule_kind kind, struct rule_list *list, struct error *err)
{
	if (config_check_list(file, key, value, err) < 0)
		return -1;
	for (const cJSON *item = value->child; item; item = item->next) {
		auto_free char *where = place_of(file, item);
		const char *text = NULL;

		if (config_read_text(file, key, item, &text, err) < 0)
			return -1;
		if (rule_list_accept(list, kind, text, &(struct origin){ file->layer, where },
				     err) < 0)
			return config_fault(file, key, item, err);
	}
	return 0;
}

static int read_paths(const struct config_file *file, const char *key, const cJSON *value,
		      void *field, struct error *err)
{
	return read_rules(file, key, value, RULE_PATH, field, err);
}

static int read_domains(const struct config_file *file, const char *key, const cJSON *value,
			void *field, struct error *err)
{
	return read_rules(file, key, value, RULE_DOMAIN, field, err);
}

static int read_variables(const struct config_file *file, const char *key, const cJSON *value,
			  void *field, struct error *err)
{
	return read_rules(file, key, value, RULE_VARIABLE, field, err);
}

static bool always(UNUSED const cJSON *value)
{
	return true;
}

static cJSON *show_toggle(const void *field)
{
	return cJSON_CreateBool(((const struct toggle *)field)->on);
}

static cJSON *show_true(UNUSED const void *field)
{
	return cJSON_CreateTrue();
}

static cJSON *show_rules(const void *field)
{
	cJSON *list = json_array();

	VEC_EACH(rule, (const struct rule_list *)field)
		json_add_string(list, NULL, rule->text);
	return list;
}

const struct config_type config_type_guard = {
	.read = read_toggle, .show = show_toggle, .tightens = says_on, .form = FORM_SWITCH
};
const struct config_type config_type_permission = {
	.read = read_toggle, .show = show_toggle, .tightens = says_off, .form = FORM_SWITCH
};
const struct config_type config_type_always_confined = {
	.read = read_always_confined, .show = show_true, .tightens = always, .form = FORM_SWITCH
};
const struct config_type config_type_granted_paths = { .read = read_paths,
						       .show = show_rules,
						       .form = FORM_LIST };
const struct config_type config_type_denied_paths = {
	.read = read_paths, .show = show_rules, .tightens = always, .form = FORM_LIST
};
const struct config_type config_type_allowed_domains = { .read = read_domains,
							 .show = show_rules,
							 .form = FORM_LIST };
const struct config_type config_type_denied_domains = {
	.read = read_domains, .show = show_rules, .tightens = always, .form = FORM_LIST
};
const struct config_type config_type_variables = { .read = read_variables,
						   .show = show_rules,
						   .form = FORM_LIST };
