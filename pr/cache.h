/*
 * Replies with an ETag, one file each. An entry is used only when the server says that it is still
 * current, so losing one costs a download and nothing here fails. Internal to pr/.
 */
#pragma once

#include "base/http.h"

enum {
	CACHE_MAX_ENTRIES = 512,
	CACHE_MAX_ENTRY_BYTES = 128 * 1024,
};

struct cache_entry {
	char *dir;
	char *path;
	char *url;
	char *etag; /* NULL if nothing is stored */
	char *body;
};

/* `token` may be NULL. Only a short digest of it, mixed with the URL, names the file. */
void cache_load(const char *dir, const char *url, const char *token, struct cache_entry *entry);
/* Give `reply` the stored body. */
void cache_reuse(const struct cache_entry *entry, struct http_reply *reply);
/* Store `reply` if it is fit for it, and drop the entries that were used longest ago. */
void cache_save(const struct cache_entry *entry, const struct http_reply *reply, const char *token);
void cache_entry_free(struct cache_entry *entry);
