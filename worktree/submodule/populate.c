#include "worktree/submodule/populate.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkout/checkout.h"
#include "worktree/private/seed.h"
#include "worktree/submodule/gitlinks.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/sync_base.h"

enum { CONFIG_LIMIT = 64 * 1024 * 1024 };

struct filler {
	const struct workspace *session;
	struct population *population;
	int tree;
	struct submodules list;
};

static void filler_free(struct filler *filler)
{
	fd_close(&filler->tree);
	submodules_free(&filler->list);
}

void population_free(struct population *population)
{
	strv_free(&population->left_empty);
}

/* Valid until the list grows. */
static const struct workspace *workspace_of(const struct filler *filler, size_t number)
{
	return number ? filler->list.items[number - 1].sides : filler->session;
}

static size_t depth_of(const struct filler *filler, size_t number)
{
	return number ? 1 + depth_of(filler, filler->list.items[number - 1].parent) : 0;
}

/* A commit must not be able to ask for just any repository that lies in the user's checkout. */
static bool has_embedded_copy(const struct workspace *parent, const char *path)
{
	auto_free char *dot_git = path_join(path, ".git");
	AUTO(git) host = { 0 };
	auto_buf out = { 0 };

	if (!submodule_copy_is_at(parent->checkout, dot_git))
		return false;
	host = git_on_host_side(parent->common_dir, parent->common_dir);
	return git_run(&host, NULL, .args = ARGV("ls-files", "--stage", "-z", "--", path),
		       .env = ARGV("GIT_LITERAL_PATHSPECS=1"), .out = &out) == 0 &&
	       str_starts(buf_str(&out), "160000 ") && strchr(out.data, '\t') &&
	       str_eq(strchr(out.data, '\t') + 1, path);
}

static int check_place(const struct filler *filler, size_t parent, const struct gitlink *link,
		       const char *path, struct error *err)
{
	auto_strv content = { 0 };

	if (!gitlink_text_is_safe(link->name) || !gitlink_text_is_safe(link->path))
		return err_set(err, "its name or path is not safe to use");
	if (filler->list.len == SUBMODULE_MAX_COUNT)
		return err_set(err, "a session takes %d submodules at most", SUBMODULE_MAX_COUNT);
	if (depth_of(filler, parent) == SUBMODULE_MAX_DEPTH)
		return err_set(err, "it is nested more than %d deep", SUBMODULE_MAX_DEPTH);
	VEC_EACH(other, &filler->list)
		if (other->parent == parent &&
		    (path_within(other->name, link->name) || path_within(link->name, other->name)))
			return err_set(err, "its name clashes with that of '%s'", other->path);
	auto_close int folder = fs_open_beneath(filler->tree, path, O_DIRECTORY, err);
	if (folder < 0 || fs_list(folder, &content, err) < 0)
		return -1;
	return content.len ? err_set(err, "something else is in its folder") : 0;
}

static int read_copy(const struct workspace *space, struct seed_source *source, struct error *err)
{
	auto_free char *revision = str_format("%s^{commit}", space->base_commit);
	AUTO(git) host = git_on_host(space->common_dir);
	struct oid commit;

	if (git_resolve(&host, revision, &commit, err) < 0 ||
	    seed_source_read(source, space->common_dir, space->common_dir, err) < 0)
		return -1;
	if (!str_eq(commit.hex, space->base_commit))
		return err_set(err, "your copy of it lacks the commit %.12s", space->base_commit);
	VEC_EACH(ref, &source->refs)
		if (str_starts(ref->name, space->durable))
			return err_set(err, "your copy of it has another session's work in %s",
				       space->durable);
	return 0;
}

static int append_config(const char *git_dir, const struct buf *settings, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, err);
	auto_buf config = { 0 };

	if (dir < 0 || fs_read_beneath(dir, "config", CONFIG_LIMIT, &config, err) < 0)
		return -1;
	buf_add(&config, settings->data, settings->len);
	return fs_replace(dir, "config", config.data, config.len, 0666, err);
}

/* As `git submodule init` does, but with the address that the user's own copy came from. */
static int activate(const struct filler *filler, const struct submodule *submodule,
		    const struct seed_source *source, struct error *err)
{
	const char *origin = git_settings_get(&source->settings, "remote.origin.url");
	auto_free char *active = str_format("submodule.%s.active", submodule->name);
	auto_free char *key = str_format("submodule.%s.url", submodule->name);
	auto_free char *url = origin ? gitconfig_public_url(origin) : NULL;
	auto_buf settings = { 0 };

	gitconfig_format(&settings, active, "true");
	if (url)
		gitconfig_format(&settings, key, url);
	if (!submodule->parent)
		return append_config(filler->session->private_git_dir, &settings, err);
	SIDE_EACH(side, &filler->list.items[submodule->parent - 1])
		if (append_config(side->private_git_dir, &settings, err) < 0)
			return -1;
	return 0;
}

/* Git looks for it below its parent's, which is not always where it is. */
static int link_from_parent(const struct filler *filler, const struct submodule *submodule,
			    struct error *err)
{
	auto_free char *usual = str_format(
		"%s/modules/%s", workspace_git_inside(workspace_of(filler, submodule->parent)),
		submodule->name);
	auto_free char *folder = path_dirname(usual);

	if (str_eq(usual, submodule->sides->link))
		return 0;
	if (fs_mkdirs(AT_FDCWD, folder, 0777, err) < 0)
		return -1;
	return symlink(submodule->sides->link, usual) < 0
		       ? err_sys(err, "cannot create '%s'", usual)
		       : 0;
}

