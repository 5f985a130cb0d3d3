/* The types of the `sandbox.*` values. */
#include "base/str.h"
#include "sessions/config/keys.h"
#include "sessions/config/rules.h"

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
				void *field, struct error *err)
{
	(void)field;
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

static bool always(const cJSON *value)
{
	(void)value;
	return true;
}

static cJSON *show_toggle(const void *field)
{
	return cJSON_CreateBool(((const struct toggle *)field)->on);
}

static cJSON *show_true(const void *field)
{
	(void)field;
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
