#include "sessions/policy/same_paths.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/host.h"
#include "sandbox/plan.h"
#include "worktree/private/home_points.h"

/* Below this, the user's own shared folders show read-only, under their whole paths. */
#define SHARED_INSIDE "/run/sessions/user"

/* A rule about the private home's own path could not be enforced under another. */
static bool rule_needs_old_home(const struct sandbox_rule *rule, const struct workspace *space,
				const char *home)
{
	return path_within(rule->path, space->home) ||
	       (sandbox_rule_grants(rule) && path_within(home, rule->path));
}

static bool may_take_path(const struct access *access, const char *home)
{
	const struct workspace *space = &access->session->space;

	VEC_EACH(rule, &access->policy->rules)
		if (rule_needs_old_home(rule, space, home))
			return false;
	/* Only in the store can a tree be shielded from `rm -rf ~`. */
	if (path_within(space->tree, home) && !path_within(space->tree, access->store->root))
		return false;
	return !space->direct && !path_within(home, space->checkout) &&
	       !path_within(home, access->store->root) &&
	       !str_in(home, ARGV("/", "/tmp", "/var/tmp", "/usr", "/opt", "/run"));
}

void same_paths_place_home(const struct access *access)
{
	const struct workspace *space = &access->session->space;
	struct sandbox_policy *policy = access->policy;
	AUTO(resolved) home = { 0 };

	if (!path_home() || resolve(path_home(), &home, NULL) < 0 || !S_ISDIR(home.type) ||
	    !may_take_path(access, home.path)) {
		policy->home = str_dup(space->home);
		sandbox_policy_grant(policy, space->home, space->home, SANDBOX_WRITE);
		return;
	}
	policy->home = str_dup(home.path);
	policy->home_source = str_dup(space->home);
	if (path_within(access->store->root, home.path))
		policy->shield = str_dup(access->store->root);
	/* Transcripts and settings may name it by its path on the host. */
	sandbox_policy_link(policy, space->home, home.path);
	VEC_EACH(link, &home.links) {
		char *text = fs_read_link(AT_FDCWD, *link);

		if (text)
			sandbox_policy_rule(policy, *link, SANDBOX_LINK, false,
					    "built in: the home")
				->link = text;
	}
}

static bool shows(const struct sandbox_rule *rule)
{
	return sandbox_rule_grants(rule) || rule->effect == SANDBOX_TOOL ||
	       rule->effect == SANDBOX_LINK;
}

void same_paths_link_checkout(const struct access *access)
{
	const struct workspace *space = &access->session->space;
	struct sandbox_policy *policy = access->policy;
	const char *checkout = space->checkout;
	auto_free char *parent = path_dirname(checkout);
	bool in_home = policy->home_source && path_within(checkout, policy->home);

	if (!(access->preview && !space->base_commit) && !workspace_has_same_paths(space))
		return;
	/* These places are read-only or the agent's own, or the sandbox needs a folder there. */
	if ((host_is_system_path(checkout) && !in_home) || str_eq(parent, "/tmp") ||
	    path_within(checkout, "/etc") || path_within(access->store->root, checkout) ||
	    path_within(checkout, access->store->root) ||
	    (path_home() && path_within(path_home(), checkout)))
		return;
	VEC_EACH(rule, &policy->rules) {
		if (!shows(rule) ||
		    !(path_within(rule->path, checkout) || path_within(checkout, rule->path)))
			continue;
		if (!path_within(checkout, rule->path))
			strv_format(&policy->notes,
				    "'%s' does not lead to the session's tree, since '%s' is "
				    "granted (%s).",
				    checkout, rule->path, rule->origin);
		return;
	}
	sandbox_policy_link(policy, checkout, space->tree);
}

bool same_paths_has_checkout(const struct sandbox_policy *policy, const struct workspace *space)
{
	VEC_EACH(link, &policy->links)
		if (str_eq(link->path, space->checkout))
			return true;
	return false;
}

/* What the checkout finds as ../lib, the tree must find too. */
static void link_siblings(const struct access *access)
{
	const struct workspace *space = &access->session->space;
	auto_free char *beside_checkout = path_dirname(space->checkout);
	auto_free char *beside_tree = path_dirname(space->tree);
	auto_strv names = { 0 };

	if (!path_within(space->tree, space->dir) || str_eq(beside_tree, space->dir))
		return;
	VEC_EACH(rule, &access->policy->rules) {
		const char *rest = path_within(rule->path, beside_checkout)
					   ? rule->path + strlen(beside_checkout)
					   : "";

		if (*rest == '/' && (sandbox_rule_grants(rule) || rule->effect == SANDBOX_LINK) &&
		    !path_within(rule->path, space->checkout) && rest[1] != '.')
			strv_add_owned(&names, str_ndup(rest + 1, strcspn(rest + 1, "/")));
	}
	strv_sort(&names);
	VEC_EACH(name, &names) {
		auto_free char *link = path_join(beside_tree, *name);
		auto_free char *sibling = path_join(beside_checkout, *name);

		if (!str_eq(link, space->tree))
			sandbox_policy_link(access->policy, link, sibling);
	}
}

