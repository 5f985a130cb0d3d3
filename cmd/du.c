#include "base/parallel.h"
#include "base/str.h"
#include "base/units.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/describe.h"
#include "cmd/progress.h"
#include "cmd/table.h"
#include "sessions/access/cache.h"
#include "sessions/cleanup/assess.h"
#include "sessions/measure.h"
#include "sessions/spares.h"
#include "worktree/unmoved.h"

enum {
	BAR_WIDTH = 16
};

struct line {
	struct session *session;
	bool stays;
	bool measured;
	struct usage usage;
	int64_t reclaimable;
};

struct report {
	struct parallel job;
	struct line *items;
	size_t len, cap;
	int64_t pools;
	int64_t packages;
	int64_t spares;
	int64_t total;
	int64_t reclaimable;
	bool upper_bound;
};

static void report_free(struct report *report)
{
	free(report->items);
}

static int largest_first(const void *left, const void *right)
{
	const struct line *a = left;
	const struct line *b = right;

	if (a->usage.total != b->usage.total)
		return a->usage.total < b->usage.total ? 1 : -1;
	return a->session->row.id < b->session->row.id ? -1 : 1;
}

/* Cleanup never takes a session that has no commits. */
static bool surely_stays(const struct session *session)
{
	return session->row.state != STATE_READY || session->space.direct ||
	       unmoved_from_base(&session->space);
}

/* A session that stays and has no caches needs neither git nor a forge. */
static int measure_plain(struct parallel *job, size_t index, size_t worker, struct error *err)
{
	const struct report *report = CONTAINER_OF(job, struct report, job);
	struct line *line = &report->items[index];

	(void)err;
	if (worker == 0)
		progress_show("Measuring", line->session->row.name, index, report->len);
	line->measured = line->stays && session_usage_cacheless(line->session, &line->usage);
	return 0;
}

static void measure_assessed(struct line *line, const struct assessment *result)
{
	if (result && result->tree_bytes && !result->caches.len)
		session_usage_beside(line->session, result->tree_bytes, &line->usage);
	else
		session_usage(line->session, result ? &result->caches : NULL, &line->usage);
	if (result && verdict_removes(result->verdict) && line->usage.own > result->archive_bytes)
		line->reclaimable = line->usage.own - result->archive_bytes;
}

/* The sessions are moved into one list for the assessment, and then back. */
static void measure_rest(struct store *store, const struct config *config, struct report *report)
{
	AUTO(assessments) results = { 0 };
	struct sessions rest = { 0 };
	size_t done = 0;
	size_t next = 0;

	VEC_EACH(line, report)
		if (!line->measured)
			*VEC_PUSH(&rest) = *line->session;
	if (!rest.len)
		return;
	assess(store, &rest,
	       &(struct assess_request){ .rules.landed = config->cleanup.landed,
					 .fetch = FETCH_PRETEND,
					 .progress = progress_show,
					 .config = config,
					 .thorough = true },
	       &results);
	VEC_EACH(line, report) {
		if (line->measured)
			continue;
		const struct session *session = &rest.items[done];
		bool assessed = next < results.len && results.items[next].session == session;

		progress_show("Measuring", session->row.name, done++, rest.len);
		*line->session = *session;
		measure_assessed(line, assessed ? &results.items[next++] : NULL);
	}
	free(rest.items);
}

static int store_sizes(struct store *store, const struct report *report, struct error *err)
{
	int outcome = 0;

	if (db_begin(&store->db, err) < 0)
		return -1;
	VEC_EACH(line, report)
		if (outcome == 0)
			outcome = session_store_size(store, line->session, line->usage.total, err);
	return db_end(&store->db, outcome, err);
}

static void measure(struct store *store, const struct config *config, struct sessions *list,
		    struct report *report)
{
	VEC_EACH(session, list)
		*VEC_PUSH(report) =
			(struct line){ .session = session, .stays = surely_stays(session) };
	report->job.run = measure_plain;
	parallel_each(&report->job, report->len, NULL);
	measure_rest(store, config, report);
	report->pools = sessions_pool_bytes(list);
	report->packages = cache_bytes(store, list);
	progress_clear();
	report->upper_bound = store->shares_blocks;
	report->total = report->pools + report->packages + report->spares;
	VEC_EACH(line, report) {
		report->total += line->usage.total;
		report->reclaimable += line->reclaimable;
	}
	if (report->len)
		qsort(report->items, report->len, sizeof(*report->items), largest_first);
}

