/* The rows of `list`, from this machine or from several, in their order and as text. */
#pragma once

#include "base/json.h"
#include "cmd/cli/args.h"
#include "sessions/store/session.h"
#include "sessions/store/status.h"

/* One session. The strings are borrowed, and may be NULL but for `name` and `status`. */
struct listing_row {
	const char *host, *name, *status, *mode, *branch, *repo, *pr_state;
	int64_t id, size_bytes, pr_number;
	time_t last_active_at;
	bool pinned;

	/* What its JSON is made from: one or the other. */
	const struct session *session;
	const cJSON *json;
};

struct listing {
	struct listing_row *items;
	size_t len, cap;
	bool with_host, with_repo;
};

void listing_add_session(struct listing *listing, const struct session *session,
			 enum status status);
/* `object` is as `list --json` prints it, perhaps by a later release, and has a name and status. */
void listing_add_json(struct listing *listing, const cJSON *object);

/* Sorted by --sort, as a table or with --json as a line of JSON. The caller frees. */
char *listing_render(const struct listing *listing, const struct args *args);
/* For --watch: print `frame` unless it is the same as *shown, which it replaces. */
int listing_show_change(const struct args *args, const char *frame, char **shown,
			struct error *err);

void listing_free(struct listing *listing);
