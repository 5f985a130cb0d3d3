#include "cmd/cli/listing.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"
#include "sessions/messages/dialog.h"

#define CLEAR_SCREEN "\033[H\033[J"

enum { LONGEST_FOREIGN_TEXT = 1024 };

/* The choices of --sort, and then the order in which the rows were added. */
enum order { BY_SIZE, BY_NAME, BY_AGE, AS_ADDED };

void listing_add_session(struct listing *listing, const struct session *session, enum status status)
{
	const struct session_row *row = &session->row;

	*VEC_PUSH(listing) = (struct listing_row){
		.name = row->name,
		.status = status_names[status],
		.mode = session_mode_name(row->mode),
		.branch = row->branch,
		.repo = row->repo_path,
		.pr_state = row->pr.state,
		.id = row->id,
		.size_bytes = row->size_bytes,
		.pr_number = row->pr.number,
		.last_active_at = row->last_active_at,
		.pinned = row->pinned,
		.session = session,
	};
}

/* The reverse of units_time. 0 if it is no such time. */
static time_t parse_time(const char *text)
{
	struct tm parts = { 0 };

	return text && strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts) ? timegm(&parts) : 0;
}

/* Every row is padded to the longest cell, so one that is huge would fill the memory. */
static const char *cell_text(const cJSON *object, const char *key)
{
	const char *text = json_get_string(object, key);

	return text && strlen(text) > LONGEST_FOREIGN_TEXT ? "(too long)" : text;
}

void listing_add_json(struct listing *listing, const cJSON *object)
{
	const cJSON *pr = json_get_object(object, "pr");
	struct listing_row *row = VEC_PUSH(listing);

	*row = (struct listing_row){
		.host = json_get_string(object, "host"),
		.name = cell_text(object, "name"),
		.status = cell_text(object, "status"),
		.mode = cell_text(object, "mode"),
		.branch = cell_text(object, "branch"),
		.repo = cell_text(object, "repo"),
		.pr_state = cell_text(pr, "state"),
		.last_active_at = parse_time(json_get_string(object, "last_active_at")),
		.json = object,
	};
	json_get_int(object, "id", &row->id);
	json_get_int(object, "size_bytes", &row->size_bytes);
	json_get_int(pr, "number", &row->pr_number);
	json_get_bool(object, "pinned", &row->pinned);
}

