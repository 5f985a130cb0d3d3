/*
 * What the scripts in completions/ call at each Tab. The first line of the answer is the kind of
 * offer, and each further line a candidate. After a tab may follow the lead, or the meaning.
 */
#include <stdio.h>

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/completion/line.h"

/* Bash's COMP_TYPE when a second Tab lists the candidates: the code of '?'. */
#define BASH_LISTING "63"

static void print_fields(const char *first, const char *second)
{
	printf("%s%s%s\n", first, second ? "\t" : "", str_or(second, ""));
}

static int complete_run(const struct args *args, struct error *err)
{
	const char *const *words = strv_argv(&args->program);
	AUTO(offer) offer = { 0 };

	if (args_has(args, "bash")) {
		if (args->program.len != 3)
			return err_usage(err, "--bash takes the line, its last word and COMP_TYPE");
		completion_answer_bash(words[0], words[1], str_eq(words[2], BASH_LISTING));
		return STATUS_OK;
	}
	completion_for_line(&args->program, &offer);
	print_fields(offer_kind_name(&offer), offer.lead);
	VEC_EACH(candidate, &offer)
		print_fields(candidate->word, candidate->meaning);
	return STATUS_OK;
}

const struct command cmd_complete = {
	.name = "__complete",
	.summary = "Say what may stand for the last of these words",
	.program = PROGRAM_REQUIRED,
	.options = OPTIONS(
		{ .name = "bash", .help = "Take a line as it was typed, and quote the answer" }),
	.hidden = true,
	.run = complete_run,
};
