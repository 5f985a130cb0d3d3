#include "sandbox/host.h"

#include <ctype.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

enum {
	PROFILE_LIMIT = 1024 * 1024,
	USER_RECORD_LIMIT = 16 * 1024,
};

static const char *const system_folders[] = { "/usr",       "/bin",       "/sbin",   "/lib",
					      "/lib32",     "/lib64",     "/libx32", "/opt",
					      "/nix/store", "/gnu/store", NULL };

/* Enough to load git and the filters that it starts. */
static const char *const helper_etc[] = { "/etc/ld.so.cache", "/etc/alternatives",
					  "/etc/gitconfig",   "/etc/gitattributes",
					  "/etc/localtime",   NULL };

static void add_link(struct host_entries *entries, const char *path)
{
	char *link = fs_read_link(AT_FDCWD, path);

	if (link)
		*VEC_PUSH(entries) = (struct host_entry){ str_dup(path), link };
}

static void add_whole(struct host_entries *entries, const char *path)
{
	struct stat st;

	if (lstat(path, &st) < 0)
		return;
	if (S_ISLNK(st.st_mode))
		add_link(entries, path);
	else if (S_ISDIR(st.st_mode) || S_ISREG(st.st_mode))
		VEC_PUSH(entries)->path = str_dup(path);
}

static void list_paths(const char *folder, struct strv *paths)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, NULL) < 0)
		return;
	VEC_EACH(name, &names)
		strv_add_owned(paths, path_join(folder, *name));
}

static bool anyone_may_read(mode_t mode)
{
	if (S_ISDIR(mode))
		return (mode & S_IROTH) && (mode & S_IXOTH);
	return S_ISLNK(mode) || (S_ISREG(mode) && (mode & S_IROTH));
}

static enum walk_step require_public(UNUSED struct walker *self, const struct walk_entry *entry,
				     struct error *err)
{
	struct walk_entry whole = *entry;

	/* Most of /etc is links, and their type alone answers for them. */
	if (!S_ISDIR(whole.stat.stx_mode) && !S_ISLNK(whole.stat.stx_mode) &&
	    walk_examine(&whole) < 0)
		return err_sys(err, "cannot examine '%s'", entry->path);
	if (!anyone_may_read(whole.stat.stx_mode) ||
	    (whole.is_mount && S_ISDIR(whole.stat.stx_mode)))
		return err_set(err, "'%s' may hold what is private", entry->path);
	return WALK_ON;
}

/* Whether anyone may read `path` and all that is below it. */
static bool wholly_public(const char *path)
{
	auto_free char *parent = path_dirname(path);
	auto_close int dir = fs_open_dir(AT_FDCWD, parent, NULL);

	return dir >= 0 &&
	       walk_named(dir, path_basename(path),
			  &(struct walker){ .visit = require_public, .types_only = true },
			  NULL) == 0;
}

/* Secrets are left out, not covered: a cover falls off when the host replaces the file. */
static void add_public_parts(struct host_entries *entries, const char *path)
{
	auto_strv children = { 0 };
	struct stat st;

	if (wholly_public(path))
		add_whole(entries, path);
	else if (lstat(path, &st) == 0 && S_ISDIR(st.st_mode) && anyone_may_read(st.st_mode))
		list_paths(path, &children);
	VEC_EACH(child, &children)
		add_public_parts(entries, *child);
}

static bool holds_generated_file(const struct sandbox_policy *policy, const char *path)
{
	VEC_EACH(file, &policy->files)
		if (path_within(file->path, path))
			return true;
	return false;
}

/* No file can be made in a folder that is shown whole, so such a one is shown entry by entry. */
static void add_etc_entry(const struct sandbox_policy *policy, const char *path,
			  struct host_facts *facts)
{
	auto_strv children = { 0 };
	struct stat st;

