#include "base/json.h"

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"

/* From here on, neighbouring integers share one double. */
#define EXACT_LIMIT 0x1p53

void json_free_at(cJSON **json)
{
	cJSON_Delete(STEAL(*json));
}

const cJSON *json_get(const cJSON *object, const char *key)
{
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const cJSON *json_get_object(const cJSON *object, const char *key)
{
	const cJSON *value = json_get(object, key);

	return cJSON_IsObject(value) ? value : NULL;
}

const cJSON *json_get_array(const cJSON *object, const char *key)
{
	const cJSON *value = json_get(object, key);

	return cJSON_IsArray(value) ? value : NULL;
}

const char *json_get_string(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_get(object, key));
}

bool json_get_bool(const cJSON *object, const char *key, bool *out)
{
	const cJSON *value = json_get(object, key);

	if (!cJSON_IsBool(value))
		return false;
	*out = cJSON_IsTrue(value);
	return true;
}

bool json_get_int(const cJSON *object, const char *key, int64_t *out)
{
	const cJSON *value = json_get(object, key);

	if (!cJSON_IsNumber(value))
		return false;
	double number = value->valuedouble;
	if (number <= -EXACT_LIMIT || number >= EXACT_LIMIT || (double)(int64_t)number != number)
		return false;
	*out = (int64_t)number;
	return true;
}

const char *json_kind(const cJSON *value)
{
	if (cJSON_IsObject(value))
		return "an object";
	if (cJSON_IsArray(value))
		return "a list";
	if (cJSON_IsString(value))
		return "a string";
	if (cJSON_IsNumber(value))
		return "a number";
	if (cJSON_IsBool(value))
		return cJSON_IsTrue(value) ? "true" : "false";
	return "null";
}

/* cJSON reports a lack of memory as NULL, and would leave the value out without a word. */
static void *allocated(void *block)
{
	if (!block)
		abort();
	return block;
}

cJSON *json_object(void)
{
	return allocated(cJSON_CreateObject());
}

cJSON *json_array(void)
{
	return allocated(cJSON_CreateArray());
}

void json_add(cJSON *parent, const char *key, cJSON *owned)
{
	auto_free char *name = key ? text_valid_utf8(key) : NULL;

	if (!(name ? cJSON_AddItemToObject(parent, name, owned)
		   : cJSON_AddItemToArray(parent, owned)))
		abort();
}

cJSON *json_add_object(cJSON *parent, const char *key)
{
	cJSON *child = json_object();

	json_add(parent, key, child);
	return child;
}

cJSON *json_add_array(cJSON *parent, const char *key)
{
	cJSON *child = json_array();

	json_add(parent, key, child);
	return child;
}

void json_add_string(cJSON *parent, const char *key, const char *text)
{
	auto_free char *valid = text ? text_valid_utf8(text) : NULL;

	json_add(parent, key, valid ? cJSON_CreateString(valid) : cJSON_CreateNull());
}

void json_add_strings(cJSON *parent, const char *key, const struct strv *texts)
{
	cJSON *array = json_add_array(parent, key);

	VEC_EACH(text, texts)
		json_add_string(array, NULL, *text);
}

void json_add_int(cJSON *parent, const char *key, int64_t value)
{
	auto_free char *digits = str_format("%lld", (long long)value);

	json_add(parent, key, cJSON_CreateRaw(digits));
}

void json_add_bool(cJSON *parent, const char *key, bool value)
{
	json_add(parent, key, cJSON_CreateBool(value));
}

void json_add_null(cJSON *parent, const char *key)
{
	json_add(parent, key, cJSON_CreateNull());
}

void json_add_time(cJSON *parent, const char *key, time_t when)
{
	auto_free char *text = when ? units_time(when) : NULL;

	json_add_string(parent, key, text);
}

char *json_print(const cJSON *json)
{
	auto_free char *printed = allocated(cJSON_PrintUnformatted(json));

	/* cJSON leaves DEL, C1 and the bidirectional controls bare. */
	return text_json_safe(printed);
}