/* A mask or another rule in the folder goes by its path, so then it must stay at that path. */
static struct sandbox_rule *lone_tool_rule(const struct sandbox_policy *policy, const char *folder)
{
	struct sandbox_rule *found = NULL;

	VEC_EACH(rule, &policy->rules) {
		bool own = rule->effect == SANDBOX_TOOL && str_eq(rule->path, folder);

		if (own && !found)
			found = rule;
		else if (rule->effect == SANDBOX_TOOL ? !own && path_within(folder, rule->path)
						      : rule->effect != SANDBOX_LINK &&
								rule->effect != SANDBOX_PROTECTED &&
								rule->effect != SANDBOX_FIXED &&
								(path_within(rule->path, folder) ||
								 path_within(folder, rule->path)))
			return NULL;
	}
	return found;
}

static void drop_rules_in(struct sandbox_policy *policy, const char *folder)
{
	size_t kept = 0;

	VEC_EACH(rule, &policy->rules) {
		if (shows(rule) && path_within(rule->path, folder)) {
			free(rule->path);
			free(rule->link);
			free(rule->origin);
		} else {
			policy->rules.items[kept++] = *rule;
		}
	}
	policy->rules.len = kept;
}

static int share_folder(const struct access *access, struct home_points *points, const char *folder,
			struct error *err)
{
	struct sandbox_policy *policy = access->policy;
	auto_free char *inside = str_format(SHARED_INSIDE "%s", folder);
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);
	auto_strv names = { 0 };

	if (!path_within(folder, policy->home) || !lone_tool_rule(policy, folder) || dir < 0 ||
	    fs_list(dir, &names, NULL) < 0)
		return 0;
	drop_rules_in(policy, folder);
	sandbox_policy_grant(policy, folder, inside, SANDBOX_READ);
	VEC_EACH(name, &names) {
		auto_free char *path = path_join(folder + strlen(policy->home) + 1, *name);
		auto_free char *text = fs_read_link(dir, *name);

		if (!text)
			text = path_join(inside, *name);
		/* A tool takes the lock in its own folder, which must therefore be writable. */
		if (!access->preview && !str_eq(*name, ".lock") &&
		    home_points_add(points, path, POINT_WEAK_LINK, text, err) < 0)
			return -1;
	}
	return 0;
}

static bool lies_on_home(const struct sandbox_policy *policy, const struct plan *plan,
			 const struct plan_step *step)
{
	if (step->kind == PLAN_PIN || !path_within(step->target, policy->home) ||
	    str_eq(step->target, policy->home))
		return false;
	VEC_EACH(other, plan)
		if (other != step && other->kind != PLAN_PIN &&
		    strlen(other->target) > strlen(policy->home) &&
		    path_within(step->target, other->target) &&
		    (other < step || !str_eq(step->target, other->target)))
			return false;
	return true;
}

static int make_points(const struct sandbox_policy *policy, struct home_points *points,
		       struct error *err)
{
	AUTO(plan) plan = { 0 };

	/* The system's folders play no part in the home, so no facts about them are needed. */
	if (plan_build(policy, &(struct host_facts){ 0 }, &plan, err) < 0)
		return -1;
	VEC_EACH(step, &plan) {
		if (!lies_on_home(policy, &plan, step))
			continue;
		bool is_file = step->kind == PLAN_BIND && !fs_is_dir(AT_FDCWD, step->source);
		bool is_link = step->kind == PLAN_LINK;
		if (home_points_add(points, step->target + strlen(policy->home) + 1,
				    is_link ? POINT_LINK : (is_file ? POINT_FILE : POINT_FOLDER),
				    is_link ? step->source : NULL, err) < 0)
			return -1;
	}
	return 0;
}

int same_paths_finish(const struct access *access, const struct strv *shared, struct error *err)
{
	struct sandbox_policy *policy = access->policy;
	AUTO(home_points) points = { .home = -1, .record = -1 };

	same_paths_link_checkout(access);
	link_siblings(access);
	if (!policy->home_source)
		return 0;
	if (!access->preview && home_points_open(&points, &access->session->space, err) < 0)
		return -1;
	VEC_EACH(folder, shared)
		if (share_folder(access, &points, *folder, err) < 0)
			return -1;
	if (!access->preview && make_points(policy, &points, err) < 0)
		return -1;
	VEC_EACH(path, &points.moved)
		strv_format(&policy->notes,
			    "The sandbox needs a path in the session's home, so what was there is "
			    "now '~/%s'.",
			    *path);
	return 0;
}
