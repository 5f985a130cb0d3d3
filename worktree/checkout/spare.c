#include "worktree/checkout/spare.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/checkout/checkout.h"
#include "worktree/checkout/written.h"
#include "worktree/files/searched.h"
#include "worktree/files/size.h"
#include "worktree/private/link.h"
#include "worktree/private/seed.h"

enum {
	READY_LIMIT = 16 * 1024 * 1024,
	/* Git moves a tree forward on one core: past this, a new checkout is the quicker. */
	MAX_CHANGED_FILES = 2000,
};

/* NUL-separated records. `conditions` is all that follows the first two. */
struct ready {
	struct buf text;
	struct oid commit;
	int64_t bytes;
	size_t conditions;
};

static void ready_free(struct ready *ready)
{
	buf_free(&ready->text);
}

static bool ready_load(struct ready *ready, const char *dir)
{
	auto_free char *path = path_join(dir, "ready");

	return fs_read(AT_FDCWD, path, READY_LIMIT, &ready->text, NULL) == 0 &&
	       oid_parse(&ready->commit,
			 str_or(buf_next_record(&ready->text, &ready->conditions), "")) &&
	       str_to_int(str_or(buf_next_record(&ready->text, &ready->conditions), ""),
			  &ready->bytes);
}

bool spare_is_ready(const char *dir)
{
	AUTO(ready) ready = { 0 };

	return ready_load(&ready, dir);
}

char *spare_common_dir(const char *dir)
{
	AUTO(ready) ready = { 0 };

	return ready_load(&ready, dir) ? str_dup(buf_next_record(&ready.text, &ready.conditions))
				       : NULL;
}

/* Our config has a heading above every setting. Only these shape a file. */
static void add_settings(char *config, struct buf *conditions)
{
	bool counts = true;

	for (const char *line; (line = str_next(&config, '\n'));) {
		if (*line == '[')
			counts = str_in(line, ARGV("[core]", "[extensions]", "[lfs]")) ||
				 str_starts(line, "[filter ");
		if (counts)
			buf_format(conditions, "%s\n", line);
	}
}

/* All but the commit that decides what a checkout writes, from a git directory as we seeded it. */
static int add_conditions(const struct workspace *space, struct buf *conditions, struct error *err)
{
	static const char *const optional[] = { "info/attributes", "info/sparse-checkout" };
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);
	auto_free char *attributes = path_join(space->dir, WORKSPACE_GLOBAL_ATTRIBUTES);
	auto_buf config = { 0 };
	struct stat tree;

	if (dir < 0 || fs_read_beneath(dir, "config", READY_LIMIT, &config, err) < 0)
		return -1;
	if (stat(space->tree, &tree) < 0)
		return err_sys(err, "cannot examine '%s'", space->tree);
	buf_add_record(conditions, space->common_dir);
	/* The tree's own mode shows the umask. */
	buf_format(conditions, "%o %u\n", tree.st_mode, tree.st_gid);
	add_settings(buf_str(&config), conditions);
	fs_read(AT_FDCWD, attributes, READY_LIMIT, conditions, NULL);
	for (size_t i = 0; i < ARRAY_LEN(optional); i++) {
		buf_add_char(conditions, '\0');
		if (fs_exists(dir, optional[i]) &&
		    fs_read_beneath(dir, optional[i], READY_LIMIT, conditions, err) < 0)
			return -1;
	}
	return 0;
}

void spare_locate(struct workspace *spare, const struct workspace *like, const char *dir)
{
	workspace_name(spare, dir, 0, "spare");
	spare->confined = like->confined;
	spare->common_dir = str_dup(like->common_dir);
	spare->checkout = str_dup(like->checkout);
	spare->pool = str_dup(like->pool);
	spare->branch = str_dup(like->branch);
	spare->base_commit = str_dup(like->base_commit);
	spare->tree = path_join(dir, "tree");
	spare->link = str_dup(like->confined ? WORKSPACE_CLONE_LINK : spare->private_git_dir);
}

