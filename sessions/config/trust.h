/* A repository's settings file, and the copy of it that the user accepted. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define REPO_SETTINGS_NAME ".sessions.json"

struct repo_settings {
	char *path;
	struct buf content;
	bool exists;
	bool trusted;     /* the store holds exactly this content */
	bool was_trusted; /* the store holds some content */
};

/* `repo` is the main checkout, and `store_root` need not exist. */
int repo_settings_read(const char *store_root, const char *repo, struct repo_settings *file,
		       struct error *err);
void repo_settings_free(struct repo_settings *file);

int trust_grant(const char *store_root, const char *repo, const struct buf *content,
		struct error *err);
int trust_revoke(const char *store_root, const char *repo, bool *was_trusted, struct error *err);
