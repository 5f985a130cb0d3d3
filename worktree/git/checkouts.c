#include "worktree/git/checkouts.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/strv.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"

enum {
	EVENTS = IN_CREATE | IN_MOVED_TO | IN_MODIFY | IN_ONLYDIR,
	EVENT_BYTES = 4096,
	/* Fewer are quicker to read again than to watch. */
	MIN_WATCHED = 32,
};

struct checkout {
	char *head_file; /* from the common directory */
	char *branch;    /* NULL if HEAD is detached */
	bool is_plain;   /* otherwise it may lead anywhere */
	bool may_hold;   /* a rebase or a bisect is under way */
};

struct watched_repository {
	char *common_dir;
	struct checkout *items;
	size_t len, cap;
	int events;     /* -1 unless every one of them is watched */
	int list_watch; /* on the folder that holds them */
};

static void forget(struct watched_repository *repository)
{
	VEC_EACH(checkout, repository) {
		free(checkout->head_file);
		free(checkout->branch);
	}
	VEC_FREE(repository);
	fd_close(&repository->events);
}

static int watch(struct watched_repository *repository, const char *folder)
{
	if (repository->events < 0)
		return -1;
	auto_free char *path = path_join(repository->common_dir, folder);
	int number = inotify_add_watch(repository->events, path, EVENTS);
	if (number < 0)
		fd_close(&repository->events);
	return number;
}

static bool list_worktrees(int common, struct strv *names)
{
	auto_close int worktrees = fs_open_dir(common, "worktrees", NULL);

	strv_free(names);
	return worktrees < 0 ? errno == ENOENT : fs_list(worktrees, names, NULL) == 0;
}

/* Each folder is watched before it is read, so that no change falls between the two. */
static bool read_all(struct watched_repository *repository, int common, bool watching)
{
	auto_strv names = { 0 };

	forget(repository);
	if (!list_worktrees(common, &names))
		return false;
	if (watching && names.len >= MIN_WATCHED) {
		repository->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
		repository->list_watch = watch(repository, "worktrees");
		if (!list_worktrees(common, &names)) {
			forget(repository);
			return false;
		}
	}
	VEC_EACH(name, &names) {
		auto_free char *folder = path_join("worktrees", *name);
		struct checkout *checkout = VEC_PUSH(repository);

		watch(repository, folder);
		*checkout = (struct checkout){ .head_file = path_join(folder, "HEAD") };
		checkout->is_plain =
			refs_direct_head_names(common, checkout->head_file, &checkout->branch);
		for (const char *const *holder = OPERATION_HOLDERS; *holder; holder++) {
			auto_free char *path = path_join(folder, *holder);

			checkout->may_hold |= fs_exists(common, path);
		}
	}
	return true;
}

static bool is_current(const struct watched_repository *repository)
{
	char events[EVENT_BYTES] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t len = 0;

	if (repository->events < 0)
		return false;
	while ((len = read(repository->events, events, sizeof(events))) > 0) {
		for (ssize_t at = 0; at < len;) {
			const struct inotify_event *event = (const void *)(events + at);

			if ((event->mask & IN_Q_OVERFLOW) || event->wd == repository->list_watch ||
			    (event->len && (str_eq(event->name, "HEAD") ||
					    str_in(event->name, OPERATION_HOLDERS))))
				return false;
			at += (ssize_t)(sizeof(*event) + event->len);
		}
	}
	return len < 0 && errno == EAGAIN;
}

/* A worktree that has gone since it was read stands in nobody's way. */
static bool is_gone(int common, const struct checkout *checkout)
{
	auto_free char *folder = path_dirname(checkout->head_file);

	return faccessat(common, folder, F_OK, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT;
}

static bool holds(const struct watched_repository *repository, const struct checkout *checkout,
		  const char *branch)
{
	if (!checkout->may_hold)
		return false;
	auto_free char *head = path_join(repository->common_dir, checkout->head_file);
	auto_free char *git_dir = path_dirname(head);
	return operation_holds_branch(git_dir, branch);
}

static bool is_free(struct watched_repository *repository, const char *branch, bool watching)
{
	auto_close int common = fs_open_dir(AT_FDCWD, repository->common_dir, NULL);
	auto_free char *main_branch = NULL;

	if (common < 0 || !refs_direct_head_names(common, "HEAD", &main_branch) ||
	    str_eq(main_branch, branch) || operation_holds_branch(repository->common_dir, branch) ||
	    (!is_current(repository) && !read_all(repository, common, watching)))
		return false;
	VEC_EACH(checkout, repository)
		if ((!checkout->is_plain || str_eq(checkout->branch, branch) ||
		     holds(repository, checkout, branch)) &&
		    !is_gone(common, checkout))
			return false;
	return true;
}

static struct watched_repository *find_or_add(struct checkouts *known, const char *common_dir)
{
	VEC_EACH(repository, known)
		if (str_eq(repository->common_dir, common_dir))
			return repository;
	struct watched_repository *added = VEC_PUSH(known);
	*added = (struct watched_repository){ .common_dir = str_dup(common_dir), .events = -1 };
	return added;
}

bool checkouts_branch_is_free(struct checkouts *known, const char *common_dir, const char *branch)
{
	AUTO(checkouts) once = CHECKOUTS_EMPTY;
	struct checkouts *used = known ? known : &once;

	pthread_mutex_lock(&used->turn);
	bool answer = is_free(find_or_add(used, common_dir), branch, known);
	pthread_mutex_unlock(&used->turn);
	return answer;
}

void checkouts_free(struct checkouts *known)
{
	VEC_EACH(repository, known) {
		forget(repository);
		free(repository->common_dir);
	}
	VEC_FREE(known);
}
