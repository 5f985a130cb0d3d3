#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"
#include "sessions/config/settings.h"
#include "sessions/policy/confine.h"
#include "sessions/policy/report.h"

static const struct section {
	size_t offset;
	const char *key, *subject_key, *title;
	const char *rest; /* what holds for all that it does not list */
} sections[] = {
	{ offsetof(struct policy_report, switches), "settings", "name", "SETTING", NULL },
	{ offsetof(struct policy_report, rules), "path_rules", "pattern", "PATH RULE", NULL },
	{ offsetof(struct policy_report, paths), "paths", "path", "PATH",
	  "Every other path is absent." },
	{ offsetof(struct policy_report, domains), "domains", "domain", "DOMAIN",
	  "A destination that is not listed as allowed is blocked." },
	{ offsetof(struct policy_report, ports), "ports", "port", "PORT", NULL },
	{ offsetof(struct policy_report, peers), "peers", "session", "PEER", NULL },
	{ offsetof(struct policy_report, credentials), "credentials", "name", "CREDENTIAL", NULL },
	{ offsetof(struct policy_report, git_settings), "git_settings", "name", "GIT SETTING",
	  NULL },
	{ offsetof(struct policy_report, env), "env", "name", "VARIABLE",
	  "Of your other variables, only those for the terminal, locale, editor and toolchains get "
	  "in." },
};

static const struct report_rows *rows_of(const struct policy_report *report,
					 const struct section *section)
{
	return (const void *)((const char *)report + section->offset);
}

static void print_json(const char *name, const struct policy_report *report)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "name", name);
	json_add_string(object, "host", report->host);
	json_add_bool(object, "sandboxed", report->sandboxed);
	json_add_strings(object, "mechanisms", &report->mechanisms);
	for (const struct section *section = sections; section < sections + ARRAY_LEN(sections);
	     section++) {
		cJSON *array = json_add_array(object, section->key);

		VEC_EACH(row, rows_of(report, section)) {
			cJSON *entry = json_add_object(array, NULL);

			json_add_string(entry, section->subject_key, row->subject);
			json_add_string(entry, "effect", row->effect);
			json_add_string(entry, "origin", row->origin);
		}
	}
	json_add_strings(object, "notes", &report->notes);
	json_add_strings(object, "not_enforced", &report->not_enforced);
	output_json(object);
}

static void print_section(const struct policy_report *report, const struct section *section)
{
	const struct table_column columns[] = { { .title = "EFFECT" },
						{ .title = section->title },
						{ "FROM", .wraps = true } };
	const struct report_rows *rows = rows_of(report, section);
	const char *rest = report->sandboxed ? section->rest : NULL;
	AUTO(table) table = TABLE(columns);

	if (rows->len || rest)
		output_line("%s", "");
	VEC_EACH(row, rows) {
		table_add(&table, row->effect);
		table_add(&table, row->subject);
		table_add_styled(&table, STYLE_DIM, row->origin);
	}
	if (rows->len)
		table_print(&table);
	if (rest)
		output_prose(0, "%s", rest);
}

static void print_texts(const char *title, const struct strv *texts)
{
	if (texts->len) {
		output_line("%s", "");
		output_line("%s:", title);
	}
	VEC_EACH(text, texts)
		output_prose(2, "%s", *text);
}

static void print_text(const char *name, const struct policy_report *report)
{
	auto_free char *subject =
		name ? str_format("Session '%s'", name) : str_dup("A new session");

	output_prose(0, "%s runs on this machine, %s, and is %s.", subject, report->host,
		     report->sandboxed ? "sandboxed" : "open: it has no sandbox");
	print_texts("Mechanisms", &report->mechanisms);
	for (size_t i = 0; i < ARRAY_LEN(sections); i++)
		print_section(report, &sections[i]);
	print_texts("Notes", &report->notes);
	print_texts("Not enforced", &report->not_enforced);
}

static int preview_session(struct context *context, struct session *session, struct config *config,
			   struct error *err)
{
	const struct repo *repo = &context->scope.repo;

	if (context_open(context, err) < 0)
		return -1;
	if (!repo->path)
		return err_set(err, "this is not a git repository: go to one, or name a session");
	if (settings_load(&context->store, repo->path, NULL, config, err) < 0)
		return -1;
	session_preview(&context->store, &context->scope, config->sandbox.enabled.on, session);
	return 0;
}

static int find_session(struct context *context, const char *name, struct session *session,
			struct config *config, struct error *err)
{
	if (context_open_session(context, name, session, err) < 0 ||
	    session_require_ready(session, err) < 0 ||
	    session_settings(&context->store, session, config, err) < 0)
		return -1;
	settings_note_untrusted(&context->store, config);
	return 0;
}

static int policy_run(const struct args *args, struct error *err)
{
	const char *name = args_operand(args);
	AUTO(policy_report) report = { 0 };
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(config) config = { 0 };

	progress_show("Working out", "the policy", 0, 0);
	if ((name ? find_session(&context, name, &session, &config, err)
		  : preview_session(&context, &session, &config, err)) < 0 ||
	    policy_report_make(&context.store, &session, &config.sandbox, &report, err) < 0)
		return -1;
	progress_clear();
	if (!name && report.sandboxed)
		strv_add(&report.notes,
			 "Rules about files in the tree are matched when a session starts.");
	if (args_has(args, "json"))
		print_json(session.row.name, &report);
	else
		print_text(session.row.name, &report);
	return STATUS_OK;
}

const struct command cmd_policy = {
	.name = "policy",
	.summary = "Show what a session may reach, and where each rule comes from",
	.description = "Without NAME, it shows what a new session of this repository would get.",
	.examples = ARGV("sessions policy fix-login"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_OPTIONAL,
	.options = OPTIONS(OPTION_JSON),
	.run = policy_run,
};
