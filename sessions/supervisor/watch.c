#include "sessions/supervisor/watch.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/str.h"
#include "sessions/work/sync.h"

enum {
	EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_ONLYDIR | IN_DONT_FOLLOW,
	CHUNK = 16 * 1024,
};

void watch_open(struct watch *watch)
{
	*watch = (struct watch){ .fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK) };
}

/* Returns its watch number, which is the same as before if it was watched already, or -1. */
static int add_folder(struct watch *watch, const char *path)
{
	int number = inotify_add_watch(watch->fd, path, EVENTS);

	if (number < 0 && errno != ENOENT && errno != ENOTDIR)
		watch->is_blind = true;
	if (number > watch->newest)
		watch->newest = number;
	return number;
}

enum watch_news watch_refresh(struct watch *watch, const struct session *session)
{
	auto_strv urgent = { 0 };
	auto_strv relaxed = { 0 };
	int known = watch->newest;

	session_sync_paths(session, &urgent, &relaxed);
	watch->is_blind = false;
	watch->relaxed.len = 0;
	VEC_EACH(path, &urgent)
		add_folder(watch, *path);
	VEC_EACH(path, &relaxed)
		if (!strv_has(&urgent, *path))
			*VEC_PUSH(&watch->relaxed) = add_folder(watch, *path);
	return watch->newest > known ? WATCH_URGENT : WATCH_QUIET;
}

static enum watch_news classify(const struct watch *watch, const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW)
		return WATCH_URGENT;
	/* Git renames a lock file into place if it has changed anything. */
	if (!event->len || str_ends(event->name, ".lock"))
		return WATCH_QUIET;
	VEC_EACH(number, &watch->relaxed)
		if (*number == event->wd)
			return WATCH_RELAXED;
	return WATCH_URGENT;
}

enum watch_news watch_read(const struct watch *watch)
{
	char chunk[CHUNK] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t got = read(watch->fd, chunk, sizeof(chunk));
	enum watch_news most = WATCH_QUIET;

	for (ssize_t at = 0; at < got;) {
		const struct inotify_event *event = (const void *)(chunk + at);
		enum watch_news news = classify(watch, event);

		most = news > most ? news : most;
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return most;
}

void watch_free(struct watch *watch)
{
	fd_close(&watch->fd);
	free(watch->relaxed.items);
	*watch = (struct watch){ .fd = -1 };
}