static void print_json(const struct report *report)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "total_bytes", report->total);
	json_add_int(object, "pool_bytes", report->pools);
	json_add_int(object, "package_cache_bytes", report->packages);
	json_add_int(object, "spare_bytes", report->spares);
	json_add_int(object, "reclaimable_bytes", report->reclaimable);
	describe_add_bound(object, report->upper_bound);
	cJSON *array = json_add_array(object, "sessions");
	VEC_EACH(line, report) {
		cJSON *entry = json_add_object(array, NULL);

		json_add_int(entry, "id", line->session->row.id);
		json_add_string(entry, "name", line->session->row.name);
		json_add_string(entry, "repo", line->session->row.repo_path);
		json_add_bool(entry, "removed", line->session->row.state == STATE_REMOVED);
		json_add_int(entry, "tree_bytes", line->usage.tree);
		json_add_int(entry, "cache_bytes", line->usage.caches);
		json_add_int(entry, "git_bytes", line->usage.git);
		json_add_int(entry, "home_bytes", line->usage.home);
		json_add_int(entry, "temp_bytes", line->usage.temp);
		json_add_int(entry, "archive_bytes", line->usage.archive);
		json_add_int(entry, "total_bytes", line->usage.total);
		json_add_int(entry, "reclaimable_bytes", line->reclaimable);
	}
	output_json(object);
}

static int cells_for(int64_t bytes, int64_t largest)
{
	return bytes > 0 ? (int)((bytes * BAR_WIDTH + largest - 1) / largest) : 0;
}

/* In ASCII, so that it reads the same in any locale and in a mail from cron. */
static char *bar(const struct line *line, int64_t largest)
{
	int freed = cells_for(line->reclaimable, largest);
	auto_buf text = { 0 };

	for (int i = cells_for(line->usage.total, largest); i > 0; i--)
		buf_add_char(&text, i > freed ? '#' : '-');
	return buf_steal(&text);
}

static void print_table(const struct report *report)
{
	static const struct table_column columns[] = {
		{ "NAME", .flexible = true },
		{ "TREE", .right = true },
		{ "CACHES", .right = true },
		{ "GIT", .right = true },
		{ "HOME", .right = true },
		{ "TEMP", .right = true },
		{ "ARCHIVE", .right = true },
		{ "TOTAL", .right = true },
		{ .title = "" },
	};
	auto_free char *reclaimable = describe_size(report->reclaimable, report->upper_bound);
	auto_free char *pools = units_size(report->pools);
	auto_free char *spares = units_size(report->spares);
	auto_free char *packages = units_size(report->packages);
	auto_free char *total = units_size(report->total);
	AUTO(table) table = TABLE(columns);

	VEC_EACH(line, report) {
		const struct usage *usage = &line->usage;
		const int64_t parts[] = { usage->tree, usage->caches,  usage->git,  usage->home,
					  usage->temp, usage->archive, usage->total };

		table_add_styled(
			&table, line->session->row.state == STATE_REMOVED ? STYLE_DIM : STYLE_PLAIN,
			line->session->row.name);
		for (size_t i = 0; i < ARRAY_LEN(parts); i++)
			table_add_owned(&table, parts[i] ? units_size(parts[i]) : str_dup("-"));
		table_add_owned(&table, bar(line, report->items[0].usage.total));
	}
	table_print(&table);
	output_line("%s in all, with %s that only the shared object pools hold.", total, pools);
	if (report->spares)
		output_line("Spare trees take %s of it, which 'sessions cleanup --trim' frees.",
			    spares);
	if (report->packages)
		output_line("The shared package caches take %s of it.", packages);
	if (report->reclaimable)
		output_line("'sessions cleanup' would free %s, drawn as '-' in the bars.",
			    reclaimable);
	else
		output_line("'sessions cleanup' would free nothing now.");
	describe_note_bound(report->upper_bound);
}

static int du_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(config) config = { 0 };
	AUTO(report) report = { 0 };

	if (config_load(&config, err) < 0 || context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, args_has(args, "all"), &list, err) < 0)
		return -1;
	if (!args->operands.len)
		report.spares = spares_bytes(&context.store,
					     context_repo_filter(&context, args_has(args, "all")));
	measure(&context.store, &config, &list, &report);
	if (store_sizes(&context.store, &report, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&report);
	else if (report.len || report.spares)
		print_table(&report);
	else
		output_note("No sessions yet. 'sessions new' starts one.");
	return STATUS_OK;
}

const struct command cmd_du = {
	.name = "du",
	.summary = "Measure the disk that sessions take, and what cleanup would free",
	.description = "Sizes are allocated bytes, with hard links counted once in each session. "
		       "Where files can share blocks, as on XFS and btrfs, they are upper bounds.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS({ .name = "all", .letter = 'a', .help = "Cover every repository" },
			   OPTION_JSON),
	.run = du_run,
};
