#include "sessions/policy/report.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/plan.h"
#include "sessions/agents/api_key.h"
#include "sessions/agents/login_store.h"
#include "sessions/config/limits.h"
#include "sessions/policy/confine.h"
#include "sessions/registries/registries.h"
#include "sessions/store/package_cache.h"

#define BUILT_IN "built in"

static const char *const mechanisms[] = {
	"user, mount, pid, ipc, uts and network namespaces",
	"no capabilities, and no_new_privs",
	"a seccomp filter",
	"a proxy and a credential broker outside the sandbox",
	NULL,
};

static const char *const limits[] = {
	"Masks and protections cover what existed at the start, until the host replaces that file.",
	"A running sandbox keeps the paths that it started with; this is what the next start gets.",
	"A masked file that git tracks can still be read from the history.",
	"A socket or repository that appears in a granted folder after the start is not covered.",
	"Traffic to an allowed domain is not inspected, so data can leave that way.",
	"Processor time, memory and disk have only the limits above, and the kernel is the host's.",
	NULL,
};

static void add_row(struct report_rows *rows, const char *subject, const char *effect,
		    const char *origin)
{
	struct report_row row = { str_dup(subject), effect, str_dup(origin) };

	*VEC_PUSH(rows) = row;
}

static void add_from(struct report_rows *rows, const char *subject, const char *effect,
		     const struct origin *origin)
{
	auto_free char *text = origin_describe(origin);

	add_row(rows, subject, effect, text);
}

static void add_list(struct report_rows *rows, const struct rule_list *list, const char *effect)
{
	VEC_EACH(rule, list)
		add_from(rows, rule->text, effect, &rule->origin);
}

static void add_toggle(struct report_rows *rows, const char *name, const struct toggle *toggle)
{
	add_from(rows, name, toggle->on ? "on" : "off", &toggle->origin);
}

static const char *step_effect(const struct plan_step *step)
{
	switch (step->kind) {
	case PLAN_MASK:
	case PLAN_COVER:
		return "denied";
	case PLAN_PIN:
		return "fixed";
	case PLAN_LINK:
		return "link";
	case PLAN_EMPTY:
		return step->access == SANDBOX_WRITE ? "temporary"
		       : step->origin                ? "denied"
						     : "empty";
	default:
		return step->access == SANDBOX_WRITE ? "read-write" : "read-only";
	}
}

static const char *own_origin(const struct workspace *space, const struct sandbox_policy *policy,
			      const char *target)
{
	if (str_eq(target, space->tree))
		return BUILT_IN ": the tree";
	if (str_eq(target, space->checkout))
		return BUILT_IN ": leads to the tree";
	if (str_in(target, ARGV(space->home, policy->home)))
		return BUILT_IN ": the private home";
	if (str_eq(target, "/tmp"))
		return BUILT_IN ": the private /tmp";
	if (str_eq(target, CACHE_INSIDE))
		return BUILT_IN ": the package cache of this repository's sessions";
	if (str_eq(target, workspace_git_inside(space)) && !space->direct)
		return BUILT_IN ": the private git directory";
	return str_eq(target, space->pool) ? BUILT_IN ": the host's git objects" : BUILT_IN;
}

/* The hundreds of steps that make up these folders get one row each. */
static const struct {
	const char *subject, *effect, *origin;
} summaries[] = {
	{ "/etc", "read-only", BUILT_IN ": the system's settings" },
	{ "/dev", "private", BUILT_IN ": null, zero, random and own terminals" },
	{ "/proc", "private", BUILT_IN ": the sandbox's own processes" },
};

static bool is_summarised(const struct plan_step *step)
{
	for (size_t i = 0; !step->origin && i < ARRAY_LEN(summaries); i++)
		if (path_within(step->target, summaries[i].subject) &&
		    (step->kind != PLAN_BIND || step->access == SANDBOX_READ))
			return true;
	return !step->origin && !step->optional && step->kind == PLAN_LINK;
}

static int by_subject(const void *left, const void *right)
{
	return strcmp(((const struct report_row *)left)->subject,
		      ((const struct report_row *)right)->subject);
}

static int add_plan(const struct workspace *space, const struct sandbox_policy *policy,
		    struct report_rows *rows, struct error *err)
{
	AUTO(host_facts) facts = { 0 };
	AUTO(plan) plan = { 0 };

