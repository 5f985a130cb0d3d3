#include "sessions/policy/guard.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/config.h"
#include "sessions/policy/access.h"
#include "sessions/policy/conceal.h"
#include "sessions/policy/paths.h"
#include "sessions/policy/search.h"

#define ORIGIN_GIT "built in: a host git directory"
#define ORIGIN_SETTINGS "built in: settings"
#define ORIGIN_SOCKET "built in: a host socket"
#define SSH_INCLUDES "/etc/ssh/ssh_config.d"

enum { SOCKET_TABLE_LIMIT = 64 * 1024 * 1024 };

struct searcher {
	struct scanner scanner;
	const struct access *access;
	bool writable;
	struct strv gits;
};

static void searcher_free(struct searcher *searcher)
{
	strv_free(&searcher->scanner.unreadable);
	strv_free(&searcher->gits);
}

static int protect(const struct access *access, const char *path, const char *origin,
		   struct resolved *found, struct error *err)
{
	if (resolve(path, found, err) < 0)
		return -1;
	VEC_EACH(link, &found->links)
		sandbox_policy_rule(access->policy, *link, SANDBOX_FIXED, false, origin);
	if (found->type && !str_eq(found->path, "/"))
		sandbox_policy_rule(access->policy, found->path, SANDBOX_PROTECTED,
				    S_ISDIR(found->type), origin);
	return 0;
}

static int protect_path(const struct access *access, const char *path, const char *origin,
			struct error *err)
{
	AUTO(resolved) found = { 0 };

	return path ? protect(access, path, origin, &found, err) : 0;
}

/* The path that one of git's pointer files holds after `prefix`, or NULL. */
static char *read_pointer(const char *file, const char *prefix, const char *base)
{
	auto_close int top = open("/", O_PATH | O_CLOEXEC);
	auto_buf text = { 0 };

	if (fs_read_beneath(top, file + 1, PATH_MAX, &text, NULL) < 0)
		return NULL;
	const char *path = str_after(str_trim(buf_str(&text)), prefix);
	if (!path || !*path)
		return NULL;
	return *path == '/' ? str_dup(path) : path_join(base, path);
}

/* A `.git` of any kind, with the git directories that it leads to. */
static int guard_git(const struct access *access, const char *dot_git, struct error *err)
{
	auto_free char *checkout = path_dirname(dot_git);
	AUTO(resolved) linked = { 0 };
	AUTO(resolved) found = { 0 };

	if (protect(access, dot_git, ORIGIN_GIT, &found, err) < 0)
		return -1;
	auto_free char *git_dir =
		S_ISREG(found.type) ? read_pointer(found.path, "gitdir: ", checkout) : NULL;
	if (git_dir && protect(access, git_dir, ORIGIN_GIT, &linked, err) < 0)
		return -1;
	const char *own = git_dir ? linked.path : found.path;
	auto_free char *pointer = path_join(own, "commondir");
	auto_free char *common = read_pointer(pointer, "", own);
	return protect_path(access, common, ORIGIN_GIT, err);
}

static bool is_git_dir(const char *path)
{
	auto_close int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && fs_exists(fd, "HEAD") &&
	       (fs_exists(fd, "commondir") || (fs_is_dir(fd, "objects") && fs_is_dir(fd, "refs")));
}

static bool search_entry(struct scanner *self, const struct scan_entry *entry)
{
	struct searcher *searcher = CONTAINER_OF(self, struct searcher, scanner);
	const struct access *access = searcher->access;

	if (entry->type == DT_SOCK && !access_names(access, entry->path))
		sandbox_policy_rule(access->policy, entry->path, SANDBOX_DENIED, false,
				    ORIGIN_SOCKET);
	if (entry->type == DT_REG)
		secrets_mask_outside(access, entry->path);
	if (str_eq(entry->name, ".git")) {
		if (searcher->writable)
			strv_add(&searcher->gits, entry->path);
		return false;
	}
	if (searcher->writable && str_eq(entry->name, "HEAD")) {
		auto_free char *folder = path_dirname(entry->path);

		if (is_git_dir(folder))
			strv_add(&searcher->gits, folder);
	}
	return entry->type == DT_DIR && !str_eq(entry->path, access->session->space.tree) &&
	       !sandbox_rule_over(access->policy, entry->path, SANDBOX_DENIED);
}

/* A grant may also start inside a git directory. */
static void find_git_above(const char *path, struct strv *gits)
{
	auto_free char *folder = str_dup(path);

	for (; !str_eq(folder, "/"); str_take(&folder, path_dirname(folder)))
		if (str_eq(path_basename(folder), ".git") || is_git_dir(folder))
			strv_add(gits, folder);
}

