#include "sessions/policy/paths.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/policy/access.h"
#include "sessions/policy/search.h"

/* Tells the user when a grant gives away much more than it seems to. */

static const struct sandbox_rule *grant_to_write(const struct sandbox_policy *policy,
						 const char *path)
{
	if (sandbox_rule_over(policy, path, SANDBOX_DENIED) ||
	    sandbox_rule_over(policy, path, SANDBOX_READONLY))
		return NULL;
	return sandbox_rule_over(policy, path, SANDBOX_READWRITE);
}

static const struct sandbox_rule *grant_to_read(const struct sandbox_policy *policy,
						const char *path)
{
	const struct sandbox_rule *writable = sandbox_rule_over(policy, path, SANDBOX_READWRITE);

	if (sandbox_rule_over(policy, path, SANDBOX_DENIED))
		return NULL;
	return writable ? writable : sandbox_rule_over(policy, path, SANDBOX_READONLY);
}

/* Add one note if the rules so far make the real home writable, or show ~/.ssh. */
static void exposure_note(const struct access *access)
{
	AUTO(resolved) home = { 0 };
	AUTO(resolved) ssh = { 0 };

	if (!path_home() || resolve(path_home(), &home, NULL) < 0)
		return;
	auto_free char *ssh_path = path_join(home.path, ".ssh");
	const struct sandbox_rule *writes = grant_to_write(access->policy, home.path);
	const struct sandbox_rule *reads = resolve(ssh_path, &ssh, NULL) == 0 && ssh.type
						   ? grant_to_read(access->policy, ssh.path)
						   : NULL;

	if (writes)
		strv_format(&access->policy->notes,
			    "'%s' makes your home writable (%s): the session can read your "
			    "tokens%s, and change shell profiles and ~/.gitconfig, which run "
			    "outside the sandbox. Grant a folder below it instead.",
			    writes->path, writes->origin, reads ? " and the keys in ~/.ssh" : "");
	else if (reads)
		strv_format(&access->policy->notes,
			    "'%s' shows ~/.ssh (%s): the session can read your private keys. Grant "
			    "less, or add --deny-path '~/.ssh'.",
			    reads->path, reads->origin);
}

static void checkout_note(const struct access *access)
{
	const struct workspace *space = &access->session->space;
	const struct sandbox_rule *writes =
		space->direct || path_within(space->checkout, space->tree)
			? NULL
			: grant_to_write(access->policy, space->checkout);

	if (writes)
		strv_format(&access->policy->notes,
			    "'%s' makes your main checkout writable (%s): the session can "
			    "overwrite your own work there.",
			    writes->path, writes->origin);
}

struct matcher {
	struct scanner scanner;
	const struct pattern *pattern;
	struct strv *matches;
};

/* One rule of the settings, on its way into the policy. */
struct job {
	const struct access *access;
	enum sandbox_effect effect;
	const struct strv *writable;
	char *origin;
	bool plain; /* it has no wildcard */
};

/* The sandbox has its own of these, or they would show it the rest of the machine. */
static bool is_reserved(const char *path)
{
	return path_within(path, "/proc") || path_within(path, "/sys") ||
	       path_within(path, "/dev") || path_within(path, "/run/sessions") ||
	       str_eq(path, "/run");
}

static bool match_entry(struct scanner *self, const struct scan_entry *entry)
{
	struct matcher *matcher = CONTAINER_OF(self, struct matcher, scanner);
	enum pattern_match match = pattern_match(matcher->pattern, entry->relative);

	if (is_reserved(entry->path))
		return false;
	/* Under the name that was written, so that the links on the way are still seen. */
	if (match == PATTERN_YES)
		strv_add_owned(matcher->matches,
			       path_join(matcher->pattern->base, entry->relative));
	return match == PATTERN_BELOW;
}

int paths_match(const struct pattern *pattern, struct strv *matches, struct strv *unreadable,
		struct error *err)
{
	struct matcher matcher = { { .visit = match_entry, .budget = ACCESS_MAX_SEARCH },
				   pattern,
				   matches };
	AUTO(resolved) base = { 0 };

