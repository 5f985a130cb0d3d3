#include "cmd/board/survey.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/board/question.h"
#include "cmd/ui/describe.h"

enum {
	LEAST_PAUSE_MS = 5 * 60 * 1000,
	PAUSE_FOR_EACH_MS =
		1000, /* that the last one took, so that surveys cost next to nothing in all */
	NICENESS = 10,
};

void survey_start(struct board *board)
{
	if (errands_find(&board->errands, ERRAND_SURVEY))
		return;
	struct errand *errand = errands_start(&board->errands, ERRAND_SURVEY,
					      ARGV("cleanup", "--landed", "--dry-run", "--json",
						   board->rows.spans_repos ? "--all" : NULL),
					      NULL);
	board->survey_due = errand ? NEVER : clock_ms() + LEAST_PAUSE_MS;
	if (errand)
		setpriority(PRIO_PROCESS, (id_t)errand->child.pid, NICENESS);
}

static void add_session(const cJSON *session, struct strv *ids, struct strv *lines)
{
	auto_free char *line = str_format("%s: %s", str_or(json_get_string(session, "name"), ""),
					  str_or(json_get_string(session, "detail"), ""));
	const cJSON *drop = NULL;
	int64_t number = 0;

	if (!str_eq(json_get_string(session, "action"), "would_remove") ||
	    !json_get_int(session, "id", &number))
		return;
	strv_format(ids, "%lld", (long long)number);
	strv_add_owned(lines, text_printable(line));
	cJSON_ArrayForEach(drop, json_get_array(session, "dropped")) {
		auto_free char *path = text_printable(str_or(json_get_string(drop, "path"), ""));
		auto_free char *size =
			units_size(json_get_int(drop, "bytes", &number) ? number : 0);

		strv_format(lines, "  drops %s (%s)", path, size);
	}
}

void survey_take(struct board *board, const struct errand *ended)
{
	struct question *question = &board->question;
	const cJSON *session = NULL;
	auto_json cJSON *plan = NULL;
	auto_strv lines = { 0 };
	auto_strv ids = { 0 };
	auto_buf text = { 0 };
	int64_t bytes = 0;

	if (board->survey_due == NEVER)
		board->survey_due =
			clock_ms() +
			MAX(LEAST_PAUSE_MS, (clock_ms() - ended->started_at) * PAUSE_FOR_EACH_MS);
	errand_read_output(ended, &text);
	json_parse(buf_str(&text), text.len, &plan, NULL);
	cJSON_ArrayForEach(session, json_get_array(plan, "sessions"))
		add_session(session, &ids, &lines);
	auto_free char *size = json_get_int(plan, "freed_bytes", &bytes)
				       ? describe_size(bytes, board->context.store.shares_blocks)
				       : NULL;
	str_take(&board->cleanup, size ? str_format("cleanup would free %s", size)
				       : str_dup("cleanup cannot tell what it would free"));
	if (!question->is_loading || question->subject)
		return;
	question->is_loading = question->was_seen = false;
	if (!ids.len) {
		str_set(&board->notice, size ? "Nothing has merged that cleanup could remove."
					     : str_or(*strv_argv(&ended->lines), board->cleanup));
		question_free(question);
		return;
	}
	str_take(&question->prompt,
		 str_format("Remove %zu session%s and free %s?", ids.len, plural(ids.len), size));
	strv_add_all(&question->words, strv_argv(&ids));
	strv_add_all(&question->pane.lines, strv_argv(&lines));
}
