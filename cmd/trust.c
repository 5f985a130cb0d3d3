#include "sessions/config/trust.h"
#include "base/encoding.h"
#include "base/path.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/config/config.h"

#include <string.h>

static int report(const struct args *args, const char *repo, bool trusted, const char *sentence)
{
	auto_free char *path = path_join(repo, REPO_SETTINGS_NAME);
	auto_json cJSON *json = json_object();

	json_add_string(json, "file", path);
	json_add_bool(json, "trusted", trusted);
	if (args_has(args, "json"))
		output_json(json);
	else
		output_line("%s %s.", path, sentence);
	return STATUS_OK;
}

/* With the parser's idea of a line, so that no rule can pass for the end of a comment. */
static int show(const struct repo_settings *file, struct error *err)
{
	auto_buf text = { 0 };

	if (encoding_to_utf8(file->content.data, file->content.len, &text, err) < 0)
		return -1;
	output_note("%s:", file->path);
	for (const char *line = buf_str(&text); *line;) {
		size_t len = strcspn(line, "\r\n");

		output_note("  %.*s", (int)len, line);
		line += len;
		line += str_starts(line, "\r\n") ? 2 : *line != '\0';
	}
	return 0;
}

static int ask(const struct args *args, struct error *err)
{
	if (args_has(args, "yes"))
		return 0;
	if (!output_can_ask())
		return err_usage(err,
				 "there is no terminal to ask on: read the file, then pass --yes");
	if (!output_confirm("Let this file grant access and run setup commands in sessions?"))
		return err_set(err, "the file is not trusted");
	return 0;
}

static int grant(const struct args *args, const struct store *store, const char *repo,
		 struct error *err)
{
	AUTO(repo_settings) file = { 0 };
	AUTO(config) scratch = { 0 };

	if (repo_settings_read(store->root, repo, &file, err) < 0)
		return -1;
	if (!file.exists)
		return err_set(err, "there is no %s to trust", file.path);
	if (file.trusted)
		return report(args, repo, true, "is already trusted");
	if (config_apply_as(&scratch, AUTHOR_TRUSTED_REPO, file.path, file.content.data,
			    file.content.len, err) < 0 ||
	    show(&file, err) < 0)
		return -1;
	if (file.was_trusted)
		output_note("It has changed since you trusted it.");
	/* What is stored is what was shown, whatever the file holds by now. */
	if (ask(args, err) < 0 || trust_grant(store->root, repo, &file.content, err) < 0)
		return -1;
	return report(args, repo, true, "is trusted until it changes");
}

static int trust_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	bool was_trusted = false;

	if (context_open(&context, err) < 0)
		return -1;
	const char *repo = context.scope.repo.path;
	if (!repo)
		return err_set(err, "trust needs a repository: %s", context.scope.why_none);
	if (!args_has(args, "revoke"))
		return grant(args, &context.store, repo, err);
	if (trust_revoke(context.store.root, repo, &was_trusted, err) < 0)
		return -1;
	return report(args, repo, false, was_trusted ? "is no longer trusted" : "was not trusted");
}

const struct command cmd_trust = {
	.name = "trust",
	.summary = "Accept this repository's settings file",
	.description = "Shows the main checkout's " REPO_SETTINGS_NAME " and asks. Until its exact "
		       "content is trusted, it can only tighten the sandbox.",
	.options = OPTIONS({ .name = "revoke", .help = "Take the trust back" }, OPTION_YES,
			   OPTION_JSON),
	.run = trust_run,
};
