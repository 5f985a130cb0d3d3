#include "sessions/config/keys.h"

#include <string.h>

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

static int read_amount(const struct config_file *file, const char *key, const cJSON *value,
		       int (*parse)(const char *, int64_t *, struct error *), int64_t *amount,
		       struct error *err)
{
	/* A bare number goes the same way, and the parser says if it lacks a unit. */
	auto_free char *number = cJSON_IsNumber(value) ? json_print(value) : NULL;
	const char *text = number;

	if (!text && config_read_text(file, key, value, &text, err) < 0)
		return -1;
	return parse(text, amount, err) < 0 ? config_fault(file, key, value, err) : 0;
}

static int read_age(const struct config_file *file, const char *key, const cJSON *value,
		    void *field, struct error *err)
{
	return read_amount(file, key, value, units_parse_age, field, err);
}

static int read_age_limit(const struct config_file *file, const char *key, const cJSON *value,
			  void *field, struct error *err)
{
	*(int64_t *)field = CONFIG_NO_LIMIT;
	return cJSON_IsNull(value) ? 0 : read_age(file, key, value, field, err);
}

static int read_size_limit(const struct config_file *file, const char *key, const cJSON *value,
			   void *field, struct error *err)
{
	*(int64_t *)field = CONFIG_NO_LIMIT;
	return cJSON_IsNull(value) ? 0
				   : read_amount(file, key, value, units_parse_size, field, err);
}

static int read_switch(const struct config_file *file, const char *key, const cJSON *value,
		       void *field, struct error *err)
{
	*(bool *)field = cJSON_IsTrue(value);
	if (cJSON_IsBool(value))
		return 0;
	error_set(err, ERROR_FAILURE, "must be true or false, not %s", json_kind(value));
	return config_fault(file, key, value, err);
}

/* What such a pattern matches is destroyed, so it has to name something in particular. */
static int check_cache_pattern(const char *pattern, struct error *err)
{
	auto_free char *shown = text_printable(pattern);
	auto_strv parts = { 0 };

	strv_split(&parts, pattern, '/');
	if (strchr("~!", *pattern) || strv_has(&parts, "..") || strv_has(&parts, "."))
		return err_set(err, "'%s' must be a path from the top of the tree, like 'web/out'",
			       shown);
	if (!pattern[strspn(pattern, "*?/")])
		return err_set(err, "'%s' would match ignored files of every kind: name the cache",
			       shown);
	return 0;
}

static int read_cache_patterns(const struct config_file *file, const char *key, const cJSON *value,
			       void *field, struct error *err)
{
	if (!cJSON_IsArray(value)) {
		error_set(err, ERROR_FAILURE, "must be a list in brackets, not %s",
			  json_kind(value));
		return config_fault(file, key, value, err);
	}
	for (const cJSON *item = value->child; item; item = item->next) {
		const char *pattern = NULL;

		if (config_read_text(file, key, item, &pattern, err) < 0)
			return -1;
		if (check_cache_pattern(pattern, err) < 0)
			return config_fault(file, key, item, err);
		strv_add_unique(field, pattern);
	}
	return 0;
}

static void release_list(void *field)
{
	strv_free(field);
}

static const struct config_type optional_text = { read_optional_text, mem_free_at };
static const struct config_type age = { read_age, NULL };
static const struct config_type age_limit = { read_age_limit, NULL };
static const struct config_type size_limit = { read_size_limit, NULL };
static const struct config_type on_or_off = { read_switch, NULL };
static const struct config_type cache_patterns = { read_cache_patterns, release_list };

#define FIELD(member) offsetof(struct config, member)

const struct config_key config_keys[] = {
	{ "base", &optional_text, FIELD(base), NULL },
	{ "cleanup.budget", &size_limit, FIELD(cleanup.budget), "null" },
	{ "cleanup.caches", &cache_patterns, FIELD(cleanup.caches), NULL },
	{ "cleanup.landed", &on_or_off, FIELD(cleanup.landed), NULL },
	{ "cleanup.minIdle", &age, FIELD(cleanup.min_idle), "\"1h\"" },
	{ "cleanup.purgeAfter", &age_limit, FIELD(cleanup.purge_after), "null" },
	{ "cleanup.suggestAbove", &size_limit, FIELD(cleanup.suggest_above), "\"20G\"" },
	{ "forges", &config_type_forges, FIELD(forges), NULL },
	{ 0 },
};
