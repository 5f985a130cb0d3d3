#include "sessions/store.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/policy.h"

#define DATABASE "sessions.db"

static int make_root(struct store *store, const char *root, struct error *err)
{
	struct stat st;

	if (fs_mkdirs(AT_FDCWD, root, 0700, err) < 0)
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
	return store->locks_fd < 0 ? err_sys(err, "cannot open '%s'", path) : 0;
}

static bool inside_sandbox(void)
{
	return getenv("SESSIONS_ID") && !getenv("XDG_DATA_HOME") &&
	       fs_exists(AT_FDCWD, SANDBOX_BIN_DIR);
}

int store_open(struct store *store, const char *root, struct error *err)
{
	auto_free char *usual = path_xdg("XDG_DATA_HOME", ".local/share", "sessions");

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
	return db_open(&store->db, database, err);
}

void store_free(struct store *store)
{
	db_free(&store->db);
	reserve_free(&store->reserve);
	if (store->root)
		fd_close(&store->locks_fd);
	str_take(&store->root, NULL);
}

void store_note(const struct store *store, const char *format, ...)
{
	va_list args;

	if (!store->notify)
		return;
	va_start(args, format);
	auto_free char *text = str_vformat(format, args);
	va_end(args);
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
	auto_free char *database = path_join(root, DATABASE);

	return fs_exists(AT_FDCWD, database);
}