/* The rule is a copy, since the search adds others. */
static int search_grant(const struct access *access, struct sandbox_rule rule, struct error *err)
{
	bool writable = rule.effect == SANDBOX_READWRITE;
	AUTO(searcher)
	searcher = {
		.scanner = { .visit = search_entry,
			     .budget = writable ? ACCESS_MAX_SEARCH : ACCESS_QUICK_SEARCH },
		.access = access,
		.writable = writable,
	};
	bool complete = !rule.folder || scan(rule.path, &searcher.scanner);

	if (!rule.folder)
		secrets_mask_outside(access, rule.path);
	if (!complete && writable) {
		error_set(
			err, ERROR_FAILURE,
			"%s: '%s' holds more than %d files, too many to search for git directories",
			rule.origin, rule.path, ACCESS_MAX_SEARCH);
		return err_hint(err, "Grant a smaller folder, or deny the large ones in it.");
	}
	if (!complete)
		strv_format(&access->policy->notes,
			    "Only the first %d files in '%s' were searched for sockets and secrets "
			    "(%s).",
			    ACCESS_QUICK_SEARCH, rule.path, rule.origin);
	if (writable) {
		find_git_above(rule.path, &searcher.gits);
		VEC_EACH(folder, &searcher.scanner.unreadable)
			access_mask_unreadable(access, *folder);
	}
	strv_sort(&searcher.gits);
	VEC_EACH(git, &searcher.gits)
		if (guard_git(access, *git, err) < 0)
			return -1;
	return access_check_count(access, rule.origin, err);
}

static bool would_be_writable(const struct access *access, const char *path)
{
	auto_strv writable = { 0 };

	paths_writable(access, &writable);
	strv_add(&writable, access->session->space.tree);
	VEC_EACH(folder, &writable)
		if (path_within(path, *folder))
			return true;
	return false;
}

/* Only what exists can be protected, so the folder is made before an agent can make it. */
static int guard_settings(const struct access *access, const char *file, struct error *err)
{
	auto_free char *folder = path_dirname(file);
	AUTO(resolved) found = { 0 };

	if (resolve(folder, &found, err) < 0)
		return -1;
	if (!found.type && would_be_writable(access, found.path)) {
		if (access->preview)
			sandbox_policy_rule(access->policy, found.path, SANDBOX_PROTECTED, true,
					    ORIGIN_SETTINGS);
		else if (fs_mkdirs(AT_FDCWD, found.path, 0700, err) < 0)
			return err_wrap(err, "cannot protect the settings");
	}
	resolved_free(&found);
	if (protect_path(access, folder, ORIGIN_SETTINGS, err) < 0 ||
	    protect(access, file, ORIGIN_SETTINGS, &found, err) < 0)
		return -1;
	if (!found.type && found.links.len && fs_exists(AT_FDCWD, file) &&
	    would_be_writable(access, found.path))
		return err_set(
			err, "'%s' is a link to nothing, where the session could write: remove it",
			file);
	return 0;
}

static int guard_ours(const struct access *access, struct error *err)
{
	const struct session_row *row = &access->session->row;
	auto_free char *settings = config_user_path();
	auto_free char *store = store_usual_root();
	auto_free char *repo_settings = path_join(row->repo_path, ".sessions.json");
	auto_free char *dot_git = path_join(row->repo_path, ".git");
	auto_free char *program = path_self();

	if (settings && guard_settings(access, settings, err) < 0)
		return -1;
	if (guard_settings(access, CONFIG_FLOOR_PATH, err) < 0 ||
	    protect_path(access, repo_settings, ORIGIN_SETTINGS, err) < 0 ||
	    protect_path(access, store, "built in: the store", err) < 0 ||
	    protect_path(access, program, "built in: this program", err) < 0 ||
	    protect_path(access, row->host_git_dir, ORIGIN_GIT, err) < 0)
		return -1;
	return guard_git(access, dot_git, err);
}

int guard_add(const struct access *access, struct error *err)
{
	struct sandbox_policy *policy = access->policy;

	sandbox_policy_rule(policy, access->store->root, SANDBOX_DENIED, true,
			    "built in: the store");
	/* Root's files seem to be nobody's inside, and ssh then refuses to start. */
	if (geteuid() != 0 && fs_is_dir(AT_FDCWD, SSH_INCLUDES))
		sandbox_policy_rule(policy, SSH_INCLUDES, SANDBOX_DENIED, true,
				    "built in: ssh would reject its owner");
	for (size_t i = 0, end = policy->rules.len; i < end; i++) {
		struct sandbox_rule rule = policy->rules.items[i];

		if (sandbox_rule_grants(&rule) &&
		    !path_within(rule.path, access->session->space.tree) &&
		    !sandbox_rule_over(access->policy, rule.path, SANDBOX_DENIED) &&
		    search_grant(access, rule, err) < 0)
			return -1;
	}
	return guard_ours(access, err);
}

void guard_sockets(const struct access *access)
{
	auto_strv paths = { 0 };
	auto_buf table = { 0 };

	if (fs_read(AT_FDCWD, "/proc/net/unix", SOCKET_TABLE_LIMIT, &table, NULL) < 0)
		return;
	char *cursor = buf_str(&table);
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		const char *path = strstr(line, " /");

		if (path)
			strv_add(&paths, path + 1);
	}
	strv_sort(&paths);
	VEC_EACH(path, &paths) {
		AUTO(resolved) found = { 0 };

		if (resolve(*path, &found, NULL) == 0 && S_ISSOCK(found.type) &&
		    !access_names(access, found.path))
			sandbox_policy_rule(access->policy, found.path, SANDBOX_DENIED, false,
					    ORIGIN_SOCKET);
	}
}
