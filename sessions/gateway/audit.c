#include "sessions/gateway/audit.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/secrets.h"
#include "base/str.h"

enum { MAX_TARGET = 300, REMEMBERED = 256, SECOND_US = 1000 * 1000 };

static const char *const kind_names[] = { [AUDIT_CONNECTION] = "connection",
					  [AUDIT_PUSH] = "push",
					  [AUDIT_FETCH] = "fetch",
					  [AUDIT_SIGNATURE] = "signature",
					  [AUDIT_REQUEST] = "request" };
static const char *const files[] = { "audit-connections", "audit-refusals", "audit-others" };

static bool is_repeat(const char *target, bool allowed, time_t now)
{
	static struct {
		char target[MAX_TARGET + 1];
		bool allowed;
		time_t when;
	} recent[REMEMBERED];
	size_t slot = (str_hash(target) + allowed) % REMEMBERED;

	if (str_eq(recent[slot].target, target) && recent[slot].allowed == allowed &&
	    now - recent[slot].when < AUDIT_REPEAT_SECONDS)
		return true;
	snprintf(recent[slot].target, sizeof(recent[slot].target), "%s", target);
	recent[slot].allowed = allowed;
	recent[slot].when = now;
	return false;
}

/* The empty file PATH.gap says that entries have been dropped. */
static void append(const char *path, const char *line)
{
	auto_close int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	auto_free char *older = str_format("%s.1", path);
	auto_free char *gap = str_format("%s.gap", path);

	if (file < 0 || dprintf(file, "%s\n", line) < 0 ||
	    lseek(file, 0, SEEK_END) < AUDIT_FILE_BYTES)
		return;
	if (fs_exists(AT_FDCWD, older))
		fs_create(AT_FDCWD, gap, "", 0, 0600, NULL);
	rename(path, older);
}

void audit_record(const struct workspace *space, enum audit_kind kind, const char *target,
		  bool allowed)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	auto_free char *redacted = secret_redact(target);
	auto_free char *path = str_format("%s/%s", space->dir,
					  files[allowed ? 2 * (kind != AUDIT_CONNECTION) : 1]);
	auto_json cJSON *entry = json_object();
	struct timespec now;

	redacted[strnlen(redacted, MAX_TARGET)] = '\0';
	pthread_mutex_lock(&lock);
	clock_gettime(CLOCK_REALTIME, &now);
	if (kind != AUDIT_CONNECTION || !is_repeat(redacted, allowed, now.tv_sec)) {
		json_add_int(entry, "time_us",
			     (int64_t)now.tv_sec * SECOND_US + now.tv_nsec / 1000);
		json_add_string(entry, "kind", kind_names[kind]);
		json_add_string(entry, "target", redacted);
		json_add_bool(entry, "allowed", allowed);
		auto_free char *line = json_print(entry);
		append(path, line);
	}
	pthread_mutex_unlock(&lock);
}

/* A line that a full disk has cut short is passed over. */
static int load_file(const char *path, struct audit *audit, struct error *err)
{
	auto_buf text = { 0 };

	if (fs_exists(AT_FDCWD, path) &&
	    fs_read(AT_FDCWD, path, (size_t)AUDIT_FILE_BYTES * 2, &text, err) < 0)
		return -1;
	for (char *rest = buf_str(&text), *line; (line = str_next(&rest, '\n'));) {
		struct audit_entry entry = { 0 };
		auto_json cJSON *json = NULL;

		if (json_parse(line, strlen(line), &json, NULL) < 0 ||
		    !json_get_int(json, "time_us", &entry.time_us))
			continue;
		entry.kind = str_dup(json_get_string(json, "kind"));
		entry.target = str_dup(json_get_string(json, "target"));
		json_get_bool(json, "allowed", &entry.allowed);
		*VEC_PUSH(audit) = entry;
	}
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct audit_entry *a = left;
	const struct audit_entry *b = right;

	return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

int audit_load(const struct workspace *space, struct audit *audit, bool *has_gap, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		auto_free char *path = str_format("%s/%s", space->dir, files[i]);
		auto_free char *older = str_format("%s.1", path);
		auto_free char *gap = str_format("%s.gap", path);

		if (load_file(older, audit, err) < 0 || load_file(path, audit, err) < 0)
			return -1;
		*has_gap = *has_gap || fs_exists(AT_FDCWD, gap);
	}
	if (audit->len)
		qsort(audit->items, audit->len, sizeof(*audit->items), by_time);
	return 0;
}

void audit_free(struct audit *audit)
{
	VEC_EACH(entry, audit) {
		free(entry->kind);
		free(entry->target);
	}
	VEC_FREE(audit);
}
