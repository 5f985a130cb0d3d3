#include "base/strv.h"

#include <string.h>

#include "base/str.h"

void strv_add_owned(struct strv *list, char *text)
{
	if (list->len + 2 > list->cap) {
		list->cap = list->cap * 2 + 8;
		list->items = mem_resize(list->items, list->cap, sizeof(*list->items));
	}
	list->items[list->len++] = text;
	list->items[list->len] = NULL;
}

void strv_add(struct strv *list, const char *text)
{
	strv_add_owned(list, str_dup(text));
}

void strv_add_unique(struct strv *list, const char *text)
{
	if (!strv_has(list, text))
		strv_add(list, text);
}

void strv_add_all(struct strv *list, const char *const *texts)
{
	for (; texts && *texts; texts++)
		strv_add(list, *texts);
}

void strv_format(struct strv *list, const char *format, ...)
{
	strv_add_owned(list, STR_FORMAT_REST(format));
}

void strv_split(struct strv *list, const char *text, char separator)
{
	while (*text) {
		const char *end = strchrnul(text, separator);

		if (end > text)
			strv_add_owned(list, str_ndup(text, (size_t)(end - text)));
		text = *end ? end + 1 : end;
	}
}

const char *const *strv_argv(const struct strv *list)
{
	static const char *const none[] = { NULL };

	return list->items ? (const char *const *)list->items : none;
}

char *strv_join(const struct strv *list, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buf_format(&joined, "%s%s", i ? separator : "", list->items[i]);
	return buf_steal(&joined);
}

bool strv_has(const struct strv *list, const char *text)
{
	return str_in(text, strv_argv(list));
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strv_sort(struct strv *list)
{
	size_t kept = 0;

	if (!list->len)
		return;
	qsort(list->items, list->len, sizeof(*list->items), compare);
	for (size_t i = 0; i < list->len; i++) {
		if (kept && str_eq(list->items[kept - 1], list->items[i]))
			free(list->items[i]);
		else
			list->items[kept++] = list->items[i];
	}
	list->len = kept;
	list->items[kept] = NULL;
}

bool strv_search(const struct strv *sorted, const char *text)
{
	return sorted->len &&
	       bsearch(&text, sorted->items, sorted->len, sizeof(*sorted->items), compare);
}

static size_t env_index(const struct strv *env, const char *name)
{
	size_t len = strlen(name);
	size_t i = 0;

	while (i < env->len &&
	       (strncmp(env->items[i], name, len) != 0 || env->items[i][len] != '='))
		i++;
	return i;
}

void strv_set_env(struct strv *env, const char *name, const char *value)
{
	/* Built first: `value` may point into the entry that it replaces. */
	char *entry = value ? str_format("%s=%s", name, value) : NULL;

	for (size_t i = env_index(env, name); i < env->len; i = env_index(env, name)) {
		free(env->items[i]);
		memmove(&env->items[i], &env->items[i + 1], (env->len - i) * sizeof(*env->items));
		env->len--;
	}
	if (entry)
		strv_add_owned(env, entry);
}

void strv_set_all_env(struct strv *env, const char *const *settings)
{
	for (; settings && *settings; settings++) {
		auto_free char *name = str_ndup(*settings, strcspn(*settings, "="));

		strv_set_env(env, name, str_after(*settings + strlen(name), "="));
	}
}

const char *strv_get_env(const struct strv *env, const char *name)
{
	size_t i = env_index(env, name);

	return i < env->len ? env->items[i] + strlen(name) + 1 : NULL;
}

void strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}

void strv_add_records(struct strv *list, const struct buf *records)
{
	size_t offset = 0;

	for (const char *record; (record = buf_next_record(records, &offset));)
		strv_add(list, record);
}

void strv_to_records(const struct strv *list, struct buf *records)
{
	VEC_EACH(item, list)
		buf_add_record(records, *item);
}
