#include "sessions/policy/search.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

struct level {
	struct walker walker;
	struct scanner *scanner;
	const char *root, *folder;
	struct strv queue;
	bool complete;
};

static enum walk_step visit(struct walker *self, const struct walk_entry *found, struct error *err)
{
	struct level *level = CONTAINER_OF(self, struct level, walker);
	auto_free char *path = path_join(level->folder, found->name);
	const char *rest = str_after(path, level->root);
	struct scan_entry entry = { path, rest + (*rest == '/'), found->name,
				    (unsigned char)IFTODT(found->stat.stx_mode) };

	level->complete = level->scanner->budget > 0;
	if (!level->complete)
		return err_set(err, "the budget is spent");
	level->scanner->budget--;
	if (level->scanner->visit(level->scanner, &entry) && entry.type == DT_DIR)
		strv_add_owned(&level->queue, STEAL(path));
	return WALK_SKIP;
}

bool scan(const char *root, struct scanner *scanner)
{
	auto_close int top = open("/", O_PATH | O_CLOEXEC);
	struct level level = { { .visit = visit, .skip_unreadable = true, .types_only = true },
			       scanner,
			       root,
			       .complete = top >= 0 };

	strv_add(&level.queue, root);
	for (size_t i = 0; level.complete && i < level.queue.len; i++) {
		level.folder = level.queue.items[i];
		auto_error failure = { 0 };
		auto_close int fd =
			fs_open_beneath(top, str_or(level.folder + 1, "."), O_DIRECTORY, &failure);
		struct stat st;

		if (fd >= 0 && walk(fd, &level.walker, &failure) == 0)
			continue;
		scanner->has_failed = true;
		if (failure.errnum == EACCES && lstat(level.folder, &st) == 0 &&
		    st.st_uid == geteuid())
			strv_add(&scanner->unreadable, level.folder);
	}
	strv_free(&level.queue);
	return level.complete;
}