	host_facts_gather(policy, &facts);
	if (plan_build(policy, &facts, &plan, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(summaries); i++)
		add_row(rows, summaries[i].subject, summaries[i].effect, summaries[i].origin);
	VEC_EACH(step, &plan)
		if (!is_summarised(step) && plan_step_at(&plan, step->target) == step)
			add_row(rows, step->target, step_effect(step),
				str_or(step->origin, own_origin(space, policy, step->target)));
	qsort(rows->items, rows->len, sizeof(*rows->items), by_subject);
	return 0;
}

static void add_network(const struct sandbox_settings *settings, struct policy_report *report)
{
	const char *allowed = settings->network.on ? "allowed" : "offline";
	auto_strv registries = { 0 };

	add_list(&report->domains, &settings->denied_domains, "denied");
	add_list(&report->domains, &settings->allowed_domains, allowed);
	if (settings->registries.on)
		registries_known(&registries);
	VEC_EACH(host, &registries) {
		auto_free char *layer = origin_describe(&settings->registries.origin);
		auto_free char *origin = str_format("%s: allowPackageRegistries", layer);

		add_row(&report->domains, *host, allowed, origin);
	}
	add_list(&report->domains, &settings->domain_ceiling, "at most");
	add_list(&report->ports, &settings->ports, "reached from the host");
	add_list(&report->ports, &settings->host_ports, "reached on the host");
	add_list(&report->peers, &settings->peers, "may be sent messages");
}

static void add_settings(const struct sandbox_settings *settings, struct policy_report *report)
{
	add_toggle(&report->switches, "allowUnsandboxedCommands", &settings->allow_unsandboxed);
	add_toggle(&report->switches, "hideSecrets", &settings->hide_secrets);
	add_toggle(&report->switches, "allowDevToolAccess", &settings->dev_tools);
	add_toggle(&report->switches, "allowNetwork", &settings->network);
	add_toggle(&report->switches, "allowPackageRegistries", &settings->registries);
	add_toggle(&report->switches, "allowLocalNetwork", &settings->local_network);
	for (const struct limit *limit = settings->limits; limit < settings->limits + LIMIT_KINDS;
	     limit++) {
		auto_free char *amount = limit_describe(limit->kind, limit->amount);
		auto_free char *subject =
			str_format("limits.%s: %s", limit_name(limit->kind), amount);

		if (limit->amount)
			add_from(&report->switches, subject, "on", &limit->origin);
	}
	add_toggle(&report->credentials, "authenticateGit", &settings->git_credentials);
	add_toggle(&report->credentials, "authenticateGh", &settings->gh_credentials);
	add_toggle(&report->credentials, "signCommits", &settings->sign_commits);
	add_list(&report->rules, &settings->denied_paths, "denied");
	add_list(&report->rules, &settings->readonly_paths, "read-only");
	add_list(&report->rules, &settings->readwrite_paths, "read-write");
	VEC_EACH(name, &settings->env)
		add_from(&report->env, name->text, getenv(name->text) ? "passed" : "not set",
			 &name->origin);
}

static int add_key(const struct agent_preset *preset, const struct sandbox_settings *settings,
		   struct policy_report *report, struct error *err)
{
	auto_free char *upstream = NULL;

	if (agent_key_upstream(preset, &upstream, err) < 0)
		return -1;
	auto_free char *origin = str_format("the preset %s: a broker adds it to requests for %s",
					    preset->name, upstream);
	add_row(&report->credentials, agent_key_variable(preset),
		settings->network.on ? "kept outside" : "offline", origin);
	strv_add(&report->not_enforced,
		 "Any program inside can use the agent's API through the broker, at your cost.");
	return 0;
}

static int add_agent(const struct store *store, const struct session *session,
		     const struct sandbox_settings *settings, struct policy_report *report,
		     struct error *err)
{
	AUTO(agent_preset) preset = { 0 };

	if (agent_preset_of(session, &preset, err) < 0)
		return -1;
	if (agent_key_variable(&preset))
		return add_key(&preset, settings, report, err);
	if (!preset.name || !login_is_stored(store, &preset) ||
	    (settings->review && preset.login_power))
		return 0;
	auto_free char *origin = str_format("sessions login %s", preset.name);
	add_row(&report->credentials, "login", "readable inside", origin);
	strv_add(&report->not_enforced,
		 "Any program inside can read the agent's login, which its sessions share.");
	if (preset.login_power)
		strv_format(&report->not_enforced, "That login %s.", preset.login_power);
	return 0;
}

static void add_limits(const struct session *session, const struct sandbox_policy *policy,
		       struct strv *list)
{
	bool writes = false;

	VEC_EACH(rule, &policy->rules)
		writes = writes || rule->effect == SANDBOX_READWRITE;
	strv_add_all(list, limits);
	if (writes || session->space.direct)
		strv_add_all(list, ARGV("The host may later run what is written in a granted "
					"folder, such as a shell profile.",
					"A missing .sessions.json can be made in a writable "
					"checkout; it loosens nothing until you trust it."));
}

static void add_withheld(const struct workspace *space, struct report_rows *rows)
{
	auto_free char *path = path_join(space->dir, WORKSPACE_WITHHELD);
	auto_strv list = { 0 };

	fs_load_list(AT_FDCWD, path, &list, NULL);
	for (size_t i = 0; i + 1 < list.len; i += 2)
		if (!rows->len || !str_eq(rows->items[rows->len - 1].subject, list.items[i]))
			add_row(rows, list.items[i], "withheld", list.items[i + 1]);
}

int policy_report_make(const struct store *store, const struct session *session,
		       const struct sandbox_settings *settings, struct policy_report *report,
		       struct error *err)
{
	AUTO(sandbox_policy) policy = { 0 };
	struct utsname machine = { 0 };

	uname(&machine);
	report->host = str_dup(machine.nodename);
	report->sandboxed = session->row.sandboxed;
	add_toggle(&report->switches, "enabled", &settings->enabled);
	if (!report->sandboxed) {
		strv_add(&report->not_enforced, "Nothing is enforced: commands have all your "
						"files, network, variables and credentials.");
		return 0;
	}
	if (confine_preview(store, session, settings, &policy, err) < 0 ||
	    add_plan(&session->space, &policy, &report->paths, err) < 0)
		return -1;
	add_withheld(&session->space, &report->git_settings);
	strv_add_all(&report->mechanisms, mechanisms);
	add_settings(settings, report);
	add_network(settings, report);
	strv_add_all(&report->notes, strv_argv(&policy.notes));
	add_limits(session, &policy, &report->not_enforced);
	return add_agent(store, session, settings, report, err);
}

void policy_report_free(struct policy_report *report)
{
	struct report_rows *lists[] = {
		&report->switches,    &report->rules, &report->paths,
		&report->domains,     &report->ports, &report->peers,
		&report->credentials, &report->env,   &report->git_settings
	};

	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		VEC_EACH(row, lists[i]) {
			free(row->subject);
			free(row->origin);
		}
		free(lists[i]->items);
	}
	free(report->host);
	strv_free(&report->mechanisms);
	strv_free(&report->notes);
	strv_free(&report->not_enforced);
	*report = (struct policy_report){ 0 };
}