/* The record comes first, so that whoever undoes an interrupted creation finds the refs. */
static int fill(const struct filler *filler, const struct submodule *submodule,
		struct seed_source *source, struct error *err)
{
	const struct workspace *space = submodule->sides;
	int64_t bytes = 0;

	source->short_list = filler->population->without_hooks;
	if (submodule_save(submodule, err) < 0 || fetch_begin(space, false, err) < 0 ||
	    (space->linked && sync_base_begin(space, err) < 0))
		return -1;
	SIDE_EACH(side, submodule)
		if (seed_git_dir(side, source, err) < 0)
			return -1;
	if (submodule_point(submodule, filler->tree, submodule->path, err) < 0 ||
	    checkout_new(space, &bytes, err) < 0)
		return -1;
	return activate(filler, submodule, source, err) < 0
		       ? -1
		       : link_from_parent(filler, submodule, err);
}

static int empty_again(const struct filler *filler, const struct submodule *submodule,
		       struct error *err)
{
	auto_close int folder = fs_open_beneath(filler->tree, submodule->path, O_DIRECTORY, err);
	auto_strv names = { 0 };

	if (folder < 0 || fs_list(folder, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (erase(folder, *name, err) < 0)
			return -1;
	SIDE_EACH(side, submodule)
		if (erase(AT_FDCWD, side->private_git_dir, err) < 0)
			return -1;
	if (fetch_forget(submodule->sides, err) < 0)
		return -1;
	return erase(AT_FDCWD, submodule->sides->dir, err);
}

/* What stands in this one's way goes in `why`. Only what must stop the creation is a failure. */
static int try_one(struct filler *filler, size_t parent, const struct gitlink *link,
		   const char *path, struct error *why, struct error *err)
{
	auto_free char *modules = path_join(workspace_of(filler, parent)->common_dir, "modules");
	AUTO(seed_source) source = { 0 };
	int outcome = 0;

	if (check_place(filler, parent, link, path, why) < 0)
		return 0;
	bool embedded = !submodule_copy_is_at(modules, link->name);
	if (embedded && !has_embedded_copy(workspace_of(filler, parent), link->path)) {
		error_set(why, ERROR_FAILURE, "your checkout has no copy of it");
		return 0;
	}
	struct submodule *submodule = VEC_PUSH(&filler->list);
	*submodule = (struct submodule){ .parent = parent,
					 .name = str_dup(link->name),
					 .path = str_dup(path),
					 .embedded = embedded };
	submodules_describe_last(filler->session, &filler->list, link->commit.hex);
	if (read_copy(submodule->sides, &source, why) == 0) {
		if (fill(filler, submodule, &source, why) == 0)
			return 0;
		outcome = why->errnum == ENOSPC ? err_set(err, "%s", why->message)
						: empty_again(filler, submodule, err);
	}
	submodule_free(submodule);
	filler->list.len--;
	return outcome;
}

static int fill_children(struct filler *filler, size_t parent, struct error *err)
{
	const struct workspace *space = workspace_of(filler, parent);
	auto_free char *prefix =
		parent ? str_format("%s/", filler->list.items[parent - 1].path) : str_dup("");
	auto_free char *file = str_format("%s.gitmodules", prefix);
	struct strv *left_empty = &filler->population->left_empty;
	auto_error unreadable = { 0 };
	AUTO(gitlinks) links = { 0 };
	AUTO(git) host = { 0 };

	if (!fs_exists(filler->tree, file))
		return 0;
	host = git_on_host(space->common_dir);
	if (gitlinks_read(&host, space->base_commit, &links, &unreadable) < 0)
		strv_format(left_empty, "all in '%s': %s", file, unreadable.message);
	VEC_EACH(link, &links) {
		auto_free char *path = str_format("%s%s", prefix, link->path);
		auto_error why = { 0 };

		/* A sparse checkout may have left it out. */
		if (fs_exists(filler->tree, path) &&
		    try_one(filler, parent, link, path, &why, err) < 0)
			return err_wrap(err, "in the submodule '%s'", path);
		if (why.message)
			strv_format(left_empty, "'%s': %s", path, why.message);
	}
	return 0;
}

int populate_submodules(const struct workspace *session, struct population *population,
			struct error *err)
{
	AUTO(filler) filler = { .session = session, .population = population };

	filler.tree = fs_open_dir(AT_FDCWD, session->tree, err);
	if (filler.tree < 0)
		return -1;
	for (size_t parent = 0; parent <= filler.list.len; parent++)
		if (fill_children(&filler, parent, err) < 0)
			return -1;
	population->filled = filler.list.len;
	return 0;
}

int populate_lost_host_side(const struct submodule *submodule, struct error *err)
{
	const struct workspace *side = &submodule->sides[1];
	AUTO(seed_source) source = { 0 };
	AUTO(git) host = { 0 };

	if (fs_exists(AT_FDCWD, side->private_git_dir))
		return 0;
	if (!fs_is_dir(AT_FDCWD, side->session->link))
		return err_set(err,
			       "git has lost its record of the worktree: run `sessions doctor`");
	if (sync_base_begin(submodule->sides, err) < 0 ||
	    seed_source_read(&source, side->common_dir, side->common_dir, err) < 0 ||
	    seed_git_dir(side, &source, err) < 0)
		return -1;
	host = git_on_host_side(side->private_git_dir, side->private_git_dir);
	return git_run(&host, err, .args = ARGV("read-tree", "HEAD"));
}
