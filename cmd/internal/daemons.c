/* The commands that store_start_daemon runs in the background, as `COMMAND ID --store ROOT`. */
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "sessions/batch/batch.h"
#include "sessions/batch/starter.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/run/background_start.h"
#include "sessions/store/durable.h"
#include "sessions/supervisor/supervisor.h"

static int refill(const char *root, int64_t id, struct error *err)
{
	AUTO(store) store = { 0 };

	/* Nobody waits for this process, so it may outlast the store, and must not make another. */
	if (!store_exists(root))
		return err_set(err, "the store has gone");
	return store_open(&store, root, err) < 0 ? -1 : spares_refill(&store, id, err);
}

static int daemon_run(const struct args *args, struct error *err)
{
	const char *root = args_text(args, "store");
	int64_t id = 0;

	if (context_parse_id(args_operand(args), &id, err) < 0)
		return -1;
	if (args->command == &cmd_supervise)
		return supervisor_run(root, id, err);
	if (args->command == &cmd_batch_driver)
		return batch_driver_run(root, id, err);
	if (args->command == &cmd_batch_task)
		return batch_starter_run(root, id, err);
	if (args->command == &cmd_set_up)
		return background_start_run(root, id, err);
	return args->command == &cmd_flush ? durable_finish(root, id, err) : refill(root, id, err);
}

#define DAEMON(command, text)                                                                      \
	{                                                                                          \
		.name = (command), .summary = (text), .operand = OPERAND_SESSION,                  \
		.options = OPTIONS({ .name = "store",                                              \
				     .value = VALUE_PATH,                                          \
				     .help = "The store that holds the session" }),                \
		.hidden = true, .run = daemon_run                                                  \
	}

const struct command cmd_supervise =
	DAEMON(SUPERVISOR_COMMAND, "Hold the sandbox of a live session");
const struct command cmd_flush = DAEMON(DURABLE_COMMAND, "Get a new session's tree onto the disk");
const struct command cmd_refill =
	DAEMON(SPARES_COMMAND, "Make a spare tree at the base of a session");
const struct command cmd_set_up =
	DAEMON(BACKGROUND_START_COMMAND, "Run the setup of a new session, and start it");
const struct command cmd_batch_driver = DAEMON(BATCH_DRIVER_COMMAND, "Run a batch to its end");
const struct command cmd_batch_task = DAEMON(BATCH_TASK_COMMAND, "Start one task of a batch");