/* One that only a later release knows counts as unknown, and so as in use. */
static enum status status_of(const struct listing_row *row)
{
	for (size_t i = 0; status_names[i]; i++)
		if (str_eq(status_names[i], row->status))
			return (enum status)i;
	return SESSION_ACTIVE;
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare(const void *left, const void *right, void *order)
{
	const struct listing_row *a = *(const struct listing_row *const *)left;
	const struct listing_row *b = *(const struct listing_row *const *)right;
	const int results[] = {
		[BY_SIZE] = compare_numbers(b->size_bytes, a->size_bytes),
		[BY_NAME] = strcmp(a->name, b->name),
		[BY_AGE] = compare_numbers(a->last_active_at, b->last_active_at),
		[AS_ADDED] = (a > b) - (a < b),
	};
	int result = results[*(enum order *)order];

	return result ? result : results[AS_ADDED];
}

static char *render_json(const struct listing_row *const *rows)
{
	auto_json cJSON *array = json_array();

	for (; *rows; rows++)
		if ((*rows)->session)
			describe_json(json_add_object(array, NULL), (*rows)->session,
				      status_of(*rows));
		else
			json_add(array, NULL, cJSON_Duplicate((*rows)->json, true));
	auto_free char *line = json_print(array);
	return str_format("%s\n", line);
}

static void add_count(struct strv *parts, int64_t count, const char *what)
{
	if (count)
		strv_format(parts, "%lld %s", (long long)count, what);
}

static char *describe_work(const struct session *session)
{
	auto_strv conflicts = { 0 };
	auto_strv parts = { 0 };

	if (!session || !session->row.outlook.is_known || session->row.state != STATE_READY)
		return NULL;
	const struct outlook_row *outlook = &session->row.outlook;
	describe_conflicts(&session->row, &conflicts);
	auto_free char *names = strv_join(&conflicts, " and ");
	if (conflicts.len)
		strv_format(&parts, "conflicts with %s", names);
	add_count(&parts, outlook->ahead, "ahead");
	add_count(&parts, outlook->behind, "behind");
	add_count(&parts, outlook->uncommitted, "uncommitted");
	if (outlook->check)
		strv_format(&parts, "check %s", outlook->check);
	return strv_join(&parts, ", ");
}

static const char *status_remark(const struct listing_row *row)
{
	const struct session_row *stored = row->session ? &row->session->row : NULL;

	if (stored && stored->limit_hit && status_of(row) == SESSION_FAILED)
		return ", at a limit";
	if (!stored || status_of(row) != SESSION_ACTIVE ||
	    !describe_is_waiting(stored, SESSION_ACTIVE))
		return stored && stored->parked ? ", parked" : "";
	return stored->wait.missed_message ? ", missed a message" : ", finished";
}

static void add_agent_cells(struct table *table, const struct listing_row *row)
{
	const struct session *session = row->session;

	table_add(table, session ? session->row.agent : cell_text(row->json, "agent"));
	table_add_owned(table, session ? describe_ports(session, status_of(row), false) : NULL);
	table_add_owned(table,
			session ? describe_task(&session->row)
				: dialog_tidy(str_or(json_get_string(row->json, "prompt"), "")));
	table_add_styled(table, STYLE_YELLOW,
			 session ? describe_question(&session->row, status_of(row))
				 : cell_text(row->json, "question"));
}

static void add_cells(struct table *table, const struct listing *listing,
		      const struct listing_row *row)
{
	auto_free char *status = str_format("%s%s%s", row->status, status_remark(row),
					    row->pinned ? ", pinned" : "");
	time_t idle_since = status_protects(status_of(row)) ? 0 : row->last_active_at;

	if (row->session && describe_is_waiting(&row->session->row, status_of(row)))
		idle_since = row->session->row.wait.since;
	if (listing->with_host)
		table_add(table, row->host);
	table_add_owned(table, str_format("%lld", (long long)row->id));
	table_add(table, row->name);
	table_add_styled(table, describe_status_style(status_of(row)), status);
	table_add(table, row->mode);
	table_add(table, row->branch);
	table_add_owned(table, units_size(row->size_bytes));
	table_add_owned(table, idle_since ? units_age(time(NULL) - idle_since) : NULL);
	table_add_owned(table, describe_work(row->session));
	table_add_owned(table, describe_pr(row->pr_number, row->pr_state));
	table_add(table, listing->with_repo ? path_basename(str_or(row->repo, "")) : NULL);
	add_agent_cells(table, row);
}

static char *render_table(const struct listing *listing, const struct listing_row *const *rows)
{
	static const struct table_column columns[] = {
		{ "HOST", .flexible = true },
		{ "ID", .right = true },
		{ "NAME", .flexible = true },
		{ .title = "STATUS" },
		{ "MODE", .optional = 8 },
		{ "BRANCH", .flexible = true, .optional = 9 },
		{ "SIZE", .right = true, .optional = 2 },
		{ "IDLE", .right = true, .optional = 3 },
		{ "WORK", .flexible = true, .optional = 6 },
		{ "PR", .optional = 6 },
		{ "REPOSITORY", .flexible = true, .sparse = true },
		{ "AGENT", .sparse = true, .optional = 5 },
		{ "PORTS", .sparse = true, .optional = 5 },
		{ "TASK", .flexible = true, .sparse = true, .optional = 4 },
		{ "QUESTION", .flexible = true, .sparse = true, .optional = 1 },
	};
	AUTO(table) table = TABLE(columns);

	if (!listing->with_host) {
		table.columns++;
		table.column_count--;
	}
	for (; *rows; rows++)
		add_cells(&table, listing, *rows);
	return table_render(&table, output_width());
}

char *listing_render(const struct listing *listing, const struct args *args)
{
	enum order order = (enum order)args_number(args, "sort", AS_ADDED);
	auto_free const struct listing_row **rows =
		mem_resize(NULL, listing->len + 1, sizeof(const struct listing_row *));

	for (size_t i = 0; i < listing->len; i++)
		rows[i] = &listing->items[i];
	rows[listing->len] = NULL;
	qsort_r(rows, listing->len, sizeof(const struct listing_row *), compare, &order);
	return args_has(args, "json") ? render_json(rows) : render_table(listing, rows);
}

int listing_show_change(const struct args *args, const char *frame, char **shown, struct error *err)
{
	if (str_eq(frame, *shown))
		return 0;
	if (!args_has(args, "json"))
		fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : *shown ? "\n" : "", stdout);
	fputs(frame, stdout);
	str_set(shown, frame);
	return output_finish(err);
}

void listing_free(struct listing *listing)
{
	free(listing->items);
}
