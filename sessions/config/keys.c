#include "sessions/config/keys.h"

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"

int config_read_text(const struct config_file *file, const char *key, const cJSON *value,
		     const char **text, struct error *err)
{
	*text = cJSON_GetStringValue(value);
	if (*text && **text)
		return 0;
	if (*text)
		error_set(err, ERROR_FAILURE, "is empty: give it a value, or leave it out");
	else
		error_set(err, ERROR_FAILURE, "must be a string in double quotes, not %s",
			  json_kind(value));
	return config_fault(file, key, value, err);
}

int config_unknown_key(const struct config_file *file, const char *name, const cJSON *value,
		       const char *const *known, struct error *err)
{
	auto_free char *shown = text_printable(name);
	const char *nearest = text_nearest(name, known);
	auto_strv all = { 0 };

	error_set(err, ERROR_FAILURE, "line %u: unknown key '%s'",
		  json_line(&file->document, value), shown);
	if (nearest)
		return err_hint(err, "did you mean '%s'?", nearest);
	strv_add_all(&all, known);
	auto_free char *list = strv_join(&all, ", ");
	return err_hint(err, "the known keys are: %s", list);
}

/* null stands for "none", so that a later layer can undo an earlier one. */
static int read_optional_text(const struct config_file *file, const char *key, const cJSON *value,
			      void *field, struct error *err)
{
	const char *text = NULL;

	if (!cJSON_IsNull(value) && config_read_text(file, key, value, &text, err) < 0)
		return -1;
	str_set(field, text);
	return 0;
}

static int read_age(const struct config_file *file, const char *key, const cJSON *value,
		    void *field, struct error *err)
{
	/* A bare number goes the same way: it lacks a unit, unless it is zero. */
	auto_free char *number = cJSON_IsNumber(value) ? json_print(value) : NULL;
	const char *text = number;

	if (!text && config_read_text(file, key, value, &text, err) < 0)
		return -1;
	return units_parse_age(text, field, err) < 0 ? config_fault(file, key, value, err) : 0;
}

static const struct config_type optional_text = { read_optional_text, mem_free_at };
static const struct config_type age = { read_age, NULL };

const struct config_key config_keys[] = {
	{ "base", &optional_text, offsetof(struct config, base), NULL },
	{ "cleanup.minIdle", &age, offsetof(struct config, cleanup.min_idle), "\"1h\"" },
	{ "forges", &config_type_forges, offsetof(struct config, forges), NULL },
	{ 0 },
};
