/* A vector of owned strings. All zero is empty; once filled, `items` ends with NULL, like argv. */
#pragma once

#include "base/buf.h"

struct strv {
	char **items;
	size_t len;
	size_t cap;
};

#define auto_strv AUTO(strv)

/* A NULL-terminated list of strings, written in place. */
#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

void strv_add(struct strv *list, const char *text);
void strv_add_owned(struct strv *list, char *text);
void strv_add_unique(struct strv *list, const char *text);
void strv_add_all(struct strv *list, const char *const *texts); /* NULL adds nothing */
void strv_format(struct strv *list, const char *format, ...) PRINTF_LIKE(2, 3);
/* Add each non-empty field of `text`. */
void strv_split(struct strv *list, const char *text, char separator);

/* Add each record of a NUL-separated list, and the reverse. */
void strv_add_records(struct strv *list, const struct buf *records);
void strv_to_records(const struct strv *list, struct buf *records);

/* The NULL-terminated items, also of an empty list. */
const char *const *strv_argv(const struct strv *list);
char *strv_join(const struct strv *list, const char *separator);
bool strv_has(const struct strv *list, const char *text);

/* Sort by bytes and drop repeats; strv_search then finds in logarithmic time. */
void strv_sort(struct strv *list);
bool strv_search(const struct strv *sorted, const char *text);

/* For lists of NAME=VALUE. A NULL value removes the name. */
void strv_set_env(struct strv *env, const char *name, const char *value);
/* The same for each NAME=VALUE or bare NAME of `settings`, which may be NULL. */
void strv_set_all_env(struct strv *env, const char *const *settings);
const char *strv_get_env(const struct strv *env, const char *name);

void strv_free(struct strv *list);