	if (holds_generated_file(policy, path)) {
		bool folder = lstat(path, &st) == 0 && S_ISDIR(st.st_mode);

		if (folder && anyone_may_read(st.st_mode))
			list_paths(path, &children);
		else if (folder)
			facts->etc_whole = false;
	} else if (facts->uid == 0) {
		add_public_parts(&facts->system, path);
	} else {
		add_whole(&facts->system, path);
	}
	VEC_EACH(child, &children)
		add_etc_entry(policy, *child, facts);
}

static void gather_etc(const struct sandbox_policy *policy, struct host_facts *facts)
{
	auto_strv paths = { 0 };
	struct stat st;

	facts->etc_whole = !policy->helper && !policy->fixed_etc && facts->uid != 0 &&
			   lstat("/etc", &st) == 0 && S_ISDIR(st.st_mode) &&
			   anyone_may_read(st.st_mode);
	if (policy->helper)
		strv_add_all(&paths, helper_etc);
	else
		list_paths("/etc", &paths);
	VEC_EACH(path, &paths)
		add_etc_entry(policy, *path, facts);
}

static void gather_proc(struct host_facts *facts)
{
	auto_strv paths = { 0 };

	list_paths("/proc", &paths);
	VEC_EACH(path, &paths) {
		struct stat st;

		if (isdigit((unsigned char)*path_basename(*path)) || lstat(*path, &st) < 0 ||
		    S_ISLNK(st.st_mode))
			continue;
		bool private = S_ISREG(st.st_mode) && !anyone_may_read(st.st_mode);
		strv_add(private ? &facts->proc_private : &facts->proc_public, *path);
	}
}

static void gather_user(struct host_facts *facts)
{
	auto_free char *storage = mem_alloc(USER_RECORD_LIMIT);
	struct passwd record;
	struct passwd *found = NULL;

	facts->uid = geteuid();
	facts->gid = getegid();
	if (getpwuid_r(facts->uid, &record, storage, USER_RECORD_LIMIT, &found) != 0 || !found)
		return;
	facts->user = str_dup(found->pw_name);
	facts->full_name = str_dup(found->pw_gecos);
	facts->shell = str_dup(found->pw_shell);
}

bool host_is_system_path(const char *path)
{
	for (const char *const *folder = system_folders; *folder; folder++)
		if (path_within(path, *folder))
			return true;
	return false;
}

void host_facts_gather(const struct sandbox_policy *policy, struct host_facts *facts)
{
	auto_buf gitconfig = { 0 };
	auto_buf profile = { 0 };

	gather_user(facts);
	facts->program = path_self();
	for (const char *const *folder = system_folders; *folder; folder++)
		add_whole(&facts->system, *folder);
	gather_etc(policy, facts);
	VEC_EACH(folder, &policy->hidden) {
		auto_free char *real = realpath(*folder, NULL);

		if (real && fs_is_dir(AT_FDCWD, real))
			strv_add_unique(&facts->hidden, real);
	}
	if (policy->helper)
		return;
	if (fs_read(AT_FDCWD, "/etc/profile", PROFILE_LIMIT, &profile, NULL) == 0)
		facts->profile = buf_steal(&profile);
	if (policy->git_excludes && wholly_public("/etc/gitconfig") &&
	    fs_read(AT_FDCWD, "/etc/gitconfig", PROFILE_LIMIT, &gitconfig, NULL) == 0)
		facts->gitconfig = buf_steal(&gitconfig);
	if (facts->uid == 0)
		gather_proc(facts);
}

void host_facts_free(struct host_facts *facts)
{
	VEC_EACH(entry, &facts->system) {
		free(entry->path);
		free(entry->link);
	}
	free(facts->system.items);
	free(facts->user);
	free(facts->full_name);
	free(facts->shell);
	free(facts->program);
	free(facts->profile);
	free(facts->gitconfig);
	strv_free(&facts->hidden);
	strv_free(&facts->proc_public);
	strv_free(&facts->proc_private);
	*facts = (struct host_facts){ 0 };
}
