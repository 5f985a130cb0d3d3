#include "sessions/store/disk.h"

#include <string.h>
#include <sys/statvfs.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "sessions/store/row_backup.h"
#include "sessions/store/store.h"
#include "worktree/files/size.h"

#define FULL "The store's disk is full."

enum {
	FULL_BELOW_BYTES = 1024 * 1024,
	MAX_NAMED = 5,
};

struct consumer {
	int64_t bytes;
	char *advice;
};

struct consumers {
	struct consumer *items;
	size_t len, cap;
};

static void consumers_free(struct consumers *list)
{
	VEC_EACH(consumer, list)
		free(consumer->advice);
	free(list->items);
}

static void add(struct consumers *list, const char *path, const char *what, const char *command)
{
	int64_t bytes = size_unshared(AT_FDCWD, path);
	auto_free char *size = units_size(bytes);

	if (bytes > size_of_entry(path))
		*VEC_PUSH(list) = (struct consumer){ bytes, str_format("%s, %s, in '%s': %s", size,
								       what, path, command) };
}

static void add_sessions(struct consumers *list, const char *root)
{
	AUTO(store_ids) ids = { 0 };
	const struct store store = { .root = (char *)root };

	store_list_sessions(&store, &ids, NULL);
	VEC_EACH(id, &ids) {
		auto_free char *dir = store_session_dir(&store, *id);
		AUTO(session_row) row = { 0 };

		if (row_backup_load(dir, &row, NULL) < 0)
			continue;
		bool removed = row.state == STATE_REMOVED || row.state == STATE_RESTORING;
		auto_free char *what =
			str_format("%s '%s'", removed ? "the archive of" : "session", row.name);
		auto_free char *command =
			str_format("sessions rm %s%lld", removed ? "--purge " : "", (long long)*id);
		add(list, dir, what, command);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct consumer *a = left;
	const struct consumer *b = right;

	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void disk_advise(const char *store_root, struct strv *lines)
{
	auto_free char *leftovers = path_join(store_root, STORE_LEFTOVERS);
	auto_free char *caches = path_join(store_root, "caches");
	auto_free char *spares = path_join(store_root, "spares");
	auto_free char *word = text_shell_word(leftovers);
	auto_free char *delete = str_format("sudo rm -rf %s", word);
	AUTO(consumers) list = { 0 };

	add(&list, caches, "the shared package cache", "sessions cleanup --all --trim");
	add(&list, spares, "spare trees", "sessions cleanup --all --trim");
	add(&list, leftovers, "what could not be deleted", delete);
	add_sessions(&list, store_root);
	if (list.len)
		qsort(list.items, list.len, sizeof(*list.items), largest_first);
	for (size_t i = 0; i < list.len && i < MAX_NAMED; i++)
		strv_add(lines, list.items[i].advice);
	strv_add(lines,
		 "Merged sessions, and the caches of the rest: sessions cleanup --all --trim");
}

void disk_explain(const char *store_root, struct error *err)
{
	auto_free char *root = store_root ? str_dup(store_root) : store_usual_root();
	auto_strv lines = { 0 };
	struct statvfs disk;

	if (!root || !err->message || strstr(err->message, FULL) || statvfs(root, &disk) < 0)
		return;
	/* Ending a command gives the room of its temporary files back. */
	bool said = strstr(err->message, "No space left") || strstr(err->message, "disk is full");
	/* A filesystem that reports no size at all has no limit. */
	if (!disk.f_blocks || disk.f_bavail * disk.f_frsize >= FULL_BELOW_BYTES * (said ? 64U : 1U))
		return;
	disk_advise(root, &lines);
	error_append(err, FULL " To make room:");
	VEC_EACH(line, &lines)
		error_append(err, "  %s", *line);
}
