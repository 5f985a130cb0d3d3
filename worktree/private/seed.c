#include "worktree/private/seed.h"

#include <string.h>
#include <sys/stat.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/lfs.h"
#include "worktree/private/pool.h"
#include "worktree/private/shallow.h"
#include "worktree/private/sparse.h"

enum { SEED_FILE_LIMIT = 64 * 1024 * 1024 };

static int put(int dir, const char *path, const struct buf *content, struct error *err)
{
	auto_free char *parent = path_dirname(path);

	if (fs_mkdirs(dir, parent, 0777, err) < 0)
		return -1;
	return fs_create(dir, path, content->data, content->len, 0666, err);
}

static int put_line(int dir, const char *path, const char *prefix, const char *text,
		    struct error *err)
{
	auto_buf line = { 0 };

	buf_format(&line, "%s%s\n", prefix, text);
	return put(dir, path, &line, err);
}

/* Append a file that need not exist. */
static int append_lines(const char *path, struct buf *content, struct error *err)
{
	if (!path || !fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, SEED_FILE_LIMIT, content, err) < 0)
		return -1;
	if (content->len && !str_ends(content->data, "\n"))
		buf_add_char(content, '\n');
	return 0;
}

static char *expand_home(const char *path)
{
	const char *rest = str_after(path, "~/");

	return rest && path_home() ? path_join(path_home(), rest) : str_dup(path);
}

/* The repository's own file comes after the user's global one, so that it still wins. */
static int put_merged(const char *from, int dir, const char *name, const char *setting,
		      const char *xdg_name, struct error *err)
{
	auto_free char *global = setting ? expand_home(setting) : NULL;
	auto_free char *local = path_join(from, name);
	auto_buf content = { 0 };

	if (!global && xdg_name)
		global = path_xdg("XDG_CONFIG_HOME", ".config", xdg_name);
	if (append_lines(global, &content, err) < 0 || append_lines(local, &content, err) < 0)
		return -1;
	return content.len ? put(dir, name, &content, err) : 0;
}

static int put_hooks(const struct workspace *space, int dir, const char *setting, struct error *err)
{
	auto_free char *named = setting ? expand_home(setting) : NULL;
	auto_free char *usual = path_join(space->common_dir, "hooks");
	auto_close int from = fs_open_dir(AT_FDCWD, named && *named == '/' ? named : usual, NULL);
	auto_strv names = { 0 };

	if (fs_mkdirs(dir, "hooks", 0777, err) < 0 || (from >= 0 && fs_list(from, &names, err) < 0))
		return -1;
	VEC_EACH(name, &names) {
		auto_free char *to = path_join("hooks", *name);
		struct stat st;

		/* Links are followed, since their targets are absent inside. */
		if (str_ends(*name, ".sample") || fstatat(from, *name, &st, 0) < 0)
			continue;
		if (S_ISDIR(st.st_mode)
			    ? copy_tree(from, *name, dir, to, err) < 0
			    : S_ISREG(st.st_mode) && fs_copy(from, *name, dir, to, err) < 0)
			return err_wrap(err, "cannot copy the hook '%s'", *name);
	}
	return 0;
}

/* Git on the host would obey these variables, which do not reach the sandbox. */
static void add_identity_from_env(struct git_settings *settings)
{
	static const struct {
		const char *variable, *key;
	} sources[] = {
		{ "GIT_AUTHOR_NAME", "author.name" },
		{ "GIT_AUTHOR_EMAIL", "author.email" },
		{ "GIT_COMMITTER_NAME", "committer.name" },
		{ "GIT_COMMITTER_EMAIL", "committer.email" },
	};
	const char *email = getenv("EMAIL");

	if (email && !git_settings_get(settings, "user.email"))
		git_settings_add(settings, "user.email", email);
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		if (getenv(sources[i].variable))
			git_settings_add(settings, sources[i].key, getenv(sources[i].variable));
}

struct reading {
	struct parallel job;
	const struct git *host;
	struct seed_source *source;
};

static int read_half(struct parallel *job, size_t index, UNUSED size_t worker, struct error *err)
{
	const struct reading *reading = CONTAINER_OF(job, struct reading, job);

	return index ? git_settings_read(reading->host, &reading->source->settings, err)
		     : refs_list(reading->host, NULL, false, &reading->source->refs, err);
}

int seed_source_read(struct seed_source *source, const char *common_dir, const char *git_dir,
		     struct error *err)
{
	AUTO(git) host = { 0 };
	struct reading reading = { .job.run = read_half, .host = &host, .source = source };

	source->git_dir = git_dir;
	host = git_on_host(common_dir);
	strv_set_env(&host.env, "GIT_DIR", git_dir);
	if (parallel_each(&reading.job, 2, err) < 0)
		return -1;
	add_identity_from_env(&source->settings);
	return 0;
}

