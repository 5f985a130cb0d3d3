#include "cmd/board/actions.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/board/display.h"
#include "cmd/board/preview.h"
#include "cmd/board/question.h"
#include "cmd/board/survey.h"
#include "cmd/ui/output.h"
#include "cmd/ui/request_view.h"
#include "sessions/config/settings.h"
#include "sessions/presets/preset.h"
#include "sessions/store/locks.h"

/* The selected session. */
struct target {
	const struct row *row;
	const struct session_row *stored;
	char id[sizeof("-9223372036854775808")];
};

/* The session's name goes where `prompt` has "NAME", and after `title`. */
static struct question *ask(struct board *board, const struct target *target,
			    enum question_kind kind, const char *prompt, const char *title,
			    const char *const *words)
{
	const char *name = target->stored->name;
	const char *place = strstr(prompt, "NAME");

	return question_open(
		board, kind,
		str_format("%.*s%s%s", (int)(place - prompt), prompt, name, place + strlen("NAME")),
		str_format("%s %s", title, name), target->row->id, words);
}

static void run_now(struct board *board, const struct target *target, const char *command)
{
	question_open(board, QUESTION_NONE, NULL,
		      str_format("%c%s %s", toupper(*command), command + 1, target->stored->name),
		      target->row->id, ARGV(command, target->id));
	question_run(board);
}

