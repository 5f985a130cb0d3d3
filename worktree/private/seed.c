#include "worktree/private/seed.h"

#include <string.h>
#include <sys/stat.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/hooks.h"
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

/* What an agent's own program leaves in every tree, and which is nobody's work. */
#define AGENTS_LITTER ".aider.tags.cache.v*/\n"

/* The repository's own file comes after the user's global one, so that it still wins. */
static int put_merged(const char *from, int dir, const char *name, const char *first,
		      const char *setting, const char *xdg_name, struct error *err)
{
	auto_free char *global = setting ? path_expand_home(setting) : NULL;
	auto_free char *local = path_join(from, name);
	auto_buf content = { 0 };

	buf_add_str(&content, first);
	if (!global && xdg_name)
		global = path_xdg("XDG_CONFIG_HOME", ".config", xdg_name);
	if (append_lines(global, &content, err) < 0 || append_lines(local, &content, err) < 0)
		return -1;
	return content.len ? put(dir, name, &content, err) : 0;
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

static struct session_config_choice choice_for(const struct workspace *space,
					       const struct seed_source *source)
{
	return (struct session_config_choice){ .short_list = source->short_list,
					       .unconfined = !space->confined,
					       .has_crypt_key = source->has_crypt_key,
					       .checkout = space->checkout };
}

static int put_unless_empty(int dir, const char *name, const struct buf *content, struct error *err)
{
	return content->len ? fs_replace(dir, name, content->data, content->len, 0600, err) : 0;
}

/* What the sandbox needs of the user's global set-up, which lies in a home that it does not show.
 */
static int put_user_files(const struct workspace *space, const struct seed_source *source,
			  struct error *err)
{
	const struct session_config_choice choice = choice_for(space, source);
	const char *named = git_settings_get(&source->settings, "core.attributesfile");
	const char *signs = git_settings_get(&source->settings, "commit.gpgsign");
	auto_free char *attributes_path =
		named ? path_expand_home(named)
		      : path_xdg("XDG_CONFIG_HOME", ".config", "git/attributes");
	auto_close int dir = fs_open_dir(AT_FDCWD, space->dir, err);
	auto_buf attributes = { 0 };
	auto_buf withheld = { 0 };
	auto_buf global = { 0 };

	if (dir < 0 || (!source->short_list && append_lines(attributes_path, &attributes, err) < 0))
		return -1;
	session_config_global(&source->settings, &choice, &global);
	VEC_EACH(setting, &source->settings) {
		const char *reason = session_config_reason(session_config_fate(setting, &choice));
		auto_free char *key = reason ? secret_redact(setting->key) : NULL;

		if (key) {
			buf_add_record(&withheld, key);
			buf_add_record(&withheld, reason);
		}
	}
	if (source->has_crypt_key && fs_replace(dir, WORKSPACE_CRYPT, "", 0, 0600, err) < 0)
		return -1;
	if (git_setting_is_true(signs) && fs_replace(dir, WORKSPACE_SIGNS, "", 0, 0600, err) < 0)
		return -1;
	if (put_unless_empty(dir, WORKSPACE_GLOBAL_ATTRIBUTES, &attributes, err) < 0 ||
	    put_unless_empty(dir, WORKSPACE_WITHHELD, &withheld, err) < 0)
		return -1;
	return put_unless_empty(dir, WORKSPACE_GLOBAL_CONFIG, &global, err);
}

static int put_crypt_key(const struct workspace *space, int dir, struct error *err)
{
	auto_free char *keys = path_join(space->common_dir, "git-crypt");

	return fs_is_dir(AT_FDCWD, keys) ? copy_tree(AT_FDCWD, keys, dir, "git-crypt", err) : 0;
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

static int put_rules(const struct workspace *space, const struct seed_source *source, int dir,
		     struct error *err)
{
	const struct git_settings *settings = &source->settings;
	const struct session_config_choice choice = choice_for(space, source);
	auto_buf config = { 0 };

	if (source->has_crypt_key && put_crypt_key(space, dir, err) < 0)
		return -1;
	session_config_local(settings, &choice, &config);
	if (space->confined && fs_has(workspace_session(space)->dir, WORKSPACE_GLOBAL_ATTRIBUTES))
		gitconfig_format(&config, "core.attributesfile", WORKSPACE_ATTRIBUTES_INSIDE);
	if (put(dir, "config", &config, err) < 0 || fs_mkdirs(dir, "info", 0777, err) < 0 ||
	    put_merged(space->common_dir, dir, "info/exclude", AGENTS_LITTER,
		       git_settings_get(settings, "core.excludesfile"), "git/ignore", err) < 0)
		return -1;
	return put_merged(space->common_dir, dir, "info/attributes", "", NULL, NULL, err);
}

int seed_rules(const struct workspace *space, const char *git_dir, struct error *err)
{
	AUTO(seed_source) source = { .has_crypt_key = !space->confined ||
						      fs_has(space->dir, WORKSPACE_CRYPT) };
	AUTO(git) host = git_on_host(space->common_dir);

	if (fs_has(git_dir, "HEAD") && fs_has(git_dir, "objects/info/alternates"))
		return 0;
	auto_close int dir = fs_mkdirs(AT_FDCWD, git_dir, 0700, err) < 0
				     ? -1
				     : fs_open_dir(AT_FDCWD, git_dir, err);
	if (dir < 0 || erase(dir, "HEAD", err) < 0 ||
	    git_settings_read(&host, &source.settings, err) < 0 ||
	    fs_mkdirs(dir, "refs", 0700, err) < 0 ||
	    fs_mkdirs(dir, "objects/info", 0700, err) < 0 ||
	    put_rules(space, &source, dir, err) < 0)
		return -1;
	if (put_alternates(space, dir, err) < 0)
		return -1;
	return put_line(dir, "HEAD", "ref: ", "refs/heads/none", err);
}

static int put_settings(const struct workspace *space, const struct seed_source *source, int dir,
			struct error *err)
{
	if (space->confined && !space->session && put_user_files(space, source, err) < 0)
		return -1;
	if (put_rules(space, source, dir, err) < 0 ||
	    put_merged(source->git_dir, dir, SPARSE_PATTERNS, "", NULL, NULL, err) < 0)
		return -1;
	return hooks_copy(space, &source->settings, source->short_list, dir, err);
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
