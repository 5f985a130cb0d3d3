#include "cmd/board/rows.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"

enum {
	SCAN_EVERY_MS = 15 * 1000, /* for processes in a tree, which takes a look at all of /proc */
	NARROWEST_TEXT = 12,
};

static const struct {
	const char *word;
	enum style style;
} states[] = {
	[ROW_ASKS] = { "asks", STYLE_YELLOW },
	[ROW_MISSED] = { "missed message", STYLE_YELLOW },
	[ROW_FAILED] = { "failed", STYLE_RED },
	[ROW_FINISHED] = { "finished", STYLE_GREEN },
	[ROW_WORKING] = { "working", STYLE_CYAN },
	[ROW_IN_USE] = { "in use", STYLE_PLAIN },
	[ROW_PARKED] = { "parked", STYLE_DIM },
	[ROW_IDLE] = { "idle", STYLE_DIM },
};

static struct row describe_row(const struct session *session, enum status status)
{
	static const enum row_state by_status[] = {
		[SESSION_ACTIVE] = ROW_IN_USE,    [SESSION_RUNNING] = ROW_WORKING,
		[SESSION_NEEDS_INPUT] = ROW_ASKS, [SESSION_IDLE] = ROW_IDLE,
		[SESSION_DONE] = ROW_FINISHED,    [SESSION_FAILED] = ROW_FAILED,
		[SESSION_REMOVED] = ROW_IDLE,
	};
	const struct session_row *stored = &session->row;
	struct row row = { .session = session,
			   .id = stored->id,
			   .status = status,
			   .state = by_status[status],
			   .since = status_protects(status) ? 0 : stored->last_active_at };

	if (describe_is_waiting(stored, status))
		row.since = stored->wait.since;
	if (row.since && status == SESSION_ACTIVE)
		row.state = stored->wait.missed_message ? ROW_MISSED : ROW_FINISHED;
	if (status == SESSION_IDLE && stored->parked)
		row = (struct row){
			.session = session, .id = stored->id, .status = status, .state = ROW_PARKED
		};
	return row;
}

