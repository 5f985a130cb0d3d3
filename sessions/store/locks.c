#include "sessions/store/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Fixed, so that a supervisor from an older release and a newer command agree on the bytes. */
enum {
	BYTES_PER_ID = 16
};

_Static_assert((int)LOCK_KINDS <= (int)BYTES_PER_ID, "each kind needs a byte");

static struct flock range(enum lock_kind kind, int64_t id, short type)
{
	return (struct flock){ .l_type = type,
			       .l_whence = SEEK_SET,
			       .l_start = id * BYTES_PER_ID + kind,
			       .l_len = 1 };
}

int lock_take(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	      struct error *err)
{
	struct flock wanted = range(kind, id, F_WRLCK);

	if (TEMP_FAILURE_RETRY(fcntl(store->locks_fd, F_SETLKW, &wanted)) < 0)
		return err_sys(err, "cannot take a lock in '%s'", store->root);
	*lock = (struct lock){ store, kind, id };
	return 0;
}

int lock_try(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	     bool *taken, struct error *err)
{
	struct flock wanted = range(kind, id, F_WRLCK);

	*taken = fcntl(store->locks_fd, F_SETLK, &wanted) == 0;
	if (*taken)
		*lock = (struct lock){ store, kind, id };
	else if (errno != EAGAIN && errno != EACCES)
		return err_sys(err, "cannot take a lock in '%s'", store->root);
	return 0;
}

bool lock_take_if_free(struct lock *lock, const struct store *store, enum lock_kind kind,
		       int64_t id)
{
	bool taken = false;

	return lock_try(lock, store, kind, id, &taken, NULL) == 0 && taken;
}

static bool meets_a_lock(const struct store *store, struct flock probe)
{
	return fcntl(store->locks_fd, F_GETLK, &probe) < 0 || probe.l_type != F_UNLCK;
}

bool lock_is_held(const struct store *store, enum lock_kind kind, int64_t id)
{
	return meets_a_lock(store, range(kind, id, F_WRLCK));
}

bool lock_any_is_held(const struct store *store, int64_t id)
{
	struct flock all = range(LOCK_CLEANUP, id, F_WRLCK);

	all.l_len = BYTES_PER_ID;
	return meets_a_lock(store, all);
}

void lock_free(struct lock *lock)
{
	struct flock held = range(lock->kind, lock->id, F_UNLCK);

	if (lock->store)
		fcntl(lock->store->locks_fd, F_SETLK, &held);
	lock->store = NULL;
}