int spare_seed(const struct workspace *spare, bool has_crypt_key, struct error *err)
{
	AUTO(seed_source) source = { .has_crypt_key = has_crypt_key };

	if (erase(AT_FDCWD, spare->dir, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, spare->dir, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, spare->tree, 0777, err) < 0 || link_point_tree(spare, err) < 0 ||
	    seed_source_read(&source, spare->common_dir, spare->common_dir, err) < 0)
		return -1;
	return seed_git_dir(spare, &source, err);
}

int spare_finish(const struct workspace *spare, int64_t bytes, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, spare->dir, err);
	auto_buf conditions = { 0 };
	auto_buf ready = { 0 };

	if (dir < 0 || add_conditions(spare, &conditions, err) < 0 ||
	    fs_rename(dir, "git/index", dir, "index", err) < 0 || erase(dir, "git", err) < 0)
		return -1;
	if (bytes < 0)
		bytes = size_unshared(dir, "tree");
	/* After a power cut, files that never reached the disk must not pass for a whole tree. */
	if (syncfs(dir) < 0)
		return err_sys(err, "cannot write '%s'", spare->tree);
	buf_add_record(&ready, spare->base_commit);
	buf_format(&ready, "%lld", (long long)bytes);
	buf_add_char(&ready, '\0');
	buf_add(&ready, conditions.data, conditions.len);
	return fs_replace(dir, "ready", ready.data, ready.len, 0600, err);
}

/* Git rewrites only the files that differ, so those that stay must have kept their attributes. */
static bool can_move_forward(const struct workspace *space, const struct oid *from)
{
	auto_buf paths = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);
	size_t offset = 0;
	size_t count = 0;

	if (git_run(&host, NULL,
		    .args = ARGV("diff-tree", "-r", "-z", "--name-only", "--no-renames",
				 "--ignore-submodules=none", from->hex, space->base_commit),
		    .out = &paths) < 0)
		return false;
	for (const char *path; (path = buf_next_record(&paths, &offset));)
		if (++count > MAX_CHANGED_FILES ||
		    str_in(path_basename(path), ARGV(".gitattributes", ".lfsconfig")))
			return false;
	return true;
}

static bool fits(const struct ready *ready, const struct workspace *space)
{
	auto_buf wanted = { 0 };

	if (add_conditions(space, &wanted, NULL) < 0 ||
	    ready->text.len - ready->conditions != wanted.len ||
	    memcmp(ready->text.data + ready->conditions, wanted.data, wanted.len) != 0)
		return false;
	return str_eq(ready->commit.hex, space->base_commit) ||
	       can_move_forward(space, &ready->commit);
}

/* The session's .git file goes into the spare, which then replaces the emptied folder. */
static int move_in(int dir, const struct workspace *space, struct error *err)
{
	auto_free char *dot_git = path_join(space->tree, ".git");
	auto_free char *index = path_join(space->private_git_dir, "index");

	if (renameat(AT_FDCWD, dot_git, dir, "tree/.git") < 0 ||
	    renameat(dir, "tree", AT_FDCWD, space->tree) < 0)
		return err_sys(err, "cannot move the spare tree to '%s'", space->tree);
	for (const char *const *name = ARGV(WRITTEN, SEARCHED, SPARE_COPIES); *name; name++) {
		auto_free char *path = path_join(space->dir, *name);

		if (fs_exists(dir, *name) && fs_rename(dir, *name, AT_FDCWD, path, err) < 0)
			return -1;
	}
	return fs_rename(dir, "index", AT_FDCWD, index, err);
}

int spare_take(const char *dir, const struct workspace *space, bool *taken, int64_t *bytes,
	       struct error *err)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);
	AUTO(ready) ready = { 0 };

	*taken = fd >= 0 && ready_load(&ready, dir) && unlinkat(fd, "ready", 0) == 0 &&
		 fs_is_dir(fd, "tree") && fs_exists(fd, "index") && fits(&ready, space);
	if (!*taken) {
		trace("fallback: no spare tree is ready that fits this base and these settings");
		return 0;
	}
	if (move_in(fd, space, err) < 0)
		return -1;
	bool current = str_eq(ready.commit.hex, space->base_commit);
	*bytes = current ? ready.bytes : -1;
	return current ? checkout_share_index(space, err) : checkout_update(space, err);
}
