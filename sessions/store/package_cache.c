#include "sessions/store/package_cache.h"

#include <sys/stat.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/store/locks.h"
#include "worktree/archive/nested.h"
#include "worktree/files/size.h"
#include "worktree/private/home_points.h"

/*
 * Only folders of downloads belong here. Gradle's home, Maven's repository, PNPM_HOME, DENO_DIR and
 * GOCACHE also take logins, settings, installed programs or the project's own build output.
 */
static const struct {
	const char *variable, *folder;
} managers[] = {
	{ "npm_config_cache", "npm" },
	{ "YARN_CACHE_FOLDER", "yarn" },
	{ "YARN_GLOBAL_FOLDER", "yarn-global" },
	{ "COREPACK_HOME", "corepack" },
	{ "BUN_INSTALL_CACHE_DIR", "bun" },
	{ "PIP_CACHE_DIR", "pip" },
	{ "UV_CACHE_DIR", "uv" },
	{ "CONDA_PKGS_DIRS", "conda" },
	{ "GOMODCACHE", "go-mod" },
	{ "COPILOT_PKG_CACHE_HOME", "copilot" },
};

/* Cargo keeps its login beside its downloads, so links lead to those and to their locks. */
static const struct {
	const char *in_home, *name;
	bool folder;
} cargo_parts[] = {
	{ ".cargo/registry", "cargo-registry", true },
	{ ".cargo/git", "cargo-git", true },
	{ ".cargo/.package-cache", "cargo-download.lock", false },
	{ ".cargo/.package-cache-mutate", "cargo-mutate.lock", false },
};

char *cache_dir(const struct store *store, int64_t repo_id)
{
	return str_format("%s/caches/%lld", store->root, (long long)repo_id);
}

/* An earlier release shared the whole homes of these two, with their logins. */
static int retire_homes(const struct store *store, const char *cache, struct strv *notes,
			struct error *err)
{
	for (const char *const *name = ARGV("cargo", "gradle"); *name; name++) {
		auto_free char *path = path_join(cache, *name);

		if (!fs_exists(AT_FDCWD, path))
			continue;
		auto_error failure = { 0 };
		auto_free char *place = store_set_aside(store, path, &failure);
		/* Another session that starts now may have moved it. */
		if (!place && fs_exists(AT_FDCWD, path))
			return err_set(err, "%s", failure.message);
		if (place)
			strv_format(notes,
				    "Sessions no longer share %s's home, which may hold a login. "
				    "It is now in '%s'.",
				    *name, place);
	}
	return 0;
}

static int link_cargo(const struct workspace *space, const char *cache, struct error *err)
{
	AUTO(home_points) points = { .home = -1, .record = -1 };

	if (home_points_open(&points, space, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(cargo_parts); i++) {
		auto_free char *outside = path_join(cache, cargo_parts[i].name);
		auto_free char *inside = path_join(CACHE_INSIDE, cargo_parts[i].name);

		if (cargo_parts[i].folder)
			mkdir(outside, 0700);
		if (home_points_add(&points, cargo_parts[i].in_home, POINT_WEAK_LINK, inside, err) <
		    0)
			return -1;
	}
	return 0;
}

int cache_prepare(const struct store *store, const struct session *session, struct strv *notes,
		  struct error *err)
{
	const struct workspace *space = &session->space;
	auto_free char *cache = cache_dir(store, session->row.repo_id);

	if (fs_mkdirs(AT_FDCWD, cache, 0700, err) < 0 || retire_homes(store, cache, notes, err) < 0)
		return -1;
	if (!fs_has(space->tree, "Cargo.toml"))
		return 0;
	/* Whatever else the agent has put at ~/.cargo stays as it is. */
	if (fs_has(space->home, ".cargo") && !fs_has_dir(space->home, ".cargo"))
		return 0;
	return link_cargo(space, cache, err);
}

void cache_env(struct strv *env)
{
	for (size_t i = 0; i < ARRAY_LEN(managers); i++) {
		auto_free char *folder = path_join(CACHE_INSIDE, managers[i].folder);

		strv_set_env(env, managers[i].variable, folder);
	}
	strv_set_env(env, "npm_config_logs_dir", "~/.npm/_logs");
	/* No hard link crosses from one mount to another, and uv would warn of it every time. */
	strv_set_env(env, "UV_LINK_MODE", "copy");
}

static bool is_a_managers(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(managers); i++)
		if (str_eq(name, managers[i].folder))
			return true;
	/* All but the first two are an earlier release's. */
	return str_in(name, ARGV("cargo-registry", "cargo-git", "cargo", "deno", "go-build",
				 "gradle", "maven", "pnpm"));
}

/* A repository that no package manager has put there may be somebody's work. */
static int empty_cache(const struct store *store, const char *path, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, path, err);
	auto_strv names = { 0 };

	if (dir < 0 || fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		auto_close int top = fs_open_beneath(dir, *name, O_DIRECTORY, NULL);
		auto_free char *entry = path_join(path, *name);
		auto_strv repositories = { 0 };

		if (top >= 0 && !is_a_managers(*name) && nested_find(top, &repositories, err) < 0)
			return -1;
		if (!repositories.len) {
			if (erase_permitted(dir, *name, err) < 0)
				return -1;
			continue;
		}
		auto_free char *place = store_set_aside(store, entry, err);
		if (!place)
			return -1;
		store_note(store, "A git repository lay in the package cache. It is now in '%s'.",
			   place);
	}
	return 0;
}

int cache_trim(struct store *store, const struct sessions *list, bool dry, int64_t *freed,
	       struct error *err)
{
	auto_strv idle = { 0 };
	auto_strv busy = { 0 };

	VEC_EACH(session, list)
		strv_add_owned(lock_is_held(store, LOCK_LIVE, session->row.id) ? &busy : &idle,
			       cache_dir(store, session->row.repo_id));
	strv_sort(&idle);
	VEC_EACH(dir, &idle) {
		if (strv_has(&busy, *dir) || !fs_exists(AT_FDCWD, *dir))
			continue;
		*freed += size_unshared(AT_FDCWD, *dir) - size_of_entry(*dir);
		if (!dry && empty_cache(store, *dir, err) < 0)
			return err_wrap(err, "cannot empty the package cache '%s'", *dir);
	}
	return 0;
}

int cache_release(struct store *store, int64_t repo_id, struct error *err)
{
	auto_free char *dir = cache_dir(store, repo_id);
	AUTO(session_rows) rows = { 0 };

	if (!fs_exists(AT_FDCWD, dir))
		return 0;
	if (db_sessions_find(&store->db, &(struct session_filter){ .repo_id = repo_id }, &rows,
			     err) < 0)
		return -1;
	VEC_EACH(row, &rows)
		if (row->pool_id || row->state == STATE_READY)
			return 0;
	return empty_cache(store, dir, err) < 0 ? -1 : erase_permitted(AT_FDCWD, dir, err);
}

int64_t cache_bytes(const struct store *store, const struct sessions *list)
{
	AUTO(size_meter) meter = { 0 };
	auto_strv dirs = { 0 };
	int64_t total = 0;

	VEC_EACH(session, list)
		strv_add_owned(&dirs, cache_dir(store, session->row.repo_id));
	strv_sort(&dirs);
	VEC_EACH(dir, &dirs) {
		struct size size = { 0 };

		size_measure(&meter, AT_FDCWD, *dir, NULL, &size);
		total += size.total;
	}
	return total;
}