	if (resolve(pattern->base, &base, err) < 0)
		return -1;
	if (!base.type)
		return 0;
	if (pattern_match(pattern, "") == PATTERN_YES) {
		strv_add(matches, pattern->base);
		return 0;
	}
	bool complete = scan(base.path, &matcher.scanner);
	strv_add_all(unreadable, strv_argv(&matcher.scanner.unreadable));
	strv_free(&matcher.scanner.unreadable);
	if (complete)
		return 0;
	error_set(err, ERROR_FAILURE, "it would search more than %d files", ACCESS_MAX_SEARCH);
	return err_hint(err, "Start the glob in a deeper folder.");
}

bool paths_may_match(const char *rule, const char *tree)
{
	AUTO(pattern) pattern = { 0 };
	auto_strv unreadable = { 0 };
	auto_strv matches = { 0 };

	return pattern_parse(rule, path_home(), tree, &pattern, NULL) < 0 ||
	       paths_match(&pattern, &matches, &unreadable, NULL) < 0 || matches.len ||
	       unreadable.len;
}

static void note(const struct job *job, const char *path, const char *text)
{
	strv_format(&job->access->policy->notes, "'%s' %s (%s).", path, text, job->origin);
}

static int deny(const struct job *job, const struct resolved *found, struct error *err)
{
	const struct workspace *space = &job->access->session->space;
	auto_free char *dot_git = path_join(space->tree, ".git");

	if (str_in(found->path, ARGV("/", space->tree, dot_git, space->home, space->pool)))
		return err_set(err, "a session cannot work without '%s'", found->path);
	if (path_within(found->path, space->private_git_dir) ||
	    path_within(found->path, space->tmp))
		return err_set(err, "'%s' has another name inside, where it cannot be masked",
			       found->path);
	sandbox_policy_rule(job->access->policy, found->path, SANDBOX_DENIED, S_ISDIR(found->type),
			    job->origin);
	return 0;
}

/* The sandbox makes these two folders itself, so their entries are granted one by one. */
static void grant_entries(const struct job *job, const char *folder)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (fd >= 0)
		fs_list(fd, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *path = path_join(folder, *name);
		struct stat st;

		if (str_eq(path, "/etc"))
			grant_entries(job, path);
		else if (!is_reserved(path) && lstat(path, &st) == 0 &&
			 (S_ISDIR(st.st_mode) || S_ISREG(st.st_mode)) &&
			 !str_in(path,
				 ARGV("/tmp", "/etc/passwd", "/etc/profile", "/etc/gitconfig")))
			sandbox_policy_rule(job->access->policy, path, job->effect,
					    S_ISDIR(st.st_mode), job->origin);
	}
}

static void grant(const struct job *job, const char *written, const struct resolved *found)
{
	const struct access *access = job->access;
	const struct workspace *space = &access->session->space;
	bool own = path_within(found->path, space->tree) || path_within(found->path, space->home);

	if (resolved_planted_link(access, found, job->writable)) {
		note(job, written,
		     "is not granted: a symbolic link that a session can write leads there");
	} else if (!own && path_within(found->path, access->store->root)) {
		note(job, written, "is not granted: the store stays absent");
	} else if (str_in(found->path, ARGV("/", "/etc"))) {
		grant_entries(job, found->path);
	} else if (!S_ISSOCK(found->type) || job->plain) {
		if (S_ISSOCK(found->type))
			note(job, written,
			     "is a socket: the session can do all that its server allows");
		resolved_show(access, found, job->effect, job->origin);
	}
}

static int add_match(const struct job *job, const char *path, struct error *err)
{
	AUTO(resolved) found = { 0 };

	if (resolve(path, &found, err) < 0)
		return -1;
	if (is_reserved(found.path) && job->plain)
		return err_set(err, "the sandbox has its own '%s', which no rule changes",
			       found.path);
	if (!found.type || is_reserved(found.path))
		return 0;
	if (job->effect == SANDBOX_DENIED)
		return deny(job, &found, err);
	grant(job, path, &found);
	return 0;
}

/* Denying every entry of a folder takes one mask, which also stops new ones. */
static void collapse(struct pattern *pattern)
{
	char **last = pattern->parts.len == 1 ? pattern->parts.items : NULL;

	if (last && str_eq(*last, "*"))
		str_set(last, "**");
}

/* What it denies may not exist yet, and so get no mask. */
static bool may_name_etc(const struct pattern *pattern)
{
	AUTO(resolved) base = { 0 };

	return resolve(pattern->base, &base, NULL) < 0 || path_within(base.path, "/etc") ||
	       str_eq(base.path, "/");
}

