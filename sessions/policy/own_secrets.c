#include "sessions/policy/own_secrets.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* A list. Each entry starts with its kind, and the times come last, so half of it proves less. */
#define RECORD "own-secrets"
#define OWN "own "
#define USERS "user "
#define BEGAN "began "
#define ENDED "ended "

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t time_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds(now);
}

void secret_owners_begin(struct secret_owners *now)
{
	now->began = time_on(CLOCK_REALTIME_COARSE);
}

static void load(const struct workspace *space, struct secret_owners *last)
{
	auto_free char *path = path_join(space->dir, RECORD);
	auto_strv entries = { 0 };

	fs_load_list(AT_FDCWD, path, &entries, NULL);
	VEC_EACH(entry, &entries) {
		if (str_starts(*entry, OWN))
			strv_add(&last->own, str_after(*entry, OWN));
		else if (str_starts(*entry, USERS))
			strv_add(&last->users, str_after(*entry, USERS));
		else if (str_starts(*entry, BEGAN))
			str_to_int(str_after(*entry, BEGAN), &last->began);
		else if (str_starts(*entry, ENDED))
			str_to_int(str_after(*entry, ENDED), &last->ended);
	}
	strv_sort(&last->own);
	strv_sort(&last->users);
}

void secret_owners_sort(const struct workspace *space, struct strv *found,
			struct secret_owners *now)
{
	AUTO(secret_owners) last = { 0 };
	struct strv users = { 0 };

	/* In a direct session the tree is the user's, who works there too. */
	if (!found->len || space->direct)
		return;
	load(space, &last);
	VEC_EACH(name, found) {
		auto_free char *path = path_join(space->tree, *name);
		struct stat st;
		int64_t changed = lstat(path, &st) == 0 ? nanoseconds(st.st_ctim) : -1;
		auto_free char *entry = str_format("%lld %s", (long long)changed, *name);
		bool own = strv_search(&last.own, entry) ||
			   (changed >= last.began && changed <= last.ended &&
			    !path_within_any(*name, &last.users));

		if (!own)
			strv_add(&users, *name);
		if (now)
			strv_add(own ? &now->own : &now->users, own ? entry : *name);
	}
	strv_free(found);
	*found = users;
}

void secret_owners_end(const struct workspace *space, struct secret_owners *now)
{
	auto_free char *path = path_join(space->dir, RECORD);
	auto_strv entries = { 0 };
	auto_buf records = { 0 };

	if (!now->began)
		return;
	now->ended = time_on(CLOCK_REALTIME);
	VEC_EACH(entry, &now->own)
		strv_format(&entries, OWN "%s", *entry);
	VEC_EACH(entry, &now->users)
		strv_format(&entries, USERS "%s", *entry);
	strv_format(&entries, BEGAN "%lld", (long long)now->began);
	strv_format(&entries, ENDED "%lld", (long long)now->ended);
	strv_to_records(&entries, &records);
	/* Not flushed, since every `exec` would wait for that. */
	unlink(path);
	fs_create(AT_FDCWD, path, records.data, records.len, 0600, NULL);
}

/*
 * Since Linux 6.13, a file whose time has been looked at gets an exact one when it next changes,
 * and no file gets an earlier one after that. Before, this takes until the clock's next tick.
 */
static bool has_passed(const char *path, int64_t time)
{
	struct stat st;

	return time_on(CLOCK_REALTIME_COARSE) > time ||
	       (stat(path, &st) == 0 && utimensat(AT_FDCWD, path, NULL, 0) == 0 &&
		stat(path, &st) == 0 && nanoseconds(st.st_ctim) > time);
}

void secret_owners_settle(const struct workspace *space, const struct secret_owners *now)
{
	enum { LONGEST_TICK_MS = 10 };
	auto_free char *path = path_join(space->dir, RECORD);

	for (int i = 0; i < LONGEST_TICK_MS && !has_passed(path, now->ended); i++)
		clock_sleep_ms(1);
}

void secret_owners_free(struct secret_owners *owners)
{
	strv_free(&owners->own);
	strv_free(&owners->users);
	gitconfig_unpin(STEAL(owners->config_pin));
}
