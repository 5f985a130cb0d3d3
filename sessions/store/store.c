#include "sessions/store/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "db/sessions.h"
#include "sandbox/policy.h"
#include "worktree/files/size.h"

#define DATABASE "sessions.db"

/* Its target is never made: that may belong on a disk that is not mounted. */
static int refuse_dangling_link(const char *root, struct error *err)
{
	auto_free char *path = str_dup(root);

	while (!fs_exists(AT_FDCWD, path) && strrchr(path, '/'))
		*strrchr(path, '/') = '\0';
	auto_free char *target = fs_read_link(AT_FDCWD, path);
	if (target && access(path, F_OK) < 0 && errno == ENOENT)
		return err_set(err, "'%s' is a symbolic link to '%s', which does not exist", path,
			       target);
	return 0;
}

static int make_root(struct store *store, const char *root, struct error *err)
{
	struct stat st;

	if (refuse_dangling_link(root, err) < 0 || fs_mkdirs(AT_FDCWD, root, 0700, err) < 0)
		return -1;
	store->root = realpath(root, NULL);
	if (!store->root || stat(store->root, &st) < 0)
		return err_sys(err, "cannot use '%s'", root);
	if (st.st_uid != geteuid())
		return err_set(err, "'%s' belongs to another user", root);
	if (access(store->root, W_OK | X_OK) < 0)
		return err_sys(err, "cannot write to '%s'", root);
	/* Agents write here, set-id programs included: nobody else may get in. */
	if ((st.st_mode & 077) && chmod(store->root, 0700) < 0)
		return err_sys(err, "cannot make '%s' private", root);
	return 0;
}

static int open_locks(struct store *store, struct error *err)
{
	auto_free char *path = path_join(store->root, "locks");

	store->locks_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (store->locks_fd < 0)
		return err_sys(err, "cannot open '%s'", path);
	store->shares_blocks = size_is_upper_bound(store->locks_fd);
	return 0;
}

static bool inside_sandbox(void)
{
	return getenv("SESSIONS_ID") && !getenv("XDG_DATA_HOME") &&
	       fs_exists(AT_FDCWD, SANDBOX_BIN_DIR);
}

char *store_usual_root(void)
{
	return path_xdg("XDG_DATA_HOME", ".local/share", "sessions");
}

char *store_former_root(const struct store *store, int64_t id, const char *tree)
{
	auto_free char *below = str_format("/s/%lld/work", (long long)id);
	auto_free char *work = tree ? path_dirname(tree) : NULL;

	if (!work || !str_ends(work, below))
		return NULL;
	auto_free char *former = str_ndup(work, strlen(work) - strlen(below));
	return str_eq(former, store->root) ? NULL : STEAL(former);
}

int store_find_former_root(struct store *store, char **former, struct error *err)
{
	auto_free char *tree = NULL;
	int64_t id = 0;

	if (db_sessions_first_tree(&store->db, &id, &tree, err) < 0)
		return -1;
	*former = store_former_root(store, id, tree);
	return 0;
}

bool store_has_original(const struct store *store, const char *former, int64_t id)
{
	auto_free char *dir = str_format("%s/s/%lld", former, (long long)id);
	auto_free char *ours = store_session_dir(store, id);
	struct stat there;
	struct stat here;

	return stat(dir, &there) == 0 && stat(ours, &here) == 0 &&
	       (there.st_dev != here.st_dev || there.st_ino != here.st_ino);
}

static int refuse_move(const struct store *store, const char *former, struct error *err)
{
	if (!former)
		return 0;
	error_set(err, ERROR_FAILURE, "the store has moved from '%s' to '%s'", former, store->root);
	return err_hint(err, "To point its sessions to the new place: sessions doctor");
}

int store_check_unmoved(const struct store *store, int64_t id, const char *tree, struct error *err)
{
	auto_free char *former = store_former_root(store, id, tree);

	return refuse_move(store, former, err);
}

/* Its sessions would look broken, and whatever removed them would do harm. */
static int refuse_if_moved(struct store *store, struct error *err)
{
	auto_free char *former = NULL;

	if (!store->may_have_moved && store_find_former_root(store, &former, err) < 0)
		return -1;
	return refuse_move(store, former, err);
}