static int add_rule(struct job *job, const char *text, struct error *err)
{
	const struct access *access = job->access;
	const char *tree = access->session->space.tree;
	AUTO(pattern) pattern = { 0 };
	auto_strv unreadable = { 0 };
	auto_strv matches = { 0 };

	if (pattern_parse(text, path_home(), tree, &pattern, err) < 0)
		return -1;
	job->plain = !pattern.parts.len;
	if (job->effect == SANDBOX_DENIED) {
		collapse(&pattern);
		access->policy->fixed_etc |= may_name_etc(&pattern);
	}
	if (paths_match(&pattern, &matches, &unreadable, err) < 0)
		return -1;
	/* A preview may be of a session that has no tree yet. */
	bool knowable = !path_within(pattern.base, tree) || fs_exists(AT_FDCWD, tree);
	if (!matches.len && job->effect != SANDBOX_DENIED && knowable)
		note(job, text,
		     job->effect != SANDBOX_READWRITE && path_within(pattern.base, tree)
			     ? "does not exist, so the session can make it and write to it"
			     : "does not exist, so nothing is granted");
	if (job->effect != SANDBOX_READWRITE)
		VEC_EACH(folder, &unreadable)
			access_mask_unreadable(access, *folder);
	VEC_EACH(match, &matches)
		if (add_match(job, *match, err) < 0)
			return -1;
	return 0;
}

static int add_list(const struct access *access, const struct rule_list *list,
		    enum sandbox_effect effect, const struct strv *writable, struct error *err)
{
	VEC_EACH(rule, list) {
		auto_free char *origin = origin_describe(&rule->origin);
		struct job job = { access, effect, writable, origin, false };

		if (add_rule(&job, rule->text, err) < 0)
			return err_wrap(err, "%s: cannot enforce '%s'", origin, rule->text);
		if (access_check_count(access, origin, err) < 0)
			return -1;
	}
	return 0;
}

void paths_writable(const struct access *access, struct strv *writable)
{
	VEC_EACH(rule, &access->policy->rules)
		if (rule->effect == SANDBOX_READWRITE)
			strv_add(writable, rule->path);
}

/* Links in these cannot be trusted, whichever rule comes first. So this is a trial run. */
static int find_writable(const struct access *access, struct strv *writable, struct error *err)
{
	AUTO(sandbox_policy) policy = { 0 };
	struct access trial = *access;

	trial.policy = &policy;
	if (add_list(&trial, &access->settings->readwrite_paths, SANDBOX_READWRITE,
		     &(struct strv){ 0 }, err) < 0)
		return -1;
	paths_writable(&trial, writable);
	return 0;
}

static void note_overruled(const struct access *access)
{
	const struct workspace *space = &access->session->space;

	VEC_EACH(weak, &access->policy->rules) {
		VEC_EACH(strong, &access->policy->rules) {
			bool beats = strong->effect == SANDBOX_DENIED ||
				     (strong->effect == SANDBOX_READONLY &&
				      weak->effect == SANDBOX_READWRITE);

			if (!sandbox_rule_grants(weak) || !beats ||
			    !path_within(weak->path, strong->path) ||
			    path_within(weak->path, space->tree) !=
				    path_within(strong->path, space->tree))
				continue;
			strv_format(&access->policy->notes,
				    "'%s' stays %s (%s), which beats its grant (%s).", weak->path,
				    strong->effect == SANDBOX_DENIED ? "denied" : "read-only",
				    strong->origin, weak->origin);
			break;
		}
	}
}

int paths_add(const struct access *access, struct error *err)
{
	const struct sandbox_settings *settings = access->settings;
	auto_strv writable = { 0 };

	if (find_writable(access, &writable, err) < 0 ||
	    add_list(access, &settings->readwrite_paths, SANDBOX_READWRITE, &writable, err) < 0 ||
	    add_list(access, &settings->readonly_paths, SANDBOX_READONLY, &writable, err) < 0 ||
	    add_list(access, &settings->denied_paths, SANDBOX_DENIED, &writable, err) < 0)
		return -1;
	note_overruled(access);
	exposure_note(access);
	checkout_note(access);
	return 0;
}