/* What the command says about a failure has to be read before the board covers it. */
static void run_on_terminal(struct board *board, const char *command, const char *id)
{
	const struct proc_spec spec = { .argv = ARGV("/proc/self/exe", command, id),
					.env = proc_environ() };
	auto_error failure = { 0 };
	struct proc_child child;
	sigset_t keys;
	int status = 0;

	display_leave();
	if (proc_start(&spec, (const int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, &child,
		       &failure) == 0)
		proc_finish(&child, false, &status, &failure);
	if (status || str_eq(command, "open")) {
		output_note("Press Enter to go back to the board.");
		TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){ 0 }, 1));
	}
	/* Those were meant for the command. */
	sigemptyset(&keys);
	sigaddset(&keys, SIGINT);
	sigaddset(&keys, SIGQUIT);
	while (sigtimedwait(&keys, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	display_return();
	str_set(&board->notice, failure.message);
}

static void attach(struct board *board, const struct target *target)
{
	bool is_live = target->row->status == SESSION_RUNNING ||
		       lock_is_held(&board->context.store, LOCK_RUN, target->row->id);

	run_on_terminal(board, is_live || target->stored->parked ? "attach" : "run", target->id);
}

static void open_editor(struct board *board, const struct target *target)
{
	run_on_terminal(board, "open", target->id);
}

static void remember_agent(struct board *board, struct question *question)
{
	str_set(&board->last_agent, buf_str(&question->text));
	question_run(board);
}

static bool is_an_agent(struct board *board, struct question *question)
{
	AUTO(agent_preset) preset = { 0 };
	AUTO(config) config = { 0 };

	/* Settings that cannot be read are for `new` to explain. */
	if (settings_load(&board->context.store, question->words.items[1], NULL, &config, NULL) <
		    0 ||
	    agent_preset_find(config.agents, buf_str(&question->text), &preset, NULL) == 0)
		return true;
	str_set(&question->prompt, "Name an agent, such as claude or codex:");
	return false;
}

static void ask_for_agent(struct board *board, struct question *question)
{
	AUTO(config) config = { 0 };

	settings_load(&board->context.store, question->words.items[1], NULL, &config, NULL);
	str_set(&question->prompt, "Agent:");
	buf_truncate(&question->text, 0);
	buf_add_str(&question->text, str_or(board->last_agent, str_or(config.agent, "")));
	question->option = "--agent=";
	question->is_valid = is_an_agent;
	question->then = remember_agent;
}

static void start_task(struct board *board, const struct target *target)
{
	const char *repo = board->rows.spans_repos && target ? target->stored->repo_path
							     : board->context.scope.repo.path;

	if (!repo) {
		str_set(&board->notice, "To start a task, open the board in a repository.");
		return;
	}
	struct question *question = question_open(
		board, QUESTION_TEXT, str_format("New task in %s:", path_basename(repo)),
		str_dup("Starting"), 0,
		ARGV("-C", board->rows.spans_repos ? repo : ".", "new", "--detach", "--no-wait"));
	question->option = "--prompt=";
	question->then = ask_for_agent;
	question->is_quiet = true;
}

static void send_message(struct board *board, const struct target *target)
{
	struct question *question = ask(board, target, QUESTION_TEXT, "Send to NAME:", "Sending to",
					ARGV("send", target->id, "--"));

	/* One that has ended takes the message when it is run again. */
	if (target->stored->agent && !target->stored->parked &&
	    !status_protects(target->row->status))
		strv_add_all(&question->next, ARGV("run", "--detach", target->id));
}

static void judge_request(struct board *board, const struct target *target, bool approves)
{
	AUTO(open_requests) requests = { 0 };
	auto_error failure = { 0 };

	if (approvals_list(&board->context.store, target->row->session, &requests, &failure) < 0 ||
	    !requests.len) {
		str_set(&board->notice, str_or(failure.message, "It has no request waiting."));
		return;
	}
	auto_free char *text = request_view_text(target->row->session, requests.items);
	struct question *question =
		ask(board, target, QUESTION_CONFIRM,
		    approves ? "Approve this for NAME?" : "Reject this for NAME?", "Answering",
		    approves ? ARGV("approve", "--yes", requests.items->id)
			     : ARGV("reject", requests.items->id));
	/* Broken at the edge and not between words, so that nothing is cut off or looks other than
	 * it is. */
	for (char *rest = text, *line; (line = str_next(&rest, '\n'));)
		text_break(line, output_width(), &question->pane.lines);
}

static void approve(struct board *board, const struct target *target)
{
	judge_request(board, target, true);
}

static void reject(struct board *board, const struct target *target)
{
	judge_request(board, target, false);
}

static void answer(struct board *board, const struct target *target)
{
	preview_switch(board, PREVIEW_SCREEN);
	if (lock_is_held(&board->context.store, LOCK_ASKING, target->row->id))
		approve(board, target);
	else
		ask(board, target, QUESTION_TEXT, "Answer NAME:", "Answering",
		    ARGV("send", "--answer", target->id, "--"));
}

static void undo(struct board *board, const struct target *target)
{
	ask(board, target, QUESTION_CONFIRM, "Take NAME back one checkpoint?", "Undoing",
	    ARGV("undo", target->id));
}

static void update(struct board *board, const struct target *target)
{
	run_now(board, target, "update");
}

static void check(struct board *board, const struct target *target)
{
	run_now(board, target, "check");
}

static void pin(struct board *board, const struct target *target)
{
	run_now(board, target, target->stored->pinned ? "unpin" : "pin");
}

/* With the changed files in view, and those that the host may run. */
static void confirm_with_changes(struct board *board, struct question *question)
{
	auto_free char *id = str_format("%lld", (long long)question->subject);
	struct errand *errand =
		errands_start(&board->errands, ERRAND_QUESTION, ARGV("diff", "--stat", id), NULL);

	question->kind = QUESTION_CONFIRM;
	question->is_loading = errand;
	str_take(&question->prompt, str_format("%s?", question->title));
	if (errand)
		errand->subject = question->subject;
}

static bool has_text(UNUSED struct board *board, struct question *question)
{
	return question->text.len;
}

static void hand_in(struct board *board, const struct target *target, char *title,
		    const char *command)
{
	struct question *question =
		question_open(board, QUESTION_TEXT, str_dup("Message for what is uncommitted:"),
			      title, target->row->id, ARGV(command, target->id));

	question->option = "--commit=";
	question->is_valid = has_text;
	question->then = confirm_with_changes;
	if (!target->stored->outlook.uncommitted)
		confirm_with_changes(board, question);
}

static void land(struct board *board, const struct target *target)
{
	hand_in(board, target,
		str_format("Land %s in %s", target->stored->name, target->stored->base), "land");
}

static void propose(struct board *board, const struct target *target)
{
	hand_in(board, target, str_format("Push %s for a pull request", target->stored->name),
		"pr");
}

static void stop(struct board *board, const struct target *target)
{
	ask(board, target, QUESTION_CONFIRM, "Stop all that runs in NAME?", "Stopping",
	    ARGV("stop", target->id));
}

static void remove_session(struct board *board, const struct target *target)
{
	const char *const *removal = ARGV("rm", "--force", target->id);

	if (target->stored->pinned)
		str_set(&board->notice, "It is pinned. P unpins it.");
	else if (status_protects(target->row->status))
		strv_add_all(&ask(board, target, QUESTION_CONFIRM,
				  "Stop and remove NAME, and archive its work?", "Removing",
				  ARGV("stop", target->id))
				      ->next,
			     removal);
	else
		ask(board, target, QUESTION_CONFIRM, "Remove NAME, and archive its work?",
		    "Removing", removal);
}

static void clean_up(struct board *board, UNUSED const struct target *target)
{
	question_open(board, QUESTION_CONFIRM, str_dup("Finding what has merged..."),
		      str_dup("Cleaning up"), 0, ARGV("cleanup", "--landed", "--yes"))
		->is_loading = true;
	survey_start(board);
}

static void refresh(struct board *board, UNUSED const struct target *target)
{
	question_open(board, QUESTION_NONE, NULL, str_dup("Refreshing"), 0,
		      ARGV("list", "--refresh", board->rows.spans_repos ? "--all" : NULL))
		->is_quiet = true;
	question_run(board);
}

static void filter(struct board *board, UNUSED const struct target *target)
{
	buf_add_str(&question_open(board, QUESTION_FILTER, str_dup("Filter:"), NULL, 0, NULL)->text,
		    buf_str(&board->rows.filter));
}

static void next_preview(struct board *board, UNUSED const struct target *target)
{
	preview_switch(board, (board->preview.kind + 1) % PREVIEW_KINDS);
}

static void leave(struct board *board, UNUSED const struct target *target)
{
	board->has_left = board->is_leaving;
	board->is_leaving = true;
	str_set(&board->notice,
		"Leaving once the running command has ended. Press q again to end it now.");
}

static void show_help(struct board *board, const struct target *target);

static const struct action {
	int key;
	bool needs_target;
	const char *label, *help;
	void (*run)(struct board *board,
		    const struct target *target); /* NULL for a line of the help alone */
} actions[] = {
	{ 0, false, "↑ ↓ j k", "Select a session; also Home and End", NULL },
	{ '\t', false, "Tab", "Preview its screen, diff or checkpoints, or the last output",
	  next_preview },
	{ 0, false, "Space b", "Scroll the preview; also PgDn and PgUp", NULL },
	{ '\r', true, "Enter", "Attach, or resume it; Ctrl-\\ comes back", attach },
	{ 'n', false, "n", "Start a new task", start_task },
	{ 's', true, "s", "Send it a message", send_message },
	{ 'a', true, "a", "Answer the question on its screen", answer },
	{ 'A', true, "A", "Approve its request", approve },
	{ 'R', true, "R", "Reject its request", reject },
	{ 'u', true, "u", "Undo its last turn", undo },
	{ 'U', true, "U", "Update it from its base", update },
	{ 'c', true, "c", "Check it", check },
	{ 'L', true, "L", "Land it", land },
	{ 'p', true, "p", "Open its pull request", propose },
	{ 'o', true, "o", "Open it in your editor", open_editor },
	{ 'P', true, "P", "Pin or unpin it; a * marks the pinned", pin },
	{ 'S', true, "S", "Stop it", stop },
	{ 'X', true, "X", "Remove it", remove_session },
	{ 'C', false, "C", "Clean up what has merged", clean_up },
	{ 'r', false, "r", "Measure again, and ask the forge", refresh },
	{ '/', false, "/", "Filter by name, agent, task or state; Esc drops it", filter },
	{ 'q', false, "q", "Leave; the agents go on", leave },
	{ CONTROL('C'), false, NULL, NULL, leave },
	{ '?', false, NULL, NULL, show_help },
};

static void show_help(struct board *board, UNUSED const struct target *target)
{
	struct question *question =
		question_open(board, QUESTION_HELP, str_dup("Esc closes this."), NULL, 0, NULL);

	for (const struct action *action = actions; action->label; action++)
		strv_format(&question->pane.lines, " %s%s%s%*s%s", output_style(STYLE_BOLD),
			    action->label, output_style(STYLE_PLAIN),
			    (int)(sizeof("Space b") + 1 - text_width(action->label)), "",
			    action->help);
}

static bool select_row(struct board *board, int key)
{
	const struct {
		int key, letter;
		int64_t steps;
	} moves[] = { { DISPLAY_UP, 'k', -1 },
		      { DISPLAY_DOWN, 'j', 1 },
		      { DISPLAY_HOME, 'g', -INT32_MAX },
		      { DISPLAY_END, 'G', INT32_MAX } };

	for (size_t i = 0; i < ARRAY_LEN(moves); i++) {
		if (key != moves[i].key && key != moves[i].letter)
			continue;
		rows_move(&board->rows, moves[i].steps);
		if (board->preview.kind == PREVIEW_OUTPUT)
			preview_switch(board, PREVIEW_SCREEN);
		return true;
	}
	return false;
}

static void obey(struct board *board, int key)
{
	const struct row *row = rows_selected(&board->rows);
	struct target target = { row, row ? &row->session->row : NULL, "" };

	snprintf(target.id, sizeof(target.id), "%lld", row ? (long long)row->id : 0);
	str_set(&board->notice, NULL);
	if (select_row(board, key) || pane_scroll(&board->preview.pane, key))
		return;
	if (key == DISPLAY_ESCAPE) {
		board->is_leaving = false;
		buf_truncate(&board->rows.filter, 0);
		rows_sort(&board->rows);
	}
	for (const struct action *action = actions; action < actions + ARRAY_LEN(actions); action++)
		if (action->key == key && action->run && (row || !action->needs_target))
			action->run(board, row ? &target : NULL);
	/* The last action's output would pass for part of this one. */
	if (board->preview.kind == PREVIEW_OUTPUT && (board->question.kind || key == 'r'))
		preview_switch(board, PREVIEW_SCREEN);
}

void actions_on_key(struct board *board, int key)
{
	if (key == DISPLAY_PASTE_START || key == DISPLAY_PASTE_END)
		board->is_pasting = key == DISPLAY_PASTE_START;
	else if (key == CONTROL('Z') && !board->is_pasting)
		display_suspend();
	else if (board->question.kind)
		question_on_key(board, key);
	else if (!board->is_pasting) /* whose letters are no commands */
		obey(board, key);
}

static bool has_said(const struct errand *ended, const char *text)
{
	VEC_EACH(line, &ended->lines)
		if (strstr(*line, text))
			return true;
	return false;
}

/* A conflict or a failed check. What was uncommitted has been committed by now. */
static void offer_to_agent(struct board *board, const struct errand *ended)
{
	question_open(board, QUESTION_CONFIRM, str_dup("Hand that to its agent?"),
		      str_dup("Asking its agent"), ended->subject,
		      ARGV(ended->words.items[0], ended->words.items[1], "--ask-agent"));
}

void actions_take(struct board *board, struct errand *ended)
{
	struct question *question = &board->question;

	if (ended->purpose == ERRAND_QUESTION) {
		if (question->is_loading && question->subject == ended->subject) {
			preview_add_errand(ended, &question->pane.lines);
			question->is_loading = question->was_seen = false;
		}
		return;
	}
	struct errand *next = !ended->status && ended->next.len
				      ? errands_start(&board->errands, ERRAND_ACTION,
						      strv_argv(&ended->next), NULL)
				      : NULL;
	if (next) {
		next->title = STEAL(ended->title);
		next->changes_survey = strv_has(&ended->next, "rm");
		return;
	}
	strv_free(&board->output);
	VEC_EACH(line, &ended->lines)
		text_wrap(*line, output_width(), &board->output);
	bool shows = ended->status || (!ended->is_quiet && board->output.len > 1) ||
		     has_said(ended, "warning:");
	if (shows || board->preview.kind == PREVIEW_OUTPUT)
		preview_switch(board, PREVIEW_OUTPUT);
	else
		str_set(&board->preview.key, NULL);
	/* All that `send` has to say may be the message's number. */
	if (shows || ended->is_quiet || !board->output.len ||
	    str_to_int(*board->output.items, &(int64_t){ 0 }))
		str_take(&board->notice, str_format("%s: %s.", ended->title,
						    ended->status ? "that did not work" : "done"));
	else
		str_set(&board->notice, *board->output.items);
	if (ended->status && !question->kind && ended->words.len > 1 &&
	    has_said(ended, "To hand that to its agent"))
		offer_to_agent(board, ended);
	if (ended->changes_survey)
		board->survey_due = clock_ms();
}
