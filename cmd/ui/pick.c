#include "cmd/ui/pick.h"

#include "base/str.h"
#include "base/units.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "sessions/store/measure.h"

struct choice {
	struct assessment *result;
	int64_t bytes;
	char *locked;
};

struct choices {
	struct choice *items;
	size_t len, cap;
};

static void choices_free(struct choices *choices)
{
	VEC_EACH(choice, choices)
		free(choice->locked);
	free(choices->items);
}

int pick_require_terminal(struct error *err)
{
	if (output_can_ask() && !str_eq(getenv("TERM"), "dumb"))
		return 0;
	error_set(err, ERROR_USAGE, "--pick needs a terminal to show its checklist on");
	return err_hint(err, "Without one, name the sessions: sessions rm NAME...");
}

static int largest_first(const void *left, const void *right)
{
	const struct choice *a = left;
	const struct choice *b = right;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return a->result->session->row.id < b->result->session->row.id ? -1 : 1;
}

static void gather(struct assessments *results, struct choices *choices)
{
	VEC_EACH(result, results) {
		const char *name = result->session->row.name;
		struct usage usage;

		if (result->gone)
			continue;
		progress_show("Measuring", name, choices->len, results->len);
		session_usage(result->session, NULL, &usage);
		struct choice *choice = VEC_PUSH(choices);
		*choice = (struct choice){ .result = result, .bytes = usage.total };
		if (!verdict_is_safe(result->verdict))
			choice->locked =
				str_format("%s stays: %s", name, assessment_detail(result));
	}
	progress_clear();
	if (choices->len)
		qsort(choices->items, choices->len, sizeof(*choices->items), largest_first);
}

static void add_row(struct table *table, const struct choice *choice, bool with_repo)
{
	const struct assessment *result = choice->result;

	table_add_owned(table, describe_name(result->session, with_repo));
	table_add_owned(table, units_size(choice->bytes));
	table_add_owned(table, status_protects(result->facts.status)
				       ? str_dup("-")
				       : units_age(time(NULL) - result->facts.last_active_at));
	table_add_styled(table, describe_verdict_style(result->verdict),
			 verdict_name(result->verdict));
	table_add(table, assessment_detail(result));
}

static void obey(struct assessment *result, bool ticked)
{
	if (ticked == verdict_removes(result->verdict))
		return;
	enum verdict chosen = ticked ? REMOVE_UNMERGED : KEEP_NOT_PICKED;
	assessment_explain(result, chosen, "%s", assessment_detail(result));
	result->verdict = chosen;
}

int pick_sessions(struct assessments *results, bool with_repo, enum checklist_end *end,
		  struct error *err)
{
	static const struct table_column columns[] = {
		{ "NAME", .flexible = true },
		{ "SIZE", .right = true },
		{ "IDLE", .right = true, .optional = 1 },
		{ .title = "VERDICT" },
		{ "DETAIL", .flexible = true, .optional = 2 },
	};
	AUTO(table) table = TABLE(columns);
	AUTO(choices) choices = { 0 };

	*end = CHECKLIST_ACCEPTED;
	gather(results, &choices);
	if (!choices.len)
		return 0;
	auto_free struct checklist_row *rows = mem_resize(NULL, choices.len, sizeof(*rows));
	for (size_t i = 0; i < choices.len; i++) {
		const struct choice *choice = &choices.items[i];

		add_row(&table, choice, with_repo);
		rows[i] =
			(struct checklist_row){ .ticked = verdict_removes(choice->result->verdict),
						.locked = choice->locked,
						.bytes = choice->bytes };
	}
	struct checklist list = { "Tick the sessions to remove. Each can be restored.", &table,
				  rows, choices.len };
	if (checklist_ask(&list, end, err) < 0)
		return -1;
	for (size_t i = 0; i < choices.len && *end == CHECKLIST_ACCEPTED; i++)
		obey(choices.items[i].result, rows[i].ticked);
	return 0;
}
