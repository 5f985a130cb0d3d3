/* The types of plain values, and what all types share. */
#include "sessions/config/keys.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "worktree/git/refs.h"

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

int config_check_list(const struct config_file *file, const char *key, const cJSON *value,
		      struct error *err)
{
	if (cJSON_IsArray(value))
		return 0;
	error_set(err, ERROR_FAILURE, "must be a list in brackets, not %s", json_kind(value));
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
		return err_hint(err, "Did you mean '%s'?", nearest);
	strv_add_all(&all, known);
	auto_free char *list = strv_join(&all, ", ");
	return err_hint(err, "The known keys are: %s", list);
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

static int read_age_or_never(const struct config_file *file, const char *key, const cJSON *value,
			     void *field, struct error *err)
{
	*(int64_t *)field = CONFIG_NO_LIMIT;
	return str_eq(cJSON_GetStringValue(value), "never")
		       ? 0
		       : read_age_limit(file, key, value, field, err);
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

/* With a `check`, the list is a set. */
static int read_list(const struct config_file *file, const char *key, const cJSON *value,
		     int (*check)(const char *, struct error *), struct strv *list,
		     struct error *err)
{
	if (config_check_list(file, key, value, err) < 0)
		return -1;
	for (const cJSON *item = value->child; item; item = item->next) {
		const char *text = NULL;

		if (config_read_text(file, key, item, &text, err) < 0)
			return -1;
		if (check && check(text, err) < 0)
			return config_fault(file, key, item, err);
		if (!check || !strv_has(list, text))
			strv_add(list, text);
	}
	return 0;
}

static int read_cache_patterns(const struct config_file *file, const char *key, const cJSON *value,
			       void *field, struct error *err)
{
	return read_list(file, key, value, check_cache_pattern, field, err);
}

static int read_commands(const struct config_file *file, const char *key, const cJSON *value,
			 void *field, struct error *err)
{
	return read_list(file, key, value, NULL, field, err);
}

static int read_branch_prefix(const struct config_file *file, const char *key, const cJSON *value,
			      void *field, struct error *err)
{
	const char *text = cJSON_GetStringValue(value);

	if (!text)
		return config_read_text(file, key, value, &text, err);
	auto_free char *ref = str_format("refs/heads/%sname", text);
	if (!ref_name_valid(ref) || *text == '-') {
		auto_free char *shown = text_printable(text);

		error_set(err, ERROR_FAILURE, "no branch's name can start with '%s'", shown);
		return config_fault(file, key, value, err);
	}
	str_set(field, text);
	return 0;
}

static const char *const warmths[] = {
	[WARM_NONE] = "none", [WARM_DEPENDENCIES] = "dependencies", [WARM_ALL] = "all"
};

static int read_warmth(const struct config_file *file, const char *key, const cJSON *value,
		       void *field, struct error *err)
{
	for (enum warmth warmth = WARM_NONE; warmth <= WARM_ALL; warmth++) {
		if (str_eq(cJSON_GetStringValue(value), warmths[warmth])) {
			*(enum warmth *)field = warmth;
			return 0;
		}
	}
	error_set(err, ERROR_FAILURE, "must be \"none\", \"dependencies\" or \"all\"");
	return config_fault(file, key, value, err);
}

static cJSON *show_warmth(const void *field)
{
	return cJSON_CreateString(warmths[*(const enum warmth *)field]);
}

static void release_list(void *field)
{
	strv_free(field);
}

static cJSON *show_text(const void *field)
{
	const char *text = *(char *const *)field;

	return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

/* In the largest unit that loses nothing. Each step is the size of a unit in the one before. */
static cJSON *show_amount(int64_t amount, const char *units, const int *steps)
{
	if (amount == CONFIG_NO_LIMIT)
		return cJSON_CreateNull();
	for (; amount && units[1] && amount % *steps == 0; units++)
		amount /= *steps++;
	auto_free char *text = str_format("%lld%c", (long long)amount, *units);
	return cJSON_CreateString(text);
}

static cJSON *show_age(const void *field)
{
	return show_amount(*(const int64_t *)field, "smhd", (const int[]){ 60, 60, 24 });
}

static cJSON *show_age_or_never(const void *field)
{
	return *(const int64_t *)field == CONFIG_NO_LIMIT ? cJSON_CreateString("never")
							  : show_age(field);
}

static cJSON *show_size(const void *field)
{
	return show_amount(*(const int64_t *)field, "BKMG", (const int[]){ 1024, 1024, 1024 });
}

static cJSON *show_switch(const void *field)
{
	return cJSON_CreateBool(*(const bool *)field);
}

static cJSON *show_list(const void *field)
{
	cJSON *list = json_array();

	VEC_EACH(text, (const struct strv *)field)
		json_add_string(list, NULL, *text);
	return list;
}

const struct config_type config_type_optional_text = { .read = read_optional_text,
						       .release = mem_free_at,
						       .show = show_text };
const struct config_type config_type_age = { .read = read_age, .show = show_age };
const struct config_type config_type_age_limit = { .read = read_age_limit, .show = show_age };
const struct config_type config_type_size_limit = { .read = read_size_limit, .show = show_size };
const struct config_type config_type_on_or_off = { .read = read_switch,
						   .show = show_switch,
						   .form = FORM_SWITCH };
const struct config_type config_type_cache_patterns = {
	.read = read_cache_patterns, .release = release_list, .show = show_list, .form = FORM_LIST
};
const struct config_type config_type_commands = {
	.read = read_commands, .release = release_list, .show = show_list, .form = FORM_LIST
};
const struct config_type config_type_branch_prefix = { .read = read_branch_prefix,
						       .release = mem_free_at,
						       .show = show_text };
const struct config_type config_type_warmth = { .read = read_warmth, .show = show_warmth };
const struct config_type config_type_age_or_never = { .read = read_age_or_never,
						      .show = show_age_or_never };
