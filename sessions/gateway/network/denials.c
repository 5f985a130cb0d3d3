#include "sessions/gateway/network/denials.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"

enum {
	/* JSON may take six bytes for one. */
	RECORD_MAX_SIZE = DENIALS_MAX * DENIAL_MAX_TEXT * 16
};

static char *record_path(const struct workspace *space)
{
	return path_join(space->dir, "denials.json");
}

static void read_entry(const cJSON *entry, struct denials *list)
{
	const char *what = json_get_string(entry, "what");
	const char *rule = json_get_string(entry, "rule");
	int64_t kind = 0;
	int64_t count = 0;
	int64_t first = 0;
	int64_t last = 0;

	if (what && rule && json_get_int(entry, "kind", &kind) &&
	    json_get_int(entry, "count", &count) && json_get_int(entry, "first", &first) &&
	    json_get_int(entry, "last", &last))
		*VEC_PUSH(list) = (struct denial){
			(enum denial_kind)kind, str_dup(what), str_dup(rule), count, first, last
		};
}

int denials_load(const struct workspace *space, struct denials *list, struct error *err)
{
	auto_free char *path = record_path(space);
	auto_json cJSON *entries = NULL;
	auto_buf text = { 0 };
	const cJSON *entry;

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, RECORD_MAX_SIZE, &text, err) < 0)
		return -1;
	if (json_parse(buf_str(&text), text.len, &entries, err) < 0)
		return err_wrap(err, "%s is damaged, and the next denial replaces it", path);
	cJSON_ArrayForEach(entry, entries)
		read_entry(entry, list);
	return 0;
}

static void write_entry(cJSON *entries, const struct denial *denial)
{
	cJSON *entry = json_add_object(entries, NULL);

	json_add_int(entry, "kind", denial->kind);
	json_add_string(entry, "what", denial->what);
	json_add_string(entry, "rule", denial->rule);
	json_add_int(entry, "count", denial->count);
	json_add_int(entry, "first", denial->first);
	json_add_int(entry, "last", denial->last);
}

/* Not synced: a program that retries in a loop must not keep the disk busy. */
static void save(const struct workspace *space, const cJSON *entries)
{
	auto_free char *path = record_path(space);
	auto_free char *draft = str_format("%s.new", path);
	auto_free char *text = json_print(entries);

	remove(draft);
	if (fs_create(AT_FDCWD, draft, text, strlen(text), 0600, NULL) == 0)
		rename(draft, path);
}

/* As it will read back, so that it can be compared. */
static char *storable(const char *text)
{
	auto_free char *start = str_ndup(text, strnlen(text, DENIAL_MAX_TEXT));

	return text_valid_utf8(start);
}

void denials_record(const struct workspace *space, enum denial_kind kind, const char *what,
		    const char *rule)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	auto_free char *stored_what = storable(what);
	auto_free char *stored_rule = storable(rule);
	struct denial latest = { kind, stored_what, stored_rule, 1, time(NULL), time(NULL) };
	auto_json cJSON *entries = json_array();
	AUTO(denials) earlier = { 0 };

	pthread_mutex_lock(&lock);
	denials_load(space, &earlier, NULL);
	VEC_EACH(old, &earlier) {
		if (old->kind == kind && str_eq(old->what, latest.what) &&
		    str_eq(old->rule, latest.rule)) {
			latest.count += old->count;
			latest.first = old->first;
		} else {
			write_entry(entries, old);
		}
	}
	write_entry(entries, &latest);
	while (cJSON_GetArraySize(entries) > DENIALS_MAX)
		cJSON_DeleteItemFromArray(entries, 0);
	save(space, entries);
	pthread_mutex_unlock(&lock);
}

void denials_free(struct denials *list)
{
	VEC_EACH(denial, list) {
		free(denial->what);
		free(denial->rule);
	}
	VEC_FREE(list);
}
