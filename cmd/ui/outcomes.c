#include "cmd/ui/outcomes.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"

enum { LONGEST_REPEATED = 60 };

static bool are_upper_bounds(const struct outcomes *outcomes)
{
	return outcomes->len && outcomes->items->assessment->session->shares_blocks;
}

char *outcomes_freed(const struct outcomes *outcomes)
{
	return describe_size(outcomes->freed_bytes, are_upper_bounds(outcomes));
}

void outcomes_print_json(const struct outcomes *outcomes)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "freed_bytes", outcomes->freed_bytes);
	describe_add_bound(object, are_upper_bounds(outcomes));
	json_add_int(object, "spare_bytes", outcomes->spare_bytes);
	json_add_int(object, "package_cache_bytes", outcomes->package_bytes);
	cJSON *array = json_add_array(object, "sessions");
	VEC_EACH(outcome, outcomes) {
		const struct assessment *assessment = outcome->assessment;
		cJSON *entry = json_add_object(array, NULL);

		json_add_int(entry, "id", assessment->session->row.id);
		json_add_string(entry, "name", assessment->session->row.name);
		json_add_string(entry, "repo", assessment->session->row.repo_path);
		json_add_string(entry, "action", action_name(outcome->action));
		json_add_string(entry, "reason", verdict_name(assessment->verdict));
		json_add_string(entry, "detail", assessment_detail(assessment));
		json_add_int(entry, "bytes", outcome->bytes);
		json_add_int(entry, "archived_bytes", outcome->archived_bytes);
		json_add_int(entry, "trimmed_bytes", outcome->trimmed_bytes);
		json_add_strings(entry, "dropped_caches", &outcome_plan(outcome)->caches);
		describe_add_drops(entry, &outcome_plan(outcome)->drops);
		json_add_strings(entry, "unmerged", &assessment->unmerged);
	}
	output_json(object);
}

static const char *action_words(const struct outcome *outcome, bool dry)
{
	if (outcome->trimmed)
		return dry ? "would trim" : "trimmed";
	if (outcome->action == ACTION_WOULD_REMOVE)
		return "would remove";
	return outcome->action == ACTION_WOULD_PURGE ? "would purge" : action_name(outcome->action);
}

/* Where a path that the agent knows as `name` is now. */
static char *locate(const struct outcome *outcome, const char *name)
{
	const struct workspace *space = &outcome->assessment->session->space;
	const char *in_home = str_after(name, "~/");
	const char *in_tmp = str_after(name, "/tmp/");
	const char *rest = str_or(in_home, str_or(in_tmp, name));

	if (outcome->action != ACTION_REMOVED || space->direct)
		return path_join(in_home ? space->home : (in_tmp ? space->tmp : space->tree), rest);
	return str_format("%s/%s/%s", space->archive,
			  in_home ? ARCHIVE_HOME : (in_tmp ? ARCHIVE_TMP : ARCHIVE_TREE), rest);
}

void outcome_print_losses(const struct outcome *outcome, bool with_repo, bool dry)
{
	const struct drop_plan *plan = outcome_plan(outcome);
	auto_free char *name = describe_name(outcome->assessment->session, with_repo);
	auto_free char *unmerged = describe_paths(&outcome->assessment->unmerged);
	auto_free char *drops = describe_drops(&plan->drops);

	if (outcome->action == ACTION_PURGED || outcome->action == ACTION_WOULD_PURGE)
		return;
	if (*drops)
		output_line("%s from %s: %s", dry ? "Would drop" : "Dropped", name, drops);
	if (*unmerged && outcome->action != ACTION_KEPT)
		output_line("Not merged, and %s with %s: %s", dry ? "to be archived" : "archived",
			    name, unmerged);
	VEC_EACH(folder, &plan->foreign) {
		auto_free char *path = locate(outcome, *folder);
		auto_free char *word = text_shell_word(path);

		output_line("Only another user can delete %s of %s: sudo rm -rf %s", *folder, name,
			    word);
	}
}

/* A forge's trouble is the same for every session of a repository, and long. */
static char *detail_once(const struct outcomes *outcomes, const struct outcome *outcome,
			 bool with_repo)
{
	const char *detail = assessment_detail(outcome->assessment);

	for (const struct outcome *earlier = outcomes->items;
	     earlier < outcome && strlen(detail) > LONGEST_REPEATED; earlier++) {
		if (!str_eq(detail, assessment_detail(earlier->assessment)))
			continue;
		auto_free char *name = describe_name(earlier->assessment->session, with_repo);
		return str_format("as for %s", name);
	}
	return str_dup(detail);
}

void outcomes_print_table(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	static const struct table_column columns[] = {
		{ "NAME", .flexible = true },
		{ .title = "ACTION" },
		{ "SIZE", .right = true, .optional = 1 },
		{ .title = "REASON" },
		{ "DETAIL", .wraps = true },
	};
	AUTO(table) table = TABLE(columns);

	VEC_EACH(outcome, outcomes) {
		const struct assessment *assessment = outcome->assessment;
		bool trimmed = outcome->trimmed;

		table_add_owned(&table, describe_name(assessment->session, with_repo));
		table_add_styled(&table,
				 outcome->action == ACTION_KEPT && !trimmed ? STYLE_PLAIN
									    : STYLE_GREEN,
				 action_words(outcome, dry));
		table_add_owned(&table,
				units_size(trimmed ? outcome->trimmed_bytes : outcome->bytes));
		table_add_styled(&table, describe_verdict_style(assessment->verdict),
				 verdict_name(assessment->verdict));
		table_add_owned(&table, detail_once(outcomes, outcome, with_repo));
	}
	table_print(&table);
	describe_note_bound(are_upper_bounds(outcomes));
	VEC_EACH(outcome, outcomes)
		outcome_print_losses(outcome, with_repo, dry);
}

void outcomes_print_faults(const struct outcomes *outcomes)
{
	VEC_EACH(outcome, outcomes) {
		const struct assessment *result = outcome->assessment;

		if (verdict_is_fault(result->verdict))
			output_warning("kept '%s' of %s (%s): %s", result->session->row.name,
				       result->session->row.repo_path,
				       verdict_name(result->verdict), assessment_detail(result));
	}
}
