#include "sandbox/plan.h"

#include <string.h>

#include "base/buf.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sandbox/plan_rules.h"

#define GIT_EXCLUDES "/run/sessions/git-excludes"

static const char *const devices[] = { "/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
				       "/dev/urandom", "/dev/tty",  NULL };
static const char *const scratch_folders[] = { "/tmp", "/var/tmp", "/dev/shm", NULL };

struct plan_step *plan_add(struct plan *plan, enum plan_kind kind, const char *source,
			   const char *target, enum sandbox_access access)
{
	struct plan_step *step = VEC_PUSH(plan);

	*step = (struct plan_step){ kind, str_dup(source), str_dup(target), access, false, NULL };
	return step;
}

const struct plan_step *plan_step_at(const struct plan *plan, const char *path)
{
	const struct plan_step *found = NULL;

	VEC_EACH(step, plan)
		if (path_within(path, step->target) &&
		    (!found || strlen(step->target) >= strlen(found->target)))
			found = step;
	return found;
}

static bool has_target(const struct plan *plan, size_t count, const char *target)
{
	for (size_t i = 0; i < count; i++)
		if (str_eq(plan->items[i].target, target))
			return true;
	return false;
}

/* `text`, if it can be a field of /etc/passwd. */
static const char *passwd_field(const char *text, const char *fallback)
{
	return text && *text && !strpbrk(text, ":\n") ? text : fallback;
}

/* ssh, Java and others look for the home here, whatever HOME says. */
static void add_passwd(struct plan *plan, const char *home, const struct host_facts *facts)
{
	auto_buf text = { 0 };

	buf_format(&text, "%s:x:%u:%u:%s:%s:%s\n", passwd_field(facts->user, "user"), facts->uid,
		   facts->gid, passwd_field(facts->full_name, ""), passwd_field(home, "/"),
		   passwd_field(facts->shell, "/bin/sh"));
	if (facts->uid != 0)
		buf_add_str(&text, "root:x:0:0:root:/root:/bin/sh\n");
	buf_add_str(&text, "nobody:x:65534:65534:nobody:/nonexistent:/bin/false\n");
	plan_add(plan, PLAN_FILE, text.data, "/etc/passwd", SANDBOX_READ);
}

static void add_profile(struct plan *plan, const char *path, const struct host_facts *facts)
{
	auto_free char *word = text_shell_word(path);
	auto_free char *text =
		str_format("%s\nPATH=%s\nexport PATH\n", str_or(facts->profile, ""), word);

	plan_add(plan, PLAN_FILE, text, "/etc/profile", SANDBOX_READ);
}

/* No file of the session holds these, so the git that looks for unsaved work knows of none. */
static void add_git_excludes(struct plan *plan, const char *patterns,
			     const struct host_facts *facts)
{
	auto_free char *text = str_format("%s\n[core]\n\texcludesFile = " GIT_EXCLUDES "\n",
					  str_or(facts->gitconfig, ""));

	plan_add(plan, PLAN_FILE, patterns, GIT_EXCLUDES, SANDBOX_READ);
	plan_add(plan, PLAN_FILE, text, "/etc/gitconfig", SANDBOX_READ);
}

/* An overlay can leave nothing out, so it serves only where no entry is to be left out. */
static bool may_overlay_etc(const struct sandbox_policy *policy, const struct host_facts *facts)
{
	VEC_EACH(grant, &policy->grants)
		if (str_eq(grant->target, "/etc"))
			return false;
	VEC_EACH(entry, &facts->system)
		if (path_within(entry->path, "/etc") && rules_decide(policy, entry->path))
			return false;
	return facts->etc_whole;
}

static void add_system(struct plan *plan, const struct sandbox_policy *policy,
		       const struct host_facts *facts)
{
	add_passwd(plan, policy->home, facts);
	if (policy->path)
		add_profile(plan, policy->path, facts);
	if (policy->git_excludes)
		add_git_excludes(plan, policy->git_excludes, facts);
	VEC_EACH(file, &policy->files)
		plan_add(plan, PLAN_FILE, file->text, file->path, SANDBOX_READ);
	size_t generated = plan->len;
	VEC_EACH(entry, &facts->system) {
		if (has_target(plan, generated, entry->path) || rules_decide(policy, entry->path))
			continue;
		if (entry->link)
			plan_add(plan, PLAN_LINK, entry->link, entry->path, SANDBOX_READ);
		else
			plan_add(plan, PLAN_BIND, entry->path, entry->path, SANDBOX_READ)
				->optional = true;
	}
	if (may_overlay_etc(policy, facts))
		plan_add(plan, PLAN_OVERLAY, "/etc", "/etc", SANDBOX_READ);
	if (facts->program)
		plan_add(plan, PLAN_BIND, facts->program, SANDBOX_BIN_DIR "/sessions", SANDBOX_READ)
			->optional = true;
}

static bool system_holds(const struct host_facts *facts, const char *path)
{
	VEC_EACH(entry, &facts->system)
		if (!entry->link && path_within(path, entry->path))
			return true;
	return false;
}

static void add_covers(struct plan *plan, const struct sandbox_policy *policy,
		       const struct host_facts *facts)
{
	VEC_EACH(folder, &facts->hidden)
		if (system_holds(facts, *folder) && !rules_decide(policy, *folder))
			plan_add(plan, PLAN_EMPTY, NULL, *folder, SANDBOX_READ);
}

