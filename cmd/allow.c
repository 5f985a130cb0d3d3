#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/policy_flags.h"
#include "cmd/ui/output.h"
#include "sessions/config/bounds.h"
#include "sessions/config/limits.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/network/published.h"
#include "sessions/store/locks.h"
#include "sessions/supervisor/client.h"

static bool differs(const struct policy_flags *a, const struct policy_flags *b, enum flag_list list)
{
	auto_free char *left = strv_join(&a->lists[list], "\n");
	auto_free char *right = strv_join(&b->lists[list], "\n");

	return !str_eq(left, right);
}

static void say_when(const struct store *store, const struct session *session,
		     const struct policy_flags *old, const struct policy_flags *new)
{
	bool live = lock_is_held(store, LOCK_LIVE, session->row.id);

	if (differs(old, new, FLAG_ALLOW_DOMAIN) || differs(old, new, FLAG_DENY_DOMAIN) ||
	    old->offline != new->offline)
		output_note("Domains apply at once, to new connections.");
	if (live && new->offline && !old->offline)
		output_note("The sandbox that is running can write to the shared package cache "
			    "until its next start.");
	if (differs(old, new, FLAG_ENV))
		output_note("Variables apply from the next command.");
	if (!differs(old, new, FLAG_ALLOW_READ) && !differs(old, new, FLAG_ALLOW_WRITE) &&
	    !differs(old, new, FLAG_DENY_PATH) && !differs(old, new, FLAG_HOST_PORT))
		return;
	output_note("Paths and host ports apply at the next start.");
	if (live)
		output_note("The sandbox that is running keeps its old ones. To end it: sessions "
			    "stop %s",
			    session->row.name);
}

/* A port that is busy would keep the session from starting again, so it is not kept. */
static int apply_ports(const struct store *store, const struct session *session,
		       const struct policy_flags *old, struct error *err)
{
	auto_strv notes = { 0 };

	if (!session->row.sandboxed || !lock_is_held(store, LOCK_LIVE, session->row.id))
		return 0;
	if (published_refresh(session, &notes, err) < 0) {
		if (session_flags_save(session, old, NULL) < 0)
			return -1;
		published_refresh(session, &notes, NULL);
		client_apply_limits(store, session, NULL);
		error_append(err, "The session's flags stay as they were.");
		return -1;
	}
	VEC_EACH(note, &notes)
		output_note("%s", *note);
	return 0;
}

/* A limit that cannot be enforced would keep the session from starting again, so it is not kept. */
static int apply_limits(const struct store *store, const struct session *session,
			const struct policy_flags *old, const struct policy_flags *new,
			struct error *err)
{
	bool has_changed = false;

	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
		has_changed = has_changed || !str_eq(old->limits[kind], new->limits[kind]);
	if (!has_changed || client_apply_limits(store, session, err) == 0)
		return 0;
	if (session_flags_save(session, old, NULL) == 0)
		error_append(err, "The session's flags stay as they were.");
	return -1;
}

static void print_flags(const struct session *session, const struct policy_flags *flags)
{
	auto_buf line = { 0 };

	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++)
		VEC_EACH(text, &flags->lists[list]) {
			auto_free char *word = text_shell_word(*text);

			buf_format(&line, " --%s %s", flag_list_name(list), word);
		}
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
		auto_free char *word = text_shell_word(str_or(flags->limits[kind], ""));

		if (flags->limits[kind])
			buf_format(&line, " --%s %s", limit_option(kind), word);
	}
	buf_format(&line, "%s%s%s", flags->offline ? " --offline" : "",
		   flags->review ? " --review" : "", session->row.sandboxed ? "" : " --no-sandbox");
	output_line("%s:%s", session->row.name, str_or(line.data, " no policy flags"));
}

/* Rules that are in force and would make a newly allowed domain useless. */
static void warn_if_closed(const struct policy_flags *given,
			   const struct sandbox_settings *settings)
{
	if (given->lists[FLAG_ALLOW_DOMAIN].len && !settings->network.on)
		output_warning("no domain can be reached while the network is closed (%s)",
			       settings->network.origin.where);
	VEC_EACH(domain, &given->lists[FLAG_ALLOW_DOMAIN]) {
		const struct rule *barrier = bounds_domain_barrier(settings, *domain);

		if (!barrier)
			continue;
		auto_free char *origin = origin_describe(&barrier->origin);
		output_warning("%s stays blocked: sandbox.network.deniedDomains has %s (%s)",
			       *domain, barrier->text, origin);
	}
}

static int change(struct store *store, struct session *session, const struct policy_flags *given,
		  bool reset, struct policy_flags *new, struct error *err)
{
	AUTO(policy_flags) old = { 0 };
	AUTO(config) config = { 0 };

	if (session_flags_change(store, session, given, reset, &old, new, &config, err) < 0 ||
	    apply_limits(store, session, &old, new, err) < 0)
		return -1;
	say_when(store, session, &old, new);
	warn_if_closed(given, &config.sandbox);
	return given->lists[FLAG_PORT].len || differs(&old, new, FLAG_PORT)
		       ? apply_ports(store, session, &old, err)
		       : 0;
}

static int allow_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(policy_flags) given = { 0 };
	AUTO(policy_flags) flags = { 0 };
	bool only_show = args->given.len == (size_t)args_has(args, "json");

	if (args_has(args, "no-sandbox"))
		return err_usage(err, "a session keeps its sandbox for life: for one without, "
				      "use sessions new --no-sandbox");
	if (policy_flags_from_args(args, &given, err) < 0 ||
	    context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	if ((only_show ? session_flags_load(&session, &flags, err)
		       : change(&context.store, &session, &given, args_has(args, "reset"), &flags,
				err)) < 0)
		return -1;
	policy_flags_warn_of_unmatched(args, &session);
	auto_json cJSON *json = policy_flags_to_json(&flags);
	if (args_has(args, "json"))
		output_json(json);
	else
		print_flags(&session, &flags);
	return STATUS_OK;
}

const struct command cmd_allow = {
	.name = "allow",
	.summary = "Change one session's policy flags",
	.description = "The flags add to those that the session has, and all of them are printed. "
		       "Domains, limits and --port apply at once; paths and --host-port at the "
		       "next start.",
	.examples = ARGV("sessions allow fix-login --allow-domain docs.example.com",
			 "sessions allow fix-login --reset"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "reset", .help = "First drop the flags that it has" },
			   OPTION_JSON),
	.groups = OPTION_GROUPS(&policy_flag_group),
	.run = allow_run,
};