int store_open(struct store *store, const char *root, struct error *err)
{
	auto_free char *usual = store_usual_root();

	store->locks_fd = -1;
	if (!root && inside_sandbox())
		return err_set(err, "this command needs the store, which a sandbox cannot reach: "
				    "run it outside the session");
	if (!root && !usual)
		return err_set(err, "there is no home folder: set HOME or XDG_DATA_HOME");
	if (make_root(store, root ? root : usual, err) < 0 || open_locks(store, err) < 0) {
		error_prepend(err, "cannot open the store");
		return err_hint(err,
				"Fix that, or set XDG_DATA_HOME to a folder that you can write.");
	}
	reserve_open(&store->reserve, store->root);
	reserve_borrow(&store->reserve);
	auto_free char *database = path_join(store->root, DATABASE);
	return db_open(&store->db, database, err) < 0 ? -1 : refuse_if_moved(store, err);
}

void store_free(struct store *store)
{
	db_free(&store->db);
	reserve_free(&store->reserve);
	if (store->root)
		fd_close(&store->locks_fd);
	str_take(&store->root, NULL);
}

static char *unused_name(const char *database)
{
	for (long long stamp = time(NULL);; stamp++) {
		auto_free char *name = str_format("%s.damaged-%lld", database, stamp);

		if (!fs_exists(AT_FDCWD, name))
			return STEAL(name);
	}
}

int store_replace_database(struct store *store, char **kept, struct error *err)
{
	/* The log goes first: left behind, it would be played into the new database. */
	static const char *const parts[] = { "-wal", "-shm", "-journal", "" };
	auto_free char *database = path_join(store->root, DATABASE);

	db_free(&store->db);
	*kept = unused_name(database);
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		auto_free char *from = str_format("%s%s", database, parts[i]);
		auto_free char *to = str_format("%s%s", *kept, parts[i]);

		if (fs_exists(AT_FDCWD, from) && fs_rename(AT_FDCWD, from, AT_FDCWD, to, err) < 0)
			return -1;
	}
	return db_open(&store->db, database, err);
}

void store_note(const struct store *store, const char *format, ...)
{
	if (!store->notify)
		return;
	auto_free char *text = STR_FORMAT_REST(format);
	store->notify(text);
}

char *store_session_dir(const struct store *store, int64_t id)
{
	return str_format("%s/s/%lld", store->root, (long long)id);
}

char *store_pool_dir(const struct store *store, int64_t id)
{
	return str_format("%s/pools/%lld", store->root, (long long)id);
}

char *store_set_aside(const struct store *store, const char *path, struct error *err)
{
	auto_free char *all = path_join(store->root, STORE_LEFTOVERS);
	auto_free char *place = path_join(all, path_basename(path));

	for (int number = 2; fs_exists(AT_FDCWD, place); number++)
		str_take(&place, str_format("%s/%s-%d", all, path_basename(path), number));
	if (fs_mkdirs(AT_FDCWD, all, 0700, err) < 0 ||
	    fs_rename(AT_FDCWD, path, AT_FDCWD, place, err) < 0)
		return NULL;
	return STEAL(place);
}

static int compare_ids(const void *a, const void *b)
{
	int64_t left = *(const int64_t *)a;
	int64_t right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

int store_list_ids(const struct store *store, const char *folder, struct store_ids *ids,
		   struct error *err)
{
	auto_free char *path = path_join(store->root, folder);
	auto_strv names = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	auto_close int dir = fs_open_dir(AT_FDCWD, path, err);
	if (dir < 0 || fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		int64_t id = 0;

		if (str_to_int(*name, &id) && id > 0)
			*VEC_PUSH(ids) = id;
	}
	if (ids->len)
		qsort(ids->items, ids->len, sizeof(*ids->items), compare_ids);
	return 0;
}

int store_list_sessions(const struct store *store, struct store_ids *ids, struct error *err)
{
	return store_list_ids(store, "s", ids, err);
}

int store_list_pools(const struct store *store, struct store_ids *ids, struct error *err)
{
	return store_list_ids(store, "pools", ids, err);
}

int store_list_spares(const struct store *store, struct store_ids *ids, struct error *err)
{
	return store_list_ids(store, "spares", ids, err);
}

void store_ids_free(struct store_ids *ids)
{
	VEC_FREE(ids);
}

int64_t store_session_at(const struct store *store, const char *path)
{
	auto_free char *sessions = path_join(store->root, "s/");
	const char *rest = str_after(path, sessions);
	auto_free char *number = rest ? str_ndup(rest, strcspn(rest, "/")) : NULL;
	int64_t id = 0;

	return number && str_to_int(number, &id) ? id : 0;
}

bool store_exists(const char *root)
{
	return fs_has(root, DATABASE);
}