static void add_dev(struct plan *plan)
{
	for (const char *const *device = devices; *device; device++)
		plan_add(plan, PLAN_DEVICE, *device, *device, SANDBOX_READ);
	plan_add(plan, PLAN_PTS, NULL, "/dev/pts", SANDBOX_WRITE);
	plan_add(plan, PLAN_LINK, "pts/ptmx", "/dev/ptmx", SANDBOX_READ);
	plan_add(plan, PLAN_LINK, "/proc/self/fd", "/dev/fd", SANDBOX_READ);
	plan_add(plan, PLAN_LINK, "/proc/self/fd/0", "/dev/stdin", SANDBOX_READ);
	plan_add(plan, PLAN_LINK, "/proc/self/fd/1", "/dev/stdout", SANDBOX_READ);
	plan_add(plan, PLAN_LINK, "/proc/self/fd/2", "/dev/stderr", SANDBOX_READ);
}

/*
 * Root needs no capability to write a sysctl, or to chmod any entry of /proc for the whole
 * machine. Each gets a mount of its own, since debuggers write to the per-process folders.
 */
static void add_kernel(struct plan *plan, bool helper, const struct host_facts *facts)
{
	bool by_entry = strv_has(&facts->proc_public, "/proc/sys");
	bool writable = !helper && (facts->uid != 0 || by_entry);

	plan_add(plan, PLAN_PROC, NULL, "/proc", writable ? SANDBOX_WRITE : SANDBOX_READ);
	VEC_EACH(path, &facts->proc_public)
		plan_add(plan, PLAN_PROTECT, NULL, *path, SANDBOX_READ);
	VEC_EACH(path, &facts->proc_private)
		plan_add(plan, PLAN_MASK, NULL, *path, SANDBOX_READ);
	if (!helper)
		plan_add(plan, PLAN_SYS, NULL, "/sys", SANDBOX_READ)->optional = true;
}

static void add_scratch(struct plan *plan, const char *tmp)
{
	for (const char *const *folder = scratch_folders; *folder; folder++) {
		if (tmp && str_eq(*folder, "/tmp"))
			plan_add(plan, PLAN_BIND, tmp, *folder, SANDBOX_WRITE);
		else
			plan_add(plan, PLAN_EMPTY, NULL, *folder, SANDBOX_WRITE);
	}
}

/*
 * The folders that lead to a grant below /tmp would be the agent's to rename, and would swallow
 * writes meant for the host. So they go in a read-only mount of their own.
 */
static void add_scaffold(struct plan *plan, const char *target)
{
	for (const char *const *folder = scratch_folders; *folder; folder++) {
		if (!path_within(target, *folder) || str_eq(target, *folder))
			continue;
		const char *end = strchr(target + strlen(*folder) + 1, '/');
		auto_free char *top = end ? str_ndup(target, (size_t)(end - target)) : NULL;
		const struct plan_step *below = top ? plan_step_at(plan, top) : NULL;
		if (below && !below->origin && str_eq(below->target, *folder))
			plan_add(plan, PLAN_EMPTY, NULL, top, SANDBOX_READ);
	}
}

static int check_path(const char *path, struct error *err)
{
	auto_free char *closed = str_format("%s/", path);

	if (*path != '/' || strstr(closed, "//") || strstr(closed, "/./") || strstr(closed, "/../"))
		return err_set(err, "cannot grant '%s': it is not a plain absolute path below /",
			       path);
	return 0;
}

static size_t depth(const char *path)
{
	size_t count = 0;

	for (; *path; path++)
		count += *path == '/';
	return count;
}

/* Stable, so that of two steps with one target the later lies on top. */
static void sort_by_depth(struct plan *plan)
{
	struct plan sorted = { 0 };

	for (size_t level = 1; sorted.len < plan->len; level++)
		VEC_EACH(step, plan)
			if (depth(step->target) == level)
				*VEC_PUSH(&sorted) = *step;
	free(plan->items);
	*plan = sorted;
}

int plan_build(const struct sandbox_policy *policy, const struct host_facts *facts,
	       struct plan *plan, struct error *err)
{
	VEC_EACH(grant, &policy->grants)
		if (check_path(grant->source, err) < 0 || check_path(grant->target, err) < 0)
			return -1;
	VEC_EACH(rule, &policy->rules)
		if (check_path(rule->path, err) < 0)
			return -1;
	VEC_EACH(file, &policy->files)
		if (check_path(file->path, err) < 0)
			return -1;
	VEC_EACH(link, &policy->links)
		if (check_path(link->path, err) < 0)
			return -1;
	auto_free char *runtime = str_format(SANDBOX_RUNTIME_DIR, facts->uid);
	add_system(plan, policy, facts);
	add_covers(plan, policy, facts);
	add_dev(plan);
	add_kernel(plan, policy->helper, facts);
	add_scratch(plan, policy->tmp);
	if (!policy->helper)
		plan_add(plan, PLAN_EMPTY, "0700", runtime, SANDBOX_WRITE);
	size_t first = plan->len;
	if (policy->home_source)
		plan_add(plan, PLAN_BIND, policy->home_source, policy->home, SANDBOX_WRITE);
	if (policy->shield)
		plan_add(plan, PLAN_EMPTY, "0111", policy->shield, SANDBOX_READ);
	rules_show(policy, plan);
	VEC_EACH(grant, &policy->grants)
		plan_add(plan, PLAN_BIND, grant->source, grant->target, grant->access);
	VEC_EACH(link, &policy->links)
		plan_add(plan, PLAN_LINK, link->text, link->path, SANDBOX_READ)->optional = true;
	for (size_t i = first, end = plan->len; i < end; i++)
		add_scaffold(plan, plan->items[i].target);
	rules_restrict(policy, plan);
	sort_by_depth(plan);
	plan->memory_folder_bytes = policy->memory_folder_bytes;
	return 0;
}

void plan_free(struct plan *plan)
{
	VEC_EACH(step, plan) {
		free(step->source);
		free(step->target);
	}
	VEC_FREE(plan);
}
