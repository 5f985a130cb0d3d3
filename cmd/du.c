#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "cmd/ui/table.h"
#include "sessions/cleanup/inventory.h"

enum { BAR_WIDTH = 16 };

static void print_json(const struct inventory *inventory, bool upper_bound)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "total_bytes", inventory->total);
	json_add_int(object, "record_bytes", inventory->records);
	json_add_int(object, "checkpoint_bytes", inventory->checkpoints);
	json_add_int(object, "pool_bytes", inventory->pools);
	json_add_int(object, "package_cache_bytes", inventory->packages);
	json_add_int(object, "spare_bytes", inventory->spares);
	json_add_int(object, "abandoned_bytes", inventory->abandoned);
	json_add_int(object, "reclaimable_bytes", inventory->reclaimable);
	describe_add_bound(object, upper_bound);
	cJSON *array = json_add_array(object, "sessions");
	VEC_EACH(item, inventory) {
		cJSON *entry = json_add_object(array, NULL);

		json_add_int(entry, "id", item->session->row.id);
		json_add_string(entry, "name", item->session->row.name);
		json_add_string(entry, "repo", item->session->row.repo_path);
		json_add_bool(entry, "removed", item->session->row.state == STATE_REMOVED);
		json_add_int(entry, "tree_bytes", item->usage.tree);
		json_add_int(entry, "cache_bytes", item->usage.caches);
		json_add_int(entry, "git_bytes", item->usage.git);
		json_add_int(entry, "home_bytes", item->usage.home);
		json_add_int(entry, "temp_bytes", item->usage.temp);
		json_add_int(entry, "archive_bytes", item->usage.archive);
		json_add_int(entry, "total_bytes", item->usage.total);
		json_add_int(entry, "record_bytes", item->records);
		json_add_int(entry, "checkpoint_bytes", item->checkpoints);
		json_add_int(entry, "abandoned_bytes", item->abandoned);
		json_add_int(entry, "reclaimable_bytes", item->reclaimable);
	}
	output_json(object);
}

static int cells_for(int64_t bytes, int64_t largest)
{
	return bytes > 0 ? (int)((bytes * BAR_WIDTH + largest - 1) / largest) : 0;
}

/* In ASCII, so that it reads the same in any locale and in a mail from cron. */
static char *bar(const struct inventory_item *item, int64_t largest)
{
	int freed = cells_for(item->reclaimable, largest);
	auto_buf text = { 0 };

	for (int i = cells_for(item->usage.total, largest); i > 0; i--)
		buf_add_char(&text, i > freed ? '#' : '-');
	return buf_steal(&text);
}

static bool frees_sessions(const struct inventory *inventory)
{
	VEC_EACH(item, inventory)
		if (item->reclaimable)
			return true;
	return false;
}

static void print_table(const struct inventory *inventory, bool with_repo)
{
	const struct table_column columns[] = {
		{ "NAME", .flexible = true },
		{ "TREE", .right = true, .optional = 1 },
		{ "CACHES", .right = true, .optional = 2 },
		{ "GIT", .right = true, .optional = 6 },
		{ "HOME", .right = true, .optional = 5 },
		{ "TEMP", .right = true, .optional = 7 },
		{ "ARCHIVE", .right = true, .optional = 4 },
		{ "TOTAL", .right = true },
		{ frees_sessions(inventory) ? "- IS RECLAIMABLE" : "", .optional = 3 },
	};
	AUTO(table) table = TABLE(columns);

	VEC_EACH(item, inventory) {
		const struct usage *usage = &item->usage;
		const int64_t parts[] = { usage->tree, usage->caches,  usage->git,  usage->home,
					  usage->temp, usage->archive, usage->total };
		bool removed = item->session->row.state == STATE_REMOVED;
		auto_free char *name = describe_name(item->session, with_repo);
		auto_free char *label = str_format("%s%s", name, removed ? " (removed)" : "");

		table_add_styled(&table, removed ? STYLE_DIM : STYLE_PLAIN, label);
		for (size_t i = 0; i < ARRAY_LEN(parts); i++)
			table_add_owned(&table, parts[i] ? units_size(parts[i]) : str_dup("-"));
		table_add_owned(&table, bar(item, inventory->items[0].usage.total));
	}
	table_print(&table);
}

static void print_share(const char *what, int64_t bytes)
{
	auto_free char *size = units_size(bytes);

	if (bytes)
		output_line("  %10s  %s", size, what);
}

static void print_totals(const struct inventory *inventory, bool upper_bound)
{
	auto_free char *total = describe_size(inventory->total, upper_bound);

	output_line("In all: %s, including", total);
	print_share("logs and records", inventory->records);
	print_share("checkpoints", inventory->checkpoints);
	print_share("shared git objects", inventory->pools);
	print_share("shared package caches (cleanup --trim)", inventory->packages);
	print_share("spare trees (cleanup --trim)", inventory->spares);
}

static void print_abandoned(const struct inventory *inventory, bool with_repo)
{
	if (!inventory->abandoned)
		return;
	output_line("Also in the repository, commits that were amended or reset away:");
	VEC_EACH(item, inventory) {
		auto_free char *name = describe_name(item->session, with_repo);

		print_share(name, item->abandoned);
	}
	output_line("To be rid of them, once the session is finished: sessions rm --purge NAME && "
		    "git gc --prune=now");
	output_line("The shared objects keep their own copy until the sessions that use them have "
		    "gone.");
}

static void print_reclaimable(const struct args *args, const struct inventory *inventory,
			      bool upper_bound)
{
	auto_free char *size = describe_size(inventory->reclaimable, upper_bound);
	auto_free char *names = strv_join(&args->operands, " ");
	const char *scope = str_or(names, args_has(args, "all") ? "--all" : "");

	output_line("'sessions cleanup%s%s' would free %s.", *scope ? " " : "", scope,
		    inventory->reclaimable ? size : "nothing");
}

static int du_run(const struct args *args, struct error *err)
{
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(config) config = { 0 };
	AUTO(inventory) inventory = { 0 };

	if (config_load(&config, err) < 0 || context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, all, &list, err) < 0)
		return -1;
	const struct inventory_request request = { .config = &config,
						   .with_shared = !args->operands.len,
						   .repo_id = context_repo_filter(&context, all),
						   .progress = progress_show };
	if (inventory_take(&context.store, &list, &request, &inventory, err) < 0)
		return -1;
	progress_clear();
	bool upper_bound = context.store.shares_blocks;
	if (args_has(args, "json")) {
		print_json(&inventory, upper_bound);
	} else if (inventory.len || inventory.spares) {
		if (inventory.len)
			print_table(&inventory, context_spans_repos(&context, all));
		print_totals(&inventory, upper_bound);
		print_abandoned(&inventory, context_spans_repos(&context, all));
		print_reclaimable(args, &inventory, upper_bound);
		describe_note_bound(upper_bound);
	} else {
		output_note("No sessions yet. 'sessions new' starts one.");
	}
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
