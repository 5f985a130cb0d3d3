#include "cmd/ssh/fetch_host.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/context.h"
#include "cmd/cli/fetch_report.h"
#include "cmd/ui/describe.h"
#include "sessions/ssh/fetch_protocol.h"
#include "sessions/ssh/import.h"

/* The ref that most likely holds the work, without "refs/"; NULL if there is none. */
static const char *main_ref(const struct arrival *arrival)
{
	auto_free char *usual = str_format("sessions/%s", arrival->name);
	const char *best = NULL;

	VEC_EACH(ref, &arrival->refs) {
		const char *rest = ref->name + strlen(arrival->prefix);

		if (str_eq(rest, "@detached"))
			return ref->name + strlen("refs/");
		if (*rest != '@' && (!best || str_eq(rest, usual)))
			best = ref->name + strlen("refs/");
	}
	return best;
}

static void report(const struct arrival *arrival, const char *host, cJSON *array)
{
	cJSON *object = fetch_report(array, arrival->name, &arrival->refs);

	if (arrival->lfs_lacking)
		output_warning("%s lacks %zu LFS object%s of '%s': try 'git lfs fetch' here", host,
			       arrival->lfs_lacking, plural(arrival->lfs_lacking), arrival->name);
	if (arrival->moves_submodule)
		output_warning("'%s' moves a submodule: commits made in that are still only on %s",
			       arrival->name, host);
	if (object) {
		json_add_string(object, "host", host);
	} else if (main_ref(arrival)) {
		auto_free char *ref = text_shell_word(main_ref(arrival));

		output_note("Read it with:  git diff HEAD...%s\nTake it with:  git merge %s", ref,
			    ref);
	}
}

static bool has_related(const struct arrivals *arrivals, const char *name)
{
	VEC_EACH(arrival, arrivals)
		if (!arrival->unrelated && str_eq(arrival->name, name))
			return true;
	return false;
}

/* Returns whether all went well. */
static bool report_all(const struct arrivals *arrivals, const char *host, bool only_related,
		       cJSON *array)
{
	size_t concerned = 0;
	bool well = true;

	VEC_EACH(arrival, arrivals) {
		if (arrival->unrelated && (only_related || has_related(arrivals, arrival->name)))
			continue;
		concerned++;
		if (arrival->failure.message)
			output_error(&arrival->failure);
		else
			report(arrival, host, array);
		well = well && !arrival->failure.message;
	}
	if (arrivals->len && !concerned)
		output_note("None of the sessions on %s is of this repository.", host);
	return well;
}

int fetch_host(const struct target_hosts *where, const struct args *args, struct error *err)
{
	auto_json cJSON *array = args_has(args, "json") ? json_array() : NULL;
	const char *host = where->hosts.items[0];
	AUTO(arrivals) arrivals = { 0 };
	AUTO(context) context = { 0 };
	auto_strv words = { 0 };
	int status = STATUS_OK;

	if (where->hosts.len > 1)
		return err_usage(err, "fetch takes one --host at a time");
	if (fetch_check_choice(args, err) < 0 || context_open(&context, err) < 0)
		return -1;
	if (!context.scope.repo.common_dir) {
		error_set(err, ERROR_FAILURE, "%s", context.scope.why_none);
		return err_hint(err, "Run it in the repository that is to get the commits.");
	}
	target_hosts_add_words(where, &words);
	strv_add_all(&words, ARGV(FETCH_PROTOCOL_COMMAND, "--"));
	strv_add_all(&words, strv_argv(&args->operands));
	progress_show("Fetching from", host, 0, 0);
	int outcome = import_sessions(context.scope.repo.common_dir, host, strv_argv(&words),
				      &arrivals, &status, err);
	progress_clear();
	bool well =
		report_all(&arrivals, host, args_has(args, "all") && !where->folders.len, array);
	if (outcome < 0)
		return -1;
	if (status != STATUS_OK)
		return err_set(err, "cannot fetch from %s", host);
	if (array)
		output_json(array);
	else if (!arrivals.len)
		output_note("There are no sessions to fetch on %s.", host);
	return well ? STATUS_OK : STATUS_FAILURE;
}
