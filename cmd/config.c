#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"
#include "sessions/config/draft.h"
#include "sessions/config/edit.h"
#include "sessions/config/import.h"
#include "sessions/config/settings.h"
#include "sessions/config/trust.h"
#include "sessions/config/values.h"
#include "sessions/policy/import_trial.h"
#include "sessions/presets/preset.h"

/* A word as it is, and a list with an entry on each line, which is what a script wants. */
static void print_plain(const cJSON *value)
{
	auto_free char *printed = json_print(value);

	if (cJSON_IsArray(value))
		for (const cJSON *item = value->child; item; item = item->next)
			output_line("%s", item->valuestring);
	else if (!cJSON_IsNull(value))
		output_line("%s", cJSON_IsString(value) ? value->valuestring : printed);
}

static void print_table(const struct config *config, const cJSON *values)
{
	static const struct table_column columns[] = { { .title = "KEY" },
						       { .title = "VALUE", .flexible = true },
						       { .title = "FROM", .wraps = true } };
	/* On a terminal each origin may take a line, so only those of note are given. */
	const char *unset = output_width() ? NULL : "default";
	AUTO(table) table = TABLE(columns);

	for (const cJSON *value = values->child; value; value = value->next) {
		auto_strv places = { 0 };

		config_value_places(config, value->string, &places);
		table_add(&table, value->string);
		table_add_owned(&table, json_print(value));
		table_add_owned(&table, places.len ? strv_join(&places, ", ") : str_dup(unset));
	}
	table_print(&table);
}

static int get(const struct args *args, struct context *context, const char *const *words,
	       struct error *err)
{
	auto_json cJSON *values = json_object();
	AUTO(config) config = { 0 };
	auto_strv keys = { 0 };

	if (args_has(args, "repo"))
		return err_usage(err, "get shows every layer together, so it takes no --repo");
	if (words[0] && words[1])
		return err_usage(err, "unexpected argument '%s'", words[1]);
	if (config_select(*words, &keys, err) < 0 ||
	    settings_load(&context->store, context->scope.repo.path, NULL, &config, err) < 0)
		return -1;
	VEC_EACH(key, &keys)
		json_add(values, *key, config_value(&config, *key));

	const cJSON *only = *words ? json_get(values, *words) : NULL;
	if (args_has(args, "json"))
		output_json(only ? only : values);
	else if (only)
		print_plain(only);
	else
		print_table(&config, values);
	return STATUS_OK;
}

static int open_draft(const struct args *args, const struct context *context, struct draft *draft,
		      struct error *err)
{
	const char *repo = context->scope.repo.path;
	bool shared = args_has(args, "repo");

	if (shared && !repo)
		return err_set(err, "--repo needs a repository: %s", context->scope.why_none);
	auto_free char *path = shared ? path_join(repo, REPO_SETTINGS_NAME) : config_user_path();
	if (!path)
		return err_set(err, "there is no place for settings: set HOME or XDG_CONFIG_HOME");
	return draft_open(draft, path, shared ? AUTHOR_TRUSTED_REPO : AUTHOR_USER, err);
}

/* Of what is overruled, or names no agent. Also brings up the note that a repository's file lacks
 * trust. */
static void warn_if_useless(const struct context *context, const cJSON *settings,
			    const struct draft *draft)
{
	AUTO(config) config = { 0 };
	AUTO(agent_preset) preset = { 0 };
	auto_error fault = { 0 };

	if (settings_load(&context->store, context->scope.repo.path, NULL, &config, &fault) < 0) {
		output_warning("%s", fault.message);
		return;
	}
	if (json_get_string(settings, "agent") &&
	    agent_preset_find(config.agents, json_get_string(settings, "agent"), &preset, &fault) <
		    0)
		output_warning("%s", fault.message);
	for (const cJSON *value = settings->child; value; value = value->next) {
		const struct config_source *source = config_source(&config, value->string);
		auto_free char *file = source ? realpath(source->file, NULL) : NULL;
		auto_free char *ours = realpath(draft->path, NULL);
		bool later = source && (draft->author == AUTHOR_USER ||
					str_eq(source->file, CONFIG_FLOOR_PATH));

		if (later && !cJSON_IsArray(value) && !str_eq(file, ours))
			output_warning("%s: line %u sets %s too, and wins", source->file,
				       source->line, value->string);
	}
}

static void print_changes(const cJSON *settings, const struct draft *draft)
{
	output_line("In %s:", draft->path);
	for (const cJSON *value = settings->child; value; value = value->next) {
		auto_free char *printed = json_print(value);

		output_line("  %s: %s", value->string, printed);
	}
}

static cJSON *report_changes(const cJSON *settings, const struct draft *draft)
{
	cJSON *report = json_object();

	json_add_string(report, "file", draft->path);
	json_add(report, "settings", cJSON_Duplicate(settings, true));
	return report;
}

/* What the user types needs no second look, but what was in the file before does. */
static int keeps_trust(const struct context *context, const struct draft *draft, bool *keeps,
		       struct error *err)
{
	AUTO(repo_settings) file = { 0 };

	if (draft->author == AUTHOR_USER)
		return 0;
	if (repo_settings_read(context->store.root, context->scope.repo.path, &file, err) < 0)
		return -1;
	*keeps = !draft->text.len || (file.trusted && str_eq(file.content.data, draft->text.data));
	return 0;
}

static int set(const struct args *args, struct context *context, const char *const *words,
	       struct error *err)
{
	auto_json cJSON *settings = json_object();
	auto_json cJSON *value = NULL;
	AUTO(draft) draft = { .lock = -1 };
	bool trusted = false;