static int compare(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;

	if (a->is_hidden != b->is_hidden || a->state != b->state)
		return a->is_hidden != b->is_hidden ? a->is_hidden - b->is_hidden
						    : (int)a->state - (int)b->state;
	/* The oldest question first, and otherwise the latest news. */
	if (a->since != b->since && a->state < ROW_WORKING)
		return (a->since < b->since) == (a->state == ROW_ASKS) ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

static bool matches(const struct row *row, const char *filter)
{
	const struct session_row *stored = &row->session->row;
	const char *texts[] = { stored->name, stored->agent, stored->prompt,
				states[row->state].word, path_basename(stored->repo_path) };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		if (texts[i] && strcasestr(texts[i], filter))
			return true;
	return false;
}

static size_t place_of(const struct rows *rows, int64_t id)
{
	size_t place = 0;

	while (place < rows->len && rows->items[place].id != id)
		place++;
	return place;
}

void rows_sort(struct rows *rows)
{
	rows->shown = 0;
	VEC_EACH(row, rows) {
		row->is_hidden = rows->filter.len && !matches(row, rows->filter.data);
		rows->shown += !row->is_hidden;
	}
	if (rows->len)
		qsort(rows->items, rows->len, sizeof(*rows->items), compare);
	if (rows->shown && place_of(rows, rows->selected) >= rows->shown)
		rows->selected = rows->items->id;
}

/* A command that someone runs beside a finished one is no news when it ends. */
static bool is_news(const struct rows *before, const struct row *row)
{
	size_t place = row->state < ROW_WORKING ? place_of(before, row->id) : 0;
	const struct row *old = place < before->len ? &before->items[place] : NULL;

	if (row->state >= ROW_WORKING || !old)
		return row->state < ROW_WORKING;
	if (old->state == row->state)
		return status_protects(row->status) && old->since && old->since != row->since;
	return old->state != ROW_IN_USE || row->state == ROW_ASKS;
}

int rows_refresh(struct rows *rows, struct context *context, bool *rings, struct error *err)
{
	struct store *store = &context->store;
	bool is_first = !rows->scanned_at;
	AUTO(rows) before = { 0 };
	int64_t changes = 0;

	if (db_change_count(&store->db, &changes, err) < 0)
		return -1;
	if (is_first || changes != rows->changes) {
		AUTO(sessions) fresh = { 0 };

		if (scope_refresh(store, &context->scope, err) < 0 ||
		    scope_sessions(store, &context->scope, rows->spans_repos, &fresh, err) < 0)
			return -1;
		before.sessions = rows->sessions;
		rows->sessions = fresh;
		fresh = (struct sessions){ 0 };
	}
	bool scans = is_first || clock_ms() - rows->scanned_at >= SCAN_EVERY_MS;
	if (scans) {
		tree_users_free(&rows->users);
		rows->users = (struct tree_users){ 0 };
		status_scan(store, &rows->users);
		rows->scanned_at = clock_ms();
	}
	before.items = STEAL(rows->items);
	before.len = rows->len;
	rows->len = rows->cap = 0;
	rows->changes = changes;
	rows->bytes = 0;
	VEC_EACH(session, &rows->sessions) {
		enum status status = session_status(store, session, &rows->users, NULL);

		rows->bytes += session->row.size_bytes + session->row.checkpoint_bytes;
		if (status == SESSION_REMOVED || session->row.state == STATE_CREATING)
			continue;
		struct row row = describe_row(session, status);
		*rings = *rings || (!is_first && is_news(&before, &row));
		size_t old =
			status_protects(status) && !scans ? place_of(&before, row.id) : before.len;
		row.used = old < before.len && before.items[old].state == row.state
				   ? before.items[old].used
				   : consumption_of(session, status_protects(status));
		*VEC_PUSH(rows) = row;
	}
	rows_sort(rows);
	return 0;
}

const struct row *rows_selected(const struct rows *rows)
{
	size_t place = place_of(rows, rows->selected);

	return place < rows->shown ? &rows->items[place] : NULL;
}

void rows_move(struct rows *rows, int64_t steps)
{
	int64_t place = (int64_t)place_of(rows, rows->selected) + steps;

	if (rows->shown)
		rows->selected = rows->items[MAX(MIN(place, (int64_t)rows->shown - 1), 0)].id;
}

static char *describe_distance(const struct outlook_row *outlook)
{
	auto_strv parts = { 0 };

	if (outlook->ahead)
		strv_format(&parts, "↑%lld", (long long)outlook->ahead);
	if (outlook->behind)
		strv_format(&parts, "↓%lld", (long long)outlook->behind);
	return strv_join(&parts, " ");
}

static char *join_conflicts(const struct session_row *stored)
{
	auto_strv names = { 0 };

	describe_conflicts(stored, &names);
	return strv_join(&names, ", ");
}

static enum style verdict_style(const char *verdict)
{
	if (str_in(verdict, ARGV("passed", "failed")))
		return str_eq(verdict, "passed") ? STYLE_GREEN : STYLE_RED;
	return STYLE_PLAIN;
}

static void add_cells(struct table *table, const struct rows *rows, const struct row *row,
		      size_t name_width)
{
	const struct session_row *stored = &row->session->row;
	const struct outlook_row *outlook = &stored->outlook;
	auto_free char *whole = describe_name(row->session, rows->spans_repos);
	auto_free char *printable = text_printable(whole);
	auto_free char *name = text_truncate(printable, name_width);
	auto_free char *age = row->since ? units_age(time(NULL) - row->since) : NULL;
	auto_free char *state =
		str_format("%s%s%s", states[row->state].word, age ? " " : "", str_or(age, ""));
	auto_free char *conflicts = join_conflicts(stored);
	auto_free char *pr = describe_pr(stored->pr.number, stored->pr.state);

	table_add_owned(table, str_format("%s%s", name, stored->pinned ? "*" : ""));
	table_add(table, stored->agent);
	table_add_owned(table, describe_task(stored));
	table_add_styled(table, states[row->state].style, state);
	table_add_owned(table, outlook->lines_added || outlook->lines_removed
				       ? str_format("+%lld -%lld", (long long)outlook->lines_added,
						    (long long)outlook->lines_removed)
				       : NULL);
	table_add_owned(table, describe_distance(outlook));
	table_add_styled(table, STYLE_RED, conflicts);
	table_add_styled(table, verdict_style(outlook->check), outlook->check);
	table_add_styled(table, verdict_style(stored->pr.checks), pr);
	table_add_owned(table, describe_ports(row->session, row->status, false));
	table_add_owned(table, row->used.memory_bytes ? units_size(row->used.memory_bytes) : NULL);
	table_add_owned(table,
			row->used.cpu_ms >= 1000 ? units_age(row->used.cpu_ms / 1000) : NULL);
	table_add_owned(table, units_size(stored->size_bytes));
}

void rows_render(const struct rows *rows, size_t width, struct strv *lines)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },
		{ "AGENT", .sparse = true, .optional = 5 },
		{ "TASK", .flexible = true, .sparse = true, .optional = 1 },
		{ .title = "STATE" },
		{ "LINES", .sparse = true, .optional = 2 },
		{ "↑↓", .sparse = true, .optional = 4 },
		{ "CONFLICTS", .flexible = true, .sparse = true, .optional = 3 },
		{ "CHECK", .sparse = true, .optional = 6 },
		{ "PR", .sparse = true, .optional = 7 },
		{ "PORTS", .flexible = true, .sparse = true, .optional = 8 },
		{ "MEMORY", .right = true, .sparse = true, .optional = 10 },
		{ "CPU", .right = true, .sparse = true, .optional = 11 },
		{ "SIZE", .right = true, .optional = 9 },
	};
	AUTO(table) table = TABLE(columns);

	table.roomy = NARROWEST_TEXT;
	for (size_t i = 0; i < rows->shown; i++)
		add_cells(&table, rows, &rows->items[i], MAX(width / 3, NARROWEST_TEXT));
	auto_free char *text = table_render(&table, width);
	strv_split(lines, text, '\n');
}

