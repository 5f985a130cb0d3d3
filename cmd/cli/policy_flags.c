#include "cmd/cli/policy_flags.h"

#include <unistd.h>

#include "base/str.h"
#include "cmd/ui/output.h"
#include "sessions/config/limits.h"
#include "sessions/policy/paths.h"

#define REPEATED(option, kind, shown, text)                                                        \
	{                                                                                          \
		.name = (option), .value = (kind), .value_name = (shown), .repeats = true,         \
		.help = (text)                                                                     \
	}

const struct option_group policy_flag_group = {
	.title = "Policy flags",
	.options = OPTIONS(
		REPEATED("allow-domain", VALUE_TEXT, "DOMAIN",
			 "Allow name, *.name, name:port or *"),
		REPEATED("deny-domain", VALUE_TEXT, "DOMAIN", "Block it, whatever allows it"),
		REPEATED("allow-read", VALUE_PATH, "PATH", "Show this path, read-only"),
		REPEATED("allow-write", VALUE_PATH, "PATH", "Show this path, writable"),
		REPEATED("deny-path", VALUE_PATH, "GLOB", "Hide what matches, whatever allows it"),
		{ .name = "offline", .help = "Block every domain" },
		REPEATED("port", VALUE_TEXT, "[HOST:]INSIDE", "Let the host reach a port inside"),
		REPEATED("host-port", VALUE_TEXT, "N", "Let the session reach a port of the host"),
		REPEATED("env", VALUE_VARIABLE, "NAME", "Pass this environment variable in"),
		REPEATED("peer", VALUE_SESSION, "NAME",
			 "Let its agent send messages to this session"),
		{ .name = "memory",
		  .value = VALUE_TEXT,
		  .value_name = "SIZE",
		  .help = "Limit its memory; each limit also takes 'none'" },
		{ .name = "cpus",
		  .value = VALUE_TEXT,
		  .value_name = "N",
		  .help = "Limit it to the time of N cores" },
		{ .name = "max-processes",
		  .value = VALUE_TEXT,
		  .value_name = "N",
		  .help = "Limit its processes and threads" },
		{ .name = "max-disk",
		  .value = VALUE_TEXT,
		  .value_name = "SIZE",
		  .help = "Stop it when its files grow past SIZE" },
		{ .name = "no-sandbox", .help = "Never confine this session's commands" }),
};

/* A relative one becomes two rules, for the tree and for the current folder. Either will do. */
static bool hides_something(const char *glob, const char *cwd, const struct session *session)
{
	AUTO(policy_flags) flags = { 0 };

	policy_flags_add(&flags, FLAG_DENY_PATH, glob, cwd, NULL);
	VEC_EACH(rule, &flags.lists[FLAG_DENY_PATH])
		if (paths_may_match(*rule, session->space.tree))
			return true;
	return false;
}

void policy_flags_warn_of_unmatched(const struct args *args, const struct session *session)
{
	auto_free char *cwd = getcwd(NULL, 0);
	auto_strv globs = { 0 };

	args_list(args, flag_list_name(FLAG_DENY_PATH), &globs);
	VEC_EACH(glob, &globs)
		if (cwd && !hides_something(*glob, cwd, session))
			output_warning("--deny-path '%s' matches nothing. What appears there later "
				       "is hidden only from the next start",
				       *glob);
}

int policy_flags_from_args(const struct args *args, struct policy_flags *flags, struct error *err)
{
	auto_free char *cwd = getcwd(NULL, 0);

	if (!cwd)
		return err_sys(err, "cannot find the working folder");
	for (enum flag_list list = 0; list < FLAG_LIST_COUNT; list++) {
		auto_strv values = { 0 };
		auto_error fault = { 0 };

		args_list(args, flag_list_name(list), &values);
		VEC_EACH(text, &values)
			if (policy_flags_add(flags, list, *text, cwd, &fault) < 0)
				return err_usage(err, "%s", fault.message);
	}
	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
		auto_error fault = { 0 };

		str_set(&flags->limits[kind], args_text(args, limit_option(kind)));
		if (flags->limits[kind] &&
		    limit_parse(kind, flags->limits[kind], &(int64_t){ 0 }, &fault) < 0)
			return err_usage(err, "--%s: %s", limit_option(kind), fault.message);
	}
	flags->offline = args_has(args, "offline");
	flags->no_sandbox = args_has(args, "no-sandbox");
	return 0;
}
