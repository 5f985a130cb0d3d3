#include "sessions/policy/access.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

bool access_names(const struct access *access, const char *path)
{
	VEC_EACH(rule, &access->policy->rules)
		if (sandbox_rule_grants(rule) && str_eq(rule->path, path))
			return true;
	return false;
}

int access_check_count(const struct access *access, const char *origin, struct error *err)
{
	if (access->policy->rules.len <= ACCESS_MAX_PATHS)
		return 0;
	error_set(err, ERROR_FAILURE, "%s: the sandbox would need rules for more than %d paths",
		  origin, ACCESS_MAX_PATHS);
	return err_hint(err, "Name whole folders instead of their files, or grant less.");
}

void access_mask_unreadable(const struct access *access, const char *path)
{
	auto_free char *note = str_format(
		"'%s' cannot be searched, so all of it is masked. 'chmod u+rx' ends that.", path);

	sandbox_policy_rule(access->policy, path, SANDBOX_DENIED, true,
			    "built in: cannot be searched");
	strv_add_unique(&access->policy->notes, note);
}

enum {
	MAX_LINKS = 40 /* as in the kernel */
};

/* What somebody else's folder keeps from us, it keeps from the sandbox too. */
static bool is_just_absent(const char *parent)
{
	struct stat st;

	if (errno != EACCES)
		return errno == ENOENT || errno == ENOTDIR;
	bool ours = lstat(parent, &st) == 0 && st.st_uid == geteuid();
	errno = EACCES;
	return !ours;
}

static int follow(const char *path, struct resolved *resolved, struct error *err);

static int follow_name(const char *name, struct resolved *resolved, struct error *err)
{
	auto_free char *next =
		str_eq(name, "..") ? path_dirname(resolved->path) : path_join(resolved->path, name);
	struct stat st = { 0 };

	if (lstat(next, &st) < 0 && !is_just_absent(resolved->path))
		return err_sys(err, "cannot look at '%s'", next);
	if (!S_ISLNK(st.st_mode)) {
		resolved->type = st.st_mode & S_IFMT;
		str_take(&resolved->path, STEAL(next));
		return 0;
	}
	auto_free char *text = fs_read_link(AT_FDCWD, next);
	if (!text || resolved->links.len >= MAX_LINKS)
		return err_set(err, "the symbolic link '%s' cannot be followed to an end", next);
	strv_add(&resolved->links, next);
	return follow(text, resolved, err);
}

static int follow(const char *path, struct resolved *resolved, struct error *err)
{
	auto_strv names = { 0 };

	if (*path == '/')
		str_set(&resolved->path, "/");
	resolved->type = S_IFDIR;
	strv_split(&names, path, '/');
	VEC_EACH(name, &names)
		if (!str_eq(*name, ".") && follow_name(*name, resolved, err) < 0)
			return -1;
	return 0;
}

int resolve(const char *path, struct resolved *resolved, struct error *err)
{
	str_set(&resolved->path, "/");
	return follow(path, resolved, err);
}

void resolved_free(struct resolved *resolved)
{
	str_take(&resolved->path, NULL);
	strv_free(&resolved->links);
}

static bool leads_out(const char *link, const char *end, const char *folder)
{
	return !str_eq(link, folder) && path_within(link, folder) && !path_within(end, folder);
}

const char *resolved_planted_link(const struct access *access, const struct resolved *resolved,
				  const struct strv *writable)
{
	VEC_EACH(link, &resolved->links) {
		if (leads_out(*link, resolved->path, access->session->space.tree) ||
		    leads_out(*link, resolved->path, access->store->root))
			return *link;
		VEC_EACH(folder, writable)
			if (leads_out(*link, resolved->path, *folder))
				return *link;
	}
	return NULL;
}

void resolved_show(const struct access *access, const struct resolved *resolved,
		   enum sandbox_effect effect, const char *origin)
{
	sandbox_policy_rule(access->policy, resolved->path, effect, S_ISDIR(resolved->type),
			    origin);
	VEC_EACH(link, &resolved->links) {
		char *text = fs_read_link(AT_FDCWD, *link);

		if (text)
			sandbox_policy_rule(access->policy, *link, SANDBOX_LINK, false, origin)
				->link = text;
	}
}
