#include "worktree/private/pool.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/private/lfs.h"

enum {
	MAX_OBJECT_DIRS = 16,
	MAX_ROUNDS = 5,
	ALTERNATES_LIMIT = 64 * 1024,
	NEGLIGIBLE_BYTES = 1024 * 1024,
};

void pool_sources(const char *common_dir, struct strv *dirs)
{
	strv_add_owned(dirs, path_join(common_dir, "objects"));
	for (size_t i = 0; i < dirs->len; i++) {
		auto_free char *list = path_join(dirs->items[i], "info/alternates");
		auto_buf lines = { 0 };

		if (fs_read(AT_FDCWD, list, ALTERNATES_LIMIT, &lines, NULL) < 0)
			continue;
		char *cursor = lines.data;
		for (const char *line; (line = str_next(&cursor, '\n'));) {
			auto_free char *named = path_join(*line == '/' ? "" : dirs->items[i], line);
			auto_free char *real = *line && *line != '#' ? realpath(named, NULL) : NULL;

			if (real && dirs->len < MAX_OBJECT_DIRS)
				strv_add_unique(dirs, real);
		}
	}
}

static bool is_hex(const char *name)
{
	return !name[strspn(name, "0123456789abcdef")];
}

struct top_up {
	bool disturbed; /* something vanished: the host is repacking */
	bool copied;
	struct error *err;
};

/* A power cut may have cut a copy short. */
static bool is_there_whole(int from, int to, const char *name)
{
	struct stat original;
	struct stat copy;

	return fstatat(to, name, &copy, 0) == 0 &&
	       (fstatat(from, name, &original, 0) < 0 || copy.st_size >= original.st_size);
}

static int add_file(struct top_up *run, int from, int to, const char *name)
{
	if (linkat(from, name, to, name, AT_SYMLINK_FOLLOW) == 0 || is_there_whole(from, to, name))
		return 0;
	run->copied = true;
	auto_free char *partial = str_format("tmp_%d", gettid());
	unlinkat(to, partial, 0);
	if (fs_copy(from, name, to, partial, run->err) == 0)
		return renameat(to, partial, to, name) < 0
			       ? err_sys(run->err, "cannot add %s", name)
			       : 0;
	if (fs_exists(from, name))
		return -1;
	error_free(run->err);
	run->disturbed = true;
	return 0;
}

/* One folder of the host's, and its twin in the pool. */
struct twin {
	int from, to;
	struct strv names;
};

static void twin_free(struct twin *twin)
{
	fd_close(&twin->from);
	fd_close(&twin->to);
	strv_free(&twin->names);
}

/* A folder that the host lacks has no names. */
static int twin_open(struct top_up *run, struct twin *twin, int from, const char *from_name, int to,
		     const char *to_name)
{
	twin->from = fs_open_dir(from, from_name, NULL);
	if (twin->from < 0)
		return errno == ENOENT || errno == ENOTDIR
			       ? 0
			       : err_sys(run->err, "cannot read '%s'", from_name);
	if (fs_list(twin->from, &twin->names, NULL) < 0 && errno != ENOENT)
		return err_sys(run->err, "cannot list '%s'", from_name);
	if (fs_mkdirs(to, to_name, 0700, run->err) < 0)
		return -1;
	twin->to = fs_open_dir(to, to_name, run->err);
	return twin->to < 0 ? -1 : 0;
}

static bool has_settled(const struct stat *st)
{
	struct timespec now;

	return clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 &&
	       clock_has_settled(st->st_ctim, now);
}

/* `mark` bears the change time that a folder of the host's had when it was last dealt with. */
static bool is_marked(int dir, const char *mark, const struct stat *host)
{
	struct stat st;

	return fstatat(dir, mark, &st, 0) == 0 && st.st_mtim.tv_sec == host->st_ctim.tv_sec &&
	       st.st_mtim.tv_nsec == host->st_ctim.tv_nsec;
}

static void set_mark(int dir, const char *mark, const struct stat *host)
{
	utimensat(dir, mark, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, host->st_ctim }, 0);
}