char *row_details(const struct row *row)
{
	const struct session_row *stored = &row->session->row;
	auto_free char *conflicts = join_conflicts(stored);
	auto_free char *ports = describe_ports(row->session, row->status, false);
	auto_free char *pr = describe_pr(stored->pr.number, stored->pr.state);
	auto_free char *size = units_size(stored->size_bytes);
	auto_free char *task = describe_task(stored);
	auto_free char *used = describe_consumption(row->used);
	auto_free char *uncommitted = str_format("%lld", (long long)stored->outlook.uncommitted);
	const struct {
		const char *label, *text;
	} facts[] = {
		{ "", stored->agent },
		{ "met the limit on ", stored->limit_hit },
		{ "conflicts with ", conflicts },
		{ "uncommitted: ", stored->outlook.uncommitted ? uncommitted : NULL },
		{ "check ", stored->outlook.check },
		{ "", pr },
		{ "its checks ", stored->pr.checks },
		{ "review ", stored->pr.review },
		{ "port ", ports },
		{ "", stored->pinned ? "pinned" : NULL },
		{ "", size },
		{ "", used },
		{ "", task },
	};
	auto_strv parts = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(facts); i++)
		if (str_or(facts[i].text, NULL))
			strv_format(&parts, "%s%s", facts[i].label, facts[i].text);
	return strv_join(&parts, " · ");
}

void rows_free(struct rows *rows)
{
	buf_free(&rows->filter);
	free(rows->items);
	sessions_free(&rows->sessions);
	tree_users_free(&rows->users);
}
