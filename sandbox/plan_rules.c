#include "sandbox/plan_rules.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"

bool rules_decide(const struct sandbox_policy *policy, const char *path)
{
	VEC_EACH(rule, &policy->rules)
		if ((sandbox_rule_grants(rule) || rule->effect == SANDBOX_DENIED) &&
		    path_within(path, rule->path))
			return true;
	return false;
}

static bool in_grant(const struct sandbox_policy *policy, const char *path)
{
	VEC_EACH(grant, &policy->grants)
		if (path_within(path, grant->target))
			return true;
	return false;
}

/* Whether the step shows the host's own files under their own names. */
static bool shows_host(const struct plan_step *step)
{
	return step && (step->kind == PLAN_PROTECT || step->kind == PLAN_PIN ||
			(step->kind == PLAN_BIND && str_eq(step->source, step->target)));
}

static bool writes_host(const struct plan_step *step)
{
	return shows_host(step) && step->access == SANDBOX_WRITE;
}

static void show_granted(const struct sandbox_policy *policy, const struct sandbox_rule *rule,
			 struct plan *plan)
{
	const struct sandbox_rule *limit =
		rule->effect == SANDBOX_READONLY
			? rule
			: sandbox_rule_over(policy, rule->path, SANDBOX_READONLY);

	if (!limit)
		limit = sandbox_rule_over(policy, rule->path, SANDBOX_PROTECTED);
	plan_add(plan, PLAN_BIND, rule->path, rule->path, limit ? SANDBOX_READ : SANDBOX_WRITE)
		->origin = (limit ? limit : rule)->origin;
}

static void show_tool(const struct sandbox_rule *rule, struct plan *plan)
{
	if (shows_host(plan_step_at(plan, rule->path)))
		return;
	struct plan_step *step = plan_add(plan, PLAN_BIND, rule->path, rule->path, SANDBOX_READ);
	step->origin = rule->origin;
	step->optional = true;
}

static void show_link(const struct sandbox_policy *policy, const struct sandbox_rule *rule,
		      struct plan *plan)
{
	const struct plan_step *below = plan_step_at(plan, rule->path);
	auto_free char *parent = path_dirname(rule->path);

	/* The private /tmp lasts, so its entries are the agent's. Deeper ones get a scaffold. */
	if (shows_host(below) || (below && str_eq(below->target, rule->path)) ||
	    (policy->tmp && str_eq(parent, "/tmp")))
		return;
	plan_add(plan, PLAN_LINK, rule->link, rule->path, SANDBOX_READ)->origin = rule->origin;
}

static int by_path(const void *left, const void *right)
{
	const struct sandbox_rule *a = left;
	const struct sandbox_rule *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : strcmp(a->origin, b->origin);
}

/* A folder comes before what it holds. The copy borrows its strings; the caller frees `items`. */
static struct sandbox_rules in_order(const struct sandbox_policy *policy)
{
	struct sandbox_rules sorted = { 0 };

	VEC_EACH(rule, &policy->rules)
		*VEC_PUSH(&sorted) = *rule;
	if (sorted.len)
		qsort(sorted.items, sorted.len, sizeof(*sorted.items), by_path);
	return sorted;
}

static bool may_show(const struct sandbox_policy *policy, const struct sandbox_rule *rule)
{
	return !in_grant(policy, rule->path) &&
	       !sandbox_rule_over(policy, rule->path, SANDBOX_DENIED);
}

void rules_show(const struct sandbox_policy *policy, struct plan *plan)
{
	struct sandbox_rules rules = in_order(policy);

	VEC_EACH(rule, &rules)
		if (sandbox_rule_grants(rule) && may_show(policy, rule))
			show_granted(policy, rule, plan);
	VEC_EACH(rule, &rules)
		if (rule->effect == SANDBOX_TOOL && may_show(policy, rule))
			show_tool(rule, plan);
	VEC_EACH(rule, &rules)
		if (rule->effect == SANDBOX_LINK && may_show(policy, rule))
			show_link(policy, rule, plan);
	free(rules.items);
}

/* A denied file that has gone by the time of the mount needs no mask. */
static void deny(const struct sandbox_rule *rule, struct plan *plan)
{
	const struct plan_step *below = plan_step_at(plan, rule->path);
	struct plan_step *step = NULL;

	if (shows_host(below))
		step = plan_add(plan, rule->folder ? PLAN_COVER : PLAN_MASK, NULL, rule->path,
				SANDBOX_READ);
	else if (rule->folder && below && below->access == SANDBOX_WRITE &&
		 str_eq(below->target, "/tmp"))
		/* The private /tmp would swallow what is written there. */
		step = plan_add(plan, PLAN_EMPTY, NULL, rule->path, SANDBOX_READ);
	if (step) {
		step->origin = rule->origin;
		step->optional = true;
	}
}

static void restrict_one(const struct sandbox_rule *rule, struct plan *plan)
{
	bool read_only = rule->effect == SANDBOX_READONLY || rule->effect == SANDBOX_PROTECTED;

	if (rule->effect == SANDBOX_DENIED)
		deny(rule, plan);
	else if (read_only && writes_host(plan_step_at(plan, rule->path)))
		plan_add(plan, PLAN_PROTECT, NULL, rule->path, SANDBOX_READ)->origin = rule->origin;
	else if (rule->effect == SANDBOX_FIXED && writes_host(plan_step_at(plan, rule->path)))
		plan_add(plan, PLAN_PIN, NULL, rule->path, SANDBOX_WRITE)->origin = rule->origin;
}

/* A mount moves with the folder that holds it, and something else could then take its name. */
static void pin_ancestors(const struct sandbox_policy *policy, struct plan *plan,
			  const char *target, const char *origin)
{
	for (const char *slash = strchr(target + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		auto_free char *folder = str_ndup(target, (size_t)(slash - target));
		const struct plan_step *below = plan_step_at(plan, folder);
		bool in_home = below && below->kind == PLAN_BIND &&
			       str_eq(below->source, policy->home_source);

		if ((writes_host(below) || in_home) && !str_eq(below->target, folder))
			plan_add(plan, PLAN_PIN, NULL, folder, SANDBOX_WRITE)->origin = origin;
	}
}

/* Such a link is the agent's to replace, so the way to it need not be pinned. */
static bool is_link_in_home(const struct sandbox_policy *policy, const struct plan *plan,
			    const struct plan_step *step)
{
	auto_free char *folder = path_dirname(step->target);

	return step->kind == PLAN_LINK && policy->home_source &&
	       !shows_host(plan_step_at(plan, folder));
}

void rules_restrict(const struct sandbox_policy *policy, struct plan *plan)
{
	struct sandbox_rules rules = in_order(policy);

	VEC_EACH(rule, &rules)
		restrict_one(rule, plan);
	free(rules.items);
	for (size_t i = 0, end = plan->len; i < end; i++)
		if (plan->items[i].origin && !is_link_in_home(policy, plan, &plan->items[i]))
			pin_ancestors(policy, plan, plan->items[i].target, plan->items[i].origin);
	VEC_EACH(grant, &policy->grants)
		pin_ancestors(policy, plan, grant->target, NULL);
	if (policy->shield)
		pin_ancestors(policy, plan, policy->shield, NULL);
}