/* Loose and LFS objects: files named in hex, in folders named by two hex digits. */
static int add_fanned_out(struct top_up *run, int from, const char *from_name, int to,
			  const char *to_name)
{
	AUTO(twin) twin = { .from = -1, .to = -1 };
	struct stat host;
	bool markable = strlen(from_name) == 2 && fstatat(from, from_name, &host, 0) == 0 &&
			has_settled(&host);

	if (markable && is_marked(to, to_name, &host))
		return 0;
	if (twin_open(run, &twin, from, from_name, to, to_name) < 0)
		return -1;
	VEC_EACH(name, &twin.names) {
		if (!is_hex(*name))
			continue;
		markable = markable && strlen(*name) > 2;
		if ((strlen(*name) == 2 ? add_fanned_out(run, twin.from, *name, twin.to, *name)
					: add_file(run, twin.from, twin.to, *name)) < 0)
			return -1;
	}
	if (markable && !run->disturbed)
		set_mark(to, to_name, &host);
	return 0;
}

static int add_packs(struct top_up *run, const char *objects, const char *pool_objects)
{
	/* The index comes last, since it is what makes a pack visible. */
	static const char *const parts[] = { ".pack", ".promisor", ".rev", ".mtimes", ".idx" };
	auto_free char *from = path_join(objects, "pack");
	auto_free char *to = path_join(pool_objects, "pack");
	AUTO(twin) twin = { .from = -1, .to = -1 };

	if (twin_open(run, &twin, AT_FDCWD, from, AT_FDCWD, to) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		VEC_EACH(name, &twin.names)
			if (**name != '.' && !str_starts(*name, "tmp") &&
			    str_ends(*name, parts[i]) &&
			    add_file(run, twin.from, twin.to, *name) < 0)
				return -1;
	return 0;
}

static int add_everything(struct top_up *run, const char *pool, const char *common_dir)
{
	auto_free char *objects = path_join(pool, "objects");
	/* git-lfs looks for this beside each alternate. */
	auto_free char *lfs = path_join(pool, LFS_OBJECTS);
	auto_free char *host_lfs = path_join(common_dir, LFS_OBJECTS);
	auto_strv dirs = { 0 };

	pool_sources(common_dir, &dirs);
	/* Loose objects first: a gc writes their pack before it deletes them. */
	VEC_EACH(dir, &dirs)
		if (add_fanned_out(run, AT_FDCWD, *dir, AT_FDCWD, objects) < 0 ||
		    add_packs(run, *dir, objects) < 0)
			return -1;
	return add_fanned_out(run, AT_FDCWD, host_lfs, AT_FDCWD, lfs);
}

int pool_top_up(const char *pool, const char *common_dir, struct error *err)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		struct top_up run = { .err = err };

		if (add_everything(&run, pool, common_dir) < 0)
			return err_wrap(err, "cannot share the repository's objects");
		if (run.copied && flush_path(pool, err) < 0)
			return -1;
		if (!run.disturbed)
			return 0;
	}
	return err_set(err, "the repository's objects keep changing: try again after its gc");
}

struct census {
	struct walker walker;
	struct strv host_dirs;
	uint64_t current, dropped; /* bytes */
};

static enum walk_step count(struct walker *self, const struct walk_entry *entry,
			    UNUSED struct error *err)
{
	struct census *census = CONTAINER_OF(self, struct census, walker);
	bool current = false;

	if (S_ISDIR(entry->stat.stx_mode))
		return WALK_ON;
	VEC_EACH(dir, &census->host_dirs) {
		auto_free char *path = path_join(*dir, entry->path);

		current = current || fs_exists(AT_FDCWD, path);
	}
	*(current ? &census->current : &census->dropped) += entry->stat.stx_size;
	return WALK_ON;
}

bool pool_is_outgrown(const char *pool, const char *common_dir)
{
	auto_free char *objects = path_join(pool, "objects");
	auto_close int fd = fs_open_dir(AT_FDCWD, objects, NULL);
	auto_free char *packs = path_join(common_dir, "objects/pack");
	struct census census = { .walker.visit = count };
	struct stat host;
	bool markable = stat(packs, &host) == 0 && has_settled(&host);

	/* The host drops objects when it repacks, so there is no need to count again until then. */
	if (fd < 0 || (markable && is_marked(AT_FDCWD, pool, &host)))
		return false;
	pool_sources(common_dir, &census.host_dirs);
	walk(fd, &census.walker, NULL);
	strv_free(&census.host_dirs);
	bool outgrown = census.dropped > census.current && census.dropped > NEGLIGIBLE_BYTES;
	if (markable && !outgrown)
		set_mark(AT_FDCWD, pool, &host);
	return outgrown;
}
