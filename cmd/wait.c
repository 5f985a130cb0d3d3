#include "base/clock.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "sessions/store/locks.h"

enum {
	LOOK_MS = 200
};

struct awaited {
	struct session *session;
	enum status status;
	bool was_live;
	bool has_arrived; /* at a wanted status, which it may have left since */
};

struct waiting {
	struct store *store;
	struct strv wanted; /* names of statuses; empty for all but `running` */
	bool any;
	struct awaited *items;
	size_t len, cap;
};

static void waiting_free(struct waiting *waiting)
{
	strv_free(&waiting->wanted);
	free(waiting->items);
}

static int read_status(struct store *store, struct session *session, enum status *status,
		       struct error *err)
{
	AUTO(tree_users) users = { 0 };
	int64_t id = session->row.id;

	if (session_load(store, id, session, err) < 0)
		return -1;
	/* The costly look at all processes adds nothing while there is a supervisor. */
	if (!lock_is_held(store, LOCK_LIVE, id))
		status_scan(store, &users);
	*status = session_status(store, session, &users, NULL);
	return 0;
}

static int look(struct waiting *waiting, struct awaited *one, struct error *err)
{
	if (read_status(waiting->store, one->session, &one->status, err) < 0)
		return -1;
	/* A run that ends between reading its row and its locks looks like one that crashed. */
	if (!status_protects(one->status) &&
	    read_status(waiting->store, one->session, &one->status, err) < 0)
		return -1;
	one->was_live |= status_protects(one->status);
	one->has_arrived = waiting->wanted.len
				   ? strv_has(&waiting->wanted, status_names[one->status])
				   : one->status != SESSION_RUNNING;
	return 0;
}

/* Whether it has come to rest somewhere else, which only a person would change. */
static bool is_lost(const struct waiting *waiting, const struct awaited *one)
{
	if (one->has_arrived || status_protects(one->status) ||
	    strv_has(&waiting->wanted, status_names[SESSION_REMOVED]))
		return false;
	if (one->status == SESSION_REMOVED)
		return true;
	return !strv_has(&waiting->wanted, status_names[SESSION_RUNNING]) &&
	       (one->status != SESSION_IDLE || one->was_live);
}

static int look_at_all(struct waiting *waiting, bool *is_over, struct error *err)
{
	const struct awaited *last_lost = NULL;
	size_t arrived = 0;
	size_t lost = 0;

	VEC_EACH(one, waiting) {
		if (!one->has_arrived && look(waiting, one, err) < 0)
			return -1;
		arrived += one->has_arrived;
		if (is_lost(waiting, one)) {
			last_lost = one;
			lost++;
		}
	}
	*is_over = waiting->any ? arrived > 0 : arrived == waiting->len;
	if (!last_lost || (waiting->any && lost < waiting->len))
		return 0;
	auto_free char *wanted = strv_join(&waiting->wanted, " or ");
	const char *name = last_lost->session->row.name;
	error_set(err, ERROR_FAILURE, "session '%s' is %s, and will not become %s", name,
		  status_names[last_lost->status], wanted);
	return err_hint(err, "See its output with 'sessions logs %s'.", name);
}

static int time_out(const struct waiting *waiting, const char *limit, struct error *err)
{
	auto_strv left = { 0 };

	VEC_EACH(one, waiting)
		if (!one->has_arrived)
			strv_format(&left, "%s is %s", one->session->row.name,
				    status_names[one->status]);
	auto_free char *text = strv_join(&left, ", ");
	return err_set(err, "gave up waiting after %s: %s", limit, text);
}

static void print_arrivals(const struct waiting *waiting, bool as_json)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(one, waiting) {
		if (one->has_arrived && as_json)
			describe_json(json_add_object(array, NULL), one->session, one->status);
		else if (one->has_arrived)
			output_line("%s %s", one->session->row.name, status_names[one->status]);
	}
	if (as_json)
		output_json(array);
}

static int wait_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(waiting) waiting = { .store = &context.store, .any = args_has(args, "any") };
	int64_t start = clock_ms();
	bool is_over = false;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	args_list(args, "status", &waiting.wanted);
	VEC_EACH(session, &list)
		VEC_PUSH(&waiting)->session = session;
	for (;;) {
		if (look_at_all(&waiting, &is_over, err) < 0)
			return -1;
		if (is_over)
			break;
		if ((clock_ms() - start) / 1000 >= args_number(args, "timeout", INT64_MAX))
			return time_out(&waiting, args_text(args, "timeout"), err);
		clock_sleep_ms(LOOK_MS);
	}
	print_arrivals(&waiting, args_has(args, "json"));
	return STATUS_OK;
}

const struct command cmd_wait = {
	.name = "wait",
	.summary = "Wait until sessions stop working, or reach a status",
	.description = "Without --status, any status but 'running' will do. It prints the sessions "
		       "that got there, each with its status. The exit status is 1 if time runs "
		       "out, or if a session ends without reaching the status.",
	.examples = ARGV("sessions wait fix-login fix-search",
			 "sessions wait --any --status needs_input fix-login fix-search",
			 "sessions wait --status done --timeout 30m fix-login"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(
		{ .name = "status",
		  .value = VALUE_CHOICE,
		  .value_name = "STATUS",
		  .choices = status_names,
		  .repeats = true,
		  .help = "Wait for this status" },
		{ .name = "any", .help = "Return with the first session that gets there" },
		{ .name = "timeout", .value = VALUE_AGE, .help = "Give up after this long" },
		OPTION_JSON),
	.run = wait_run,
};
