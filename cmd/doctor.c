#include "sessions/doctor/doctor.h"

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"

static const struct {
	const char *key, *words;
} actions[] = {
	[FINDING_REPAIRED] = { "repaired", "Repaired" },
	[FINDING_WOULD_REPAIR] = { "would_repair", "Would repair" },
	[FINDING_NEEDS_PERSON] = { "needs_person", "Needs you" },
};

static void print_json(const struct findings *findings, bool healthy)
{
	auto_json cJSON *report = json_object();

	json_add_bool(report, "healthy", healthy);
	json_add_strings(report, "working", &findings->working);
	cJSON *array = json_add_array(report, "findings");
	VEC_EACH(finding, findings) {
		cJSON *object = json_add_object(array, NULL);

		json_add_string(object, "check", finding->check);
		json_add_string(object, "action", actions[finding->action].key);
		json_add_string(object, "session", finding->session);
		json_add_string(object, "problem", finding->problem);
		json_add_string(object, "detail", finding->detail);
		json_add_string(object, "command", finding->command);
	}
	output_json(report);
}

static void print_detail(const struct finding *finding)
{
	auto_strv lines = { 0 };

	strv_split(&lines, finding->detail, '\n');
	VEC_EACH(line, &lines)
		output_line("  %s%s", finding->action == FINDING_REPAIRED ? "Done: " : "",
			    str_trim(*line));
}

static void print_text(const struct findings *findings)
{
	auto_free char *working = strv_join(&findings->working, "; ");

	if (*working)
		output_prose(0, "Works on this machine: %s.", working);
	if (!findings->len)
		output_line("The store is in order.");
	VEC_EACH(finding, findings) {
		const char *words = actions[finding->action].words;

		if (finding->session)
			output_line("%s: session '%s': %s", words, finding->session,
				    finding->problem);
		else
			output_line("%s: %s", words, finding->problem);
		if (finding->detail)
			print_detail(finding);
		if (finding->command)
			output_line("    %s", finding->command);
	}
}

static int doctor_run(const struct args *args, struct error *err)
{
	AUTO(store) store = { .notify = context_notify };
	AUTO(findings) findings = { 0 };
	bool healthy = true;

	progress_show("Examining", "the store", 0, 0);
	if (doctor_examine(&store, args_has(args, "dry-run"), &findings, err) < 0)
		return -1;
	VEC_EACH(finding, &findings)
		healthy = healthy && finding->action == FINDING_REPAIRED;
	if (args_has(args, "json"))
		print_json(&findings, healthy);
	else
		print_text(&findings);
	return healthy ? STATUS_OK : STATUS_FAILURE;
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "Check the machine and the store, and repair what is safe",
	.description = "Tries each kernel feature that the sandbox needs, and names the fix for "
		       "one that fails.\n"
		       "Looks for faulty settings, a damaged database, interrupted steps, folders "
		       "without a record, trees and pools that were deleted by hand, broken .git "
		       "files and remotes, git's stale locks, a full disk, a store or home that "
		       "has moved, "
		       "and repositories that are gone. If a repository has "
		       "moved, run this in its new place. No work is ever deleted.\n"
		       "The status is 1 if anything is still wrong afterwards.",
	.examples = ARGV("sessions doctor --dry-run"),
	.options =
		OPTIONS({ .name = "dry-run", .letter = 'n', .help = "Report, and repair nothing" },
			OPTION_JSON),
	.run = doctor_run,
};