void seed_source_free(struct seed_source *source)
{
	refs_free(&source->refs);
	git_settings_free(&source->settings);
}

static int put_settings(const struct workspace *space, const struct seed_source *source, int dir,
			struct error *err)
{
	const struct git_settings *settings = &source->settings;
	auto_buf config = { 0 };

	gitconfig_for_session(settings, &config);
	if (put(dir, "config", &config, err) < 0 || fs_mkdirs(dir, "info", 0777, err) < 0 ||
	    put_merged(space->common_dir, dir, "info/exclude",
		       git_settings_get(settings, "core.excludesfile"), "git/ignore", err) < 0 ||
	    put_merged(space->common_dir, dir, "info/attributes", NULL, NULL, err) < 0 ||
	    put_merged(source->git_dir, dir, SPARSE_PATTERNS, NULL, NULL, err) < 0)
		return -1;
	return put_hooks(space, dir, git_settings_get(settings, "core.hookspath"), err);
}

int seed_drop_hooks(const struct workspace *space, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);
	auto_buf config = { 0 };

	if (dir < 0 || erase(dir, "hooks", err) < 0 ||
	    fs_read(dir, "config", SEED_FILE_LIMIT, &config, err) < 0)
		return -1;
	gitconfig_format(&config, "core.hookspath", "/dev/null");
	return fs_replace(dir, "config", config.data, config.len, 0666, err);
}

static int put_refs(int dir, const struct refs *copies, const struct refs *own, struct error *err)
{
	auto_buf packed = { 0 };

	buf_add_str(&packed, "# pack-refs with: sorted \n");
	VEC_EACH(ref, copies) {
		if (refs_find(own, ref->name) || refs_clash(own, ref->name))
			continue;
		if (!ref->target)
			buf_format(&packed, "%s %s\n", ref->oid.hex, ref->name);
		else if (put_line(dir, ref->name, "ref: ", ref->target, err) < 0)
			return -1;
	}
	VEC_EACH(ref, own)
		if (put_line(dir, ref->name, "", ref->oid.hex, err) < 0)
			return -1;
	return put(dir, "packed-refs", &packed, err);
}

int seed_drop_objects_and_refs(const char *git_dir, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, err);

	if (dir < 0 || erase(dir, "objects", err) < 0 || erase(dir, "refs", err) < 0)
		return -1;
	return erase(dir, "packed-refs", err);
}

static int put_alternates(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *borrowed = path_join(space->pool, "objects");
	auto_buf line = { 0 };

	if (strchr(borrowed, '\n'))
		gitconfig_quote(&line, borrowed, strlen(borrowed));
	else
		buf_add_str(&line, borrowed);
	return put_line(dir, "objects/info/alternates", "", line.data, err);
}

static int put_objects_and_refs(const struct workspace *space, int dir, const struct refs *copies,
				const struct refs *own, struct error *err)
{
	AUTO(oids) ends = { 0 };

	if (shallow_on_host(space, &ends, err) < 0 ||
	    pool_top_up(space->pool, space->common_dir, err) < 0 ||
	    shallow_write(dir, &ends, err) < 0 || put_alternates(space, dir, err) < 0 ||
	    fs_mkdirs(dir, "objects/pack", 0777, err) < 0 ||
	    fs_mkdirs(dir, "refs/heads", 0777, err) < 0 ||
	    fs_mkdirs(dir, "refs/tags", 0777, err) < 0 || put_refs(dir, copies, own, err) < 0)
		return -1;
	return copied_refs_save(space, copies, err);
}

int seed_objects_and_refs(const struct workspace *space, const char *git_dir,
			  const struct refs *own, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, err);
	AUTO(refs) copies = { 0 };

	/* Deleting first also means that nothing below is a link that an agent left. */
	if (dir < 0 || seed_drop_objects_and_refs(git_dir, err) < 0 || lfs_revive(space, err) < 0 ||
	    copied_refs_on_host(space, &copies, err) < 0)
		return -1;
	return put_objects_and_refs(space, dir, &copies, own, err);
}

int seed_git_dir(const struct workspace *space, const struct seed_source *source, struct error *err)
{
	AUTO(refs) copies = { 0 };
	AUTO(refs) own = { 0 };
	struct oid base;

	oid_parse(&base, space->base_commit);
	refs_add(&own, "", space->branch, &base);
	copied_refs_select(space, &source->refs, &copies);
	if (fs_mkdirs(AT_FDCWD, space->private_git_dir, 0777, err) < 0)
		return -1;
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);
	if (dir < 0 || put_line(dir, "HEAD", "ref: ", space->branch, err) < 0 ||
	    put_objects_and_refs(space, dir, &copies, &own, err) < 0)
		return -1;
	return put_settings(space, source, dir, err);
}
