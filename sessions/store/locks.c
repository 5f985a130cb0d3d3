#include "sessions/store/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	/* Fixed, so that an older supervisor and a newer command agree on the bytes. */
	BYTES_PER_ID = 16,
	DEADLOCK_PAUSE_MS = 20,
	DEADLOCK_TRIES = 3000,
};

_Static_assert((int)LOCK_KINDS <= (int)BYTES_PER_ID, "each kind needs a byte");

static struct flock range(enum lock_kind kind, int64_t id, short type)
{
	return (struct flock){ .l_type = type,
			       .l_whence = SEEK_SET,
			       .l_start = id * BYTES_PER_ID + kind,
			       .l_len = 1 };
}

/* A lock that a thread holds or awaits. The kernel tells only processes apart. */
struct claim {
	enum lock_kind kind;
	int64_t id;
	pthread_t owner;
	size_t depth;
};

static struct {
	struct claim *items;
	size_t len, cap;
} claims;
static pthread_mutex_t claims_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t claim_ended = PTHREAD_COND_INITIALIZER;

/* A child holds none of its parent's locks. Only a process with one thread forks. */
static void forget_claims(void)
{
	claims.len = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_claims);
}

static struct claim *find_claim(enum lock_kind kind, int64_t id)
{
	VEC_EACH(claim, &claims)
		if (claim->kind == kind && claim->id == id)
			return claim;
	return NULL;
}

static bool is_rival(const struct claim *claim)
{
	return claim && !pthread_equal(claim->owner, pthread_self());
}

/* Returns false if another thread has it, and we were not to wait. */
static bool add_claim(enum lock_kind kind, int64_t id, bool wait)
{
	pthread_mutex_lock(&claims_mutex);
	while (wait && is_rival(find_claim(kind, id)))
		pthread_cond_wait(&claim_ended, &claims_mutex);
	struct claim *claim = find_claim(kind, id);
	bool ours = !is_rival(claim);
	if (!claim)
		*VEC_PUSH(&claims) = (struct claim){ kind, id, pthread_self(), 1 };
	else if (ours)
		claim->depth++;
	pthread_mutex_unlock(&claims_mutex);
	return ours;
}

/*
 * The kernel takes all our threads for one, and so can see a deadlock where there is none. That one
 * passes as soon as another thread has finished.
 */
static int set_range(const struct store *store, struct flock wanted, bool wait)
{
	for (int tries = 0;; tries++, clock_sleep_ms(DEADLOCK_PAUSE_MS)) {
		if (TEMP_FAILURE_RETRY(
			    fcntl(store->locks_fd, wait ? F_SETLKW : F_SETLK, &wanted)) == 0)
			return 0;
		if (errno != EDEADLK || tries == DEADLOCK_TRIES)
			return -1;
	}
}

static int take(struct lock *lock, struct lock wanted, bool wait, bool *taken, struct error *err)
{
	*taken = false;
	if (!add_claim(wanted.kind, wanted.id, wait))
		return 0;
	if (set_range(wanted.store, range(wanted.kind, wanted.id, F_WRLCK), wait) < 0) {
		AUTO(lock) claimed = wanted;

		return !wait && (errno == EAGAIN || errno == EACCES)
			       ? 0
			       : err_sys(err, "cannot take a lock in '%s'", claimed.store->root);
	}
	lock_free(lock);
	*lock = wanted;
	*taken = true;
	return 0;
}

int lock_take(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	      struct error *err)
{
	return take(lock, (struct lock){ store, kind, id }, true, &(bool){ false }, err);
}

int lock_try(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	     bool *taken, struct error *err)
{
	return take(lock, (struct lock){ store, kind, id }, false, taken, err);
}

bool lock_take_if_free(struct lock *lock, const struct store *store, enum lock_kind kind,
		       int64_t id)
{
	bool taken = false;

	return lock_try(lock, store, kind, id, &taken, NULL) == 0 && taken;
}

static bool is_held_elsewhere(const struct store *store, struct flock probe)
{
	bool by_thread = false;

	pthread_mutex_lock(&claims_mutex);
	VEC_EACH(claim, &claims) {
		off_t offset = range(claim->kind, claim->id, F_WRLCK).l_start - probe.l_start;

		by_thread |= offset >= 0 && offset < probe.l_len && is_rival(claim);
	}
	pthread_mutex_unlock(&claims_mutex);
	return by_thread || fcntl(store->locks_fd, F_GETLK, &probe) < 0 || probe.l_type != F_UNLCK;
}

bool lock_is_held(const struct store *store, enum lock_kind kind, int64_t id)
{
	return is_held_elsewhere(store, range(kind, id, F_WRLCK));
}

bool lock_any_is_held(const struct store *store, int64_t id)
{
	struct flock all = range(LOCK_CLEANUP, id, F_WRLCK);

	all.l_len = BYTES_PER_ID;
	return is_held_elsewhere(store, all);
}

pid_t lock_holder(const struct store *store, enum lock_kind kind, int64_t id)
{
	struct flock one = range(kind, id, F_WRLCK);

	return fcntl(store->locks_fd, F_GETLK, &one) == 0 && one.l_type != F_UNLCK ? one.l_pid : 0;
}

void lock_free(struct lock *lock)
{
	pthread_mutex_lock(&claims_mutex);
	struct claim *claim = lock->store ? find_claim(lock->kind, lock->id) : NULL;
	if (claim && !--claim->depth) {
		set_range(lock->store, range(lock->kind, lock->id, F_UNLCK), false);
		*claim = claims.items[--claims.len];
		pthread_cond_broadcast(&claim_ended);
	}
	pthread_mutex_unlock(&claims_mutex);
	lock->store = NULL;
}
