#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "sessions/lifecycle/spares.h"

static int refill_run(const struct args *args, struct error *err)
{
	AUTO(store) store = { 0 };
	int64_t id = 0;

	if (context_parse_id(args_operand(args), &id, err) < 0)
		return -1;
	/* Nobody waits for this process, so it may outlast the store, and must not make another. */
	if (!store_exists(args_text(args, "store")))
		return err_set(err, "the store has gone");
	if (store_open(&store, args_text(args, "store"), err) < 0)
		return -1;
	return spares_refill(&store, id, err);
}

const struct command cmd_refill = {
	.name = SPARES_COMMAND,
	.summary = "Make a spare tree at the base of a session",
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "store",
			     .value = VALUE_PATH,
			     .help = "The store that holds the session" }),
	.hidden = true,
	.run = refill_run,
};