	if (!*words)
		return err_usage(err, "set takes a KEY and its VALUE");
	if (config_value_from_words(*words, words + 1, &value, err) < 0 ||
	    open_draft(args, context, &draft, err) < 0 ||
	    keeps_trust(context, &draft, &trusted, err) < 0)
		return -1;
	if (draft.text.len && memchr(draft.text.data, '\0', draft.text.len))
		output_note("'%s' is UTF-16, and will be saved as UTF-8.", draft.path);
	if (config_edit_set(&draft.text, *words, value, err) < 0)
		return err_wrap(err, "%s", draft.path);
	if (draft_save(&draft, err) < 0 ||
	    (trusted &&
	     trust_grant(context->store.root, context->scope.repo.path, &draft.text, err) < 0))
		return -1;
	json_add(settings, *words, STEAL(value));
	auto_json cJSON *report = report_changes(settings, &draft);
	if (args_has(args, "json"))
		output_json(report);
	else
		print_changes(settings, &draft);
	warn_if_useless(context, settings, &draft);
	return STATUS_OK;
}

static void report_remarks(const struct import_remarks *remarks, const char *heading, cJSON *list)
{
	if (heading && remarks->len)
		output_line("%s", heading);
	VEC_EACH(each, remarks) {
		cJSON *entry = json_add_object(list, NULL);

		json_add_string(entry, "key", each->key);
		json_add_int(entry, "line", each->line);
		json_add_string(entry, "reason", each->reason);
		if (heading)
			output_line("  line %u: %s: %s", each->line, each->key, each->reason);
	}
}

static void report_import(const struct args *args, const struct import *import,
			  const struct draft *draft)
{
	auto_json cJSON *report = report_changes(import->settings, draft);
	bool json = args_has(args, "json");

	if (!json && import->settings->child)
		print_changes(import->settings, draft);
	else if (!json)
		output_line("There are no sandbox settings to carry over.");
	report_remarks(&import->differences, json ? NULL : "Carried over, with a difference:",
		       json_add_array(report, "differences"));
	report_remarks(&import->skipped,
		       json ? NULL : "Not carried over:", json_add_array(report, "skipped"));
	if (json)
		output_json(report);
}

static void warn_if_wide(const struct import *import)
{
	bool enabled = true;

	json_get_bool(import->settings, "sandbox.enabled", &enabled);
	if (!enabled)
		output_warning("these settings turn the sandbox off. To undo that: "
			       "sessions config set sandbox.enabled true");
	if (import->open_network)
		output_warning("these settings leave the network open in VS Code, so they allow "
			       "the domain '*' here");
}

static int write_import(const struct import *import, struct draft *draft, struct error *err)
{
	for (const cJSON *value = import->settings->child; value; value = value->next)
		if ((cJSON_IsArray(value) ? config_edit_extend : config_edit_set)(
			    &draft->text, value->string, value, err) < 0)
			return err_wrap(err, "%s", draft->path);
	return import->settings->child ? draft_save(draft, err) : 0;
}

static int import_file(const struct args *args, struct context *context, const char *const *words,
		       struct error *err)
{
	AUTO(draft) draft = { .lock = -1 };
	struct import_trial trial;
	AUTO(import) import = { .judge = &trial.judge };
	auto_buf text = { 0 };

	if (!words[0] || words[1])
		return err_usage(
			err, "import takes one FILE, such as ~/.config/Code/User/settings.json");
	if (fs_read(AT_FDCWD, *words, IMPORT_MAX_BYTES, &text, err) < 0)
		return -1;
	import_trial_open(&trial, &context->store, &context->scope);
	if (import_translate(text.data, text.len, &import, err) < 0)
		return err_wrap(err, "%s", *words);
	if (open_draft(args, context, &draft, err) < 0 || write_import(&import, &draft, err) < 0)
		return -1;
	report_import(args, &import, &draft);
	warn_if_wide(&import);
	if (trial.allows_every_domain && !import.open_network)
		output_warning("every domain stays allowed, by the '*' that "
			       "sandbox.network.allowedDomains already had");
	warn_if_useless(context, import.settings, &draft);
	return STATUS_OK;
}

static int config_run(const struct args *args, struct error *err)
{
	const char *const *words = strv_argv(&args->operands);
	AUTO(context) context = { 0 };

	if (context_open(&context, err) < 0)
		return -1;
	if (str_eq(*words, "get"))
		return get(args, &context, words + 1, err);
	return (str_eq(*words, "set") ? set : import_file)(args, &context, words + 1, err);
}

const struct command cmd_config = {
	.name = "config",
	.summary = "Read or change settings, or import them from VS Code",
	.description = "`set` and `import` change your own settings file, and keep its comments. A "
		       "list takes several values, or JSON, and `set` replaces it. `import` lists "
		       "what it cannot carry over, and what acts differently here.",
	.examples = ARGV(
		"sessions config get sandbox.network",
		"sessions config set sandbox.network.allowedDomains example.com '*.example.com'",
		"sessions config set --repo setup 'npm ci'",
		"sessions config import ~/.config/Code/User/settings.json"),
	.actions = ACTIONS({ "get", "[KEY]", OPERAND_SETTING,
			     "Show what holds here, with every layer applied" },
			   { "set", "KEY VALUE...", OPERAND_ASSIGNMENT, "Change one setting" },
			   { "import", "FILE", OPERAND_PATH,
			     "Add the sandbox settings of a VS Code settings.json" }),
	.operand = OPERAND_ACTION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options =
		OPTIONS({ .name = "repo", .help = "Write to the repository's " REPO_SETTINGS_NAME },
			OPTION_JSON),
	.run = config_run,
};
