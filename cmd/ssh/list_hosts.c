#include "cmd/ssh/list_hosts.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "cmd/cli/listing.h"
#include "cmd/ui/output.h"
#include "sessions/ssh/remote_list.h"

enum {
	USUAL_TIMEOUT_S = 10,
	REFRESH_TIMEOUT_S = 5 * 60,
	LONGEST_TIMEOUT_S = 365 * 24 * 60 * 60,
};

/* Each host filters for itself, by its own clock. */
static void make_question(const struct target_hosts *where, const struct args *args,
			  struct strv *words)
{
	target_hosts_add_words(where, words);
	strv_add_all(words, ARGV("list", "--json"));
	if (!where->folders.len)
		strv_add(words, "--all");
	VEC_EACH(arg, &args->given)
		if (!str_in(arg->option->name, ARGV("host", "timeout", "sort", "json")))
			strv_format(words, "--%s%s%s", arg->option->name, arg->text ? "=" : "",
				    str_or(arg->text, ""));
}

/* `count` gets the number of rows. */
static char *render(const struct remote_list *remotes, const struct args *args, size_t *count)
{
	AUTO(listing) listing = { .with_host = true, .with_repo = true };
	const cJSON *session = NULL;

	VEC_EACH(host, &remotes->hosts)
		cJSON_ArrayForEach(session, host->sessions)
			listing_add_json(&listing, session);
	*count = listing.len;
	return listing_render(&listing, args);
}

static void list_faults(const struct remote_list *remotes, struct strv *faults)
{
	VEC_EACH(host, &remotes->hosts)
		if (host->fault)
			strv_format(faults, "cannot list %s: %s", host->name, host->fault);
}

/* A terminal is cleared for each frame, so there the warnings are part of it. */
static int show_change(const struct remote_list *remotes, const struct args *args, char **shown,
		       struct strv *warned, struct error *err)
{
	auto_free char *frame = render(remotes, args, &(size_t){ 0 });
	bool on_screen = isatty(STDOUT_FILENO) && !args_has(args, "json");
	auto_strv faults = { 0 };

	list_faults(remotes, &faults);
	VEC_EACH(fault, &faults)
		if (on_screen)
			str_take(&frame, str_format("%s%s\n", frame, *fault));
		else if (!strv_has(warned, *fault))
			output_warning("%s", *fault);
	strv_free(warned);
	strv_add_all(warned, strv_argv(&faults));
	return listing_show_change(args, frame, shown, err);
}

static int watch(struct remote_list *remotes, const struct args *args, struct error *err)
{
	auto_free char *shown = NULL;
	auto_strv warned = { 0 };

	do {
		if (show_change(remotes, args, &shown, &warned, err) < 0)
			return err->errnum == EPIPE ? STATUS_FAILURE : -1;
	} while (remote_list_follow(remotes, STDOUT_FILENO));
	return STATUS_OK;
}

static int print_once(const struct remote_list *remotes, const struct args *args)
{
	auto_strv faults = { 0 };
	size_t count = 0;
	auto_free char *text = render(remotes, args, &count);

	list_faults(remotes, &faults);
	if (count || args_has(args, "json"))
		fputs(text, stdout);
	else if (!faults.len)
		output_note("No sessions to show.");
	VEC_EACH(host, &remotes->hosts)
		if (host->remarks)
			output_note("%s: %s", host->name, host->remarks);
	VEC_EACH(fault, &faults)
		output_warning("%s", *fault);
	return faults.len ? STATUS_FAILURE : STATUS_OK;
}

int list_hosts(const struct target_hosts *where, const struct args *args, struct error *err)
{
	int64_t usual = args_has(args, "refresh") ? REFRESH_TIMEOUT_S : USUAL_TIMEOUT_S;
	int64_t timeout = args_number(args, "timeout", usual);
	auto_strv words = { 0 };

	make_question(where, args, &words);
	AUTO(remote_list)
	remotes = { .words = strv_argv(&words),
		    .timeout_s = timeout < LONGEST_TIMEOUT_S ? timeout : LONGEST_TIMEOUT_S,
		    .lasting = args_has(args, "watch") };
	auto_free char *names = strv_join(&where->hosts, ", ");
	progress_show("Asking", names, 0, 0);
	remote_list_ask(&remotes, &where->hosts);
	progress_clear();
	return remotes.lasting ? watch(&remotes, args, err) : print_once(&remotes, args);
}
