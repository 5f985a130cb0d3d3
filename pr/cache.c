#include "pr/cache.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/str.h"
#include "base/text.h"

enum {
	FULL_PAGE = 50 /* the fewest entries that a forge puts on a page */
};

static bool is_usable_etag(const char *etag)
{
	auto_free char *shown = str_or(etag, NULL) ? text_printable(etag) : NULL;

	return shown && str_eq(shown, etag);
}

void cache_load(const char *dir, const char *url, const char *token, struct cache_entry *entry)
{
	auto_free char *key = str_format("%s %s", url, str_or(token, ""));
	auto_buf text = { 0 };
	auto_json cJSON *stored = NULL;

	entry->dir = str_dup(dir);
	entry->url = str_dup(url);
	/* A collision is harmless: the file names its URL, and the server checks the ETag. */
	entry->path = str_format("%s/%016llx", dir, (unsigned long long)str_hash(key));
	if (fs_read(AT_FDCWD, entry->path, CACHE_MAX_ENTRY_BYTES, &text, NULL) < 0 ||
	    json_parse(buf_str(&text), text.len, &stored, NULL) < 0)
		return;
	const char *etag = json_get_string(stored, "etag");
	const char *body = json_get_string(stored, "body");
	if (str_eq(json_get_string(stored, "url"), url) && is_usable_etag(etag) && body) {
		entry->etag = str_dup(etag);
		entry->body = str_dup(body);
	}
}

void cache_reuse(const struct cache_entry *entry, struct http_reply *reply)
{
	buf_free(&reply->body);
	buf_add_str(&reply->body, entry->body);
	utimensat(AT_FDCWD, entry->path, NULL, 0);
}

static void drop_oldest(int dir_fd, struct strv *names)
{
	auto_strv by_age = { 0 };
	struct stat info;

	VEC_EACH(name, names)
		if (fstatat(dir_fd, *name, &info, AT_SYMLINK_NOFOLLOW) == 0)
			strv_format(&by_age, "%020lld/%s", (long long)info.st_mtime, *name);
	strv_sort(&by_age);
	/* More than is needed, so that the next replies find room. */
	for (size_t i = 0; i + CACHE_MAX_ENTRIES * 3 / 4 < by_age.len; i++)
		unlinkat(dir_fd, strchr(by_age.items[i], '/') + 1, 0);
}

static void make_room(const char *dir)
{
	auto_close int dir_fd = fs_open_dir(AT_FDCWD, dir, NULL);
	auto_strv names = { 0 };

	if (dir_fd >= 0 && fs_list(dir_fd, &names, NULL) == 0 && names.len >= CACHE_MAX_ENTRIES)
		drop_oldest(dir_fd, &names);
}

/* An ETag covers the body alone, so an unchanged page could have gained a next one unseen. */
static bool is_whole_answer(const struct http_reply *reply)
{
	auto_json cJSON *json = NULL;

	return !http_header(reply, "link") &&
	       json_parse(reply->body.data, reply->body.len, &json, NULL) == 0 &&
	       (!cJSON_IsArray(json) || cJSON_GetArraySize(json) < FULL_PAGE);
}

void cache_save(const struct cache_entry *entry, const struct http_reply *reply, const char *token)
{
	const char *etag = http_header(reply, "etag");
	auto_json cJSON *stored = json_object();

	unlink(entry->path);
	if (!is_usable_etag(etag) || reply->body.len > CACHE_MAX_ENTRY_BYTES ||
	    !is_whole_answer(reply))
		return;
	json_add_string(stored, "url", entry->url);
	json_add_string(stored, "etag", etag);
	json_add_string(stored, "body", reply->body.data);
	auto_free char *text = json_print(stored);
	if (strlen(text) > CACHE_MAX_ENTRY_BYTES || (token && strstr(text, token)) ||
	    fs_mkdirs(AT_FDCWD, entry->dir, 0700, NULL) < 0)
		return;
	make_room(entry->dir);
	/* Not synced: a file that is cut short does not parse, and so is not used. */
	fs_create(AT_FDCWD, entry->path, text, strlen(text), 0600, NULL);
}

void cache_entry_free(struct cache_entry *entry)
{
	free(entry->dir);
	free(entry->path);
	free(entry->url);
	free(entry->etag);
	free(entry->body);
	*entry = (struct cache_entry){ 0 };
}
