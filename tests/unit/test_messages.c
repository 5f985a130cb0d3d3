#include <string.h>

#include "base/str.h"
#include "sessions/messages/activity.h"
#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"
#include "tests/unit/unit.h"

enum { STEP_MS = 500 };

/*
 * Each letter is half a second: R, Q and A report running, needs_input and active, o is output,
 * k is a key with its echo, ? is a request, and . is nothing. _ is ten seconds of nothing.
 */
static struct stance play(const char *script, bool has_terminal)
{
	struct activity activity = { .started_at = 1, .has_terminal = has_terminal };
	int64_t now = 1;

	for (; *script; script++, now += STEP_MS) {
		if (*script == 'R')
			activity_report(&activity, SESSION_RUNNING, now);
		else if (*script == 'Q')
			activity_report(&activity, SESSION_NEEDS_INPUT, now);
		else if (*script == 'A')
			activity_report(&activity, SESSION_ACTIVE, now);
		else if (*script == 'o' || *script == 'k')
			activity_observe(&activity, now, *script == 'k' ? now : 0);
		else if (*script == '_')
			now += ACTIVITY_SILENCE_MS;
		activity.has_request |= *script == '?';
	}
	return activity_decide(&activity, now);
}

static void reports_are_corrected_by_the_terminal(void **state)
{
	static const struct {
		const char *script;
		struct stance expected;
	} cases[] = {
		{ "o", { SESSION_RUNNING, TYPING_NEVER } },
		{ "o_", { SESSION_RUNNING, TYPING_STEER } },
		{ "A", { SESSION_ACTIVE, TYPING_ANY } },
		{ "Aoooooooo", { SESSION_ACTIVE, TYPING_ANY } },
		{ "Ak..", { SESSION_ACTIVE, TYPING_NEVER } },
		{ "Ak_", { SESSION_ACTIVE, TYPING_ANY } },
		{ "A?", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "Akoooooooooooo", { SESSION_RUNNING, TYPING_STEER } },
		{ "Akoooooo_", { SESSION_ACTIVE, TYPING_NEVER } },
		{ "RAkoooooooooooo", { SESSION_ACTIVE, TYPING_ANY } },
		{ "Ro...", { SESSION_RUNNING, TYPING_STEER } },
		{ "Rk", { SESSION_RUNNING, TYPING_NEVER } },
		{ "Ro_", { SESSION_ACTIVE, TYPING_ANY } },
		{ "R_o", { SESSION_RUNNING, TYPING_STEER } },
		{ "R_ko", { SESSION_ACTIVE, TYPING_NEVER } },
		{ "R_koooooooooooo", { SESSION_RUNNING, TYPING_STEER } },
		{ "RQ_", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQoooooooo", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQoooooooo.k_", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQkkkkkkkk_", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQko...o...o...o", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQkoooooooooooo", { SESSION_RUNNING, TYPING_NEVER } },
		{ "RQkoooooo_", { SESSION_ACTIVE, TYPING_NEVER } },
		{ "RQkooooooQoooooo", { SESSION_NEEDS_INPUT, TYPING_NEVER } },
		{ "RQkoooooo_A", { SESSION_ACTIVE, TYPING_ANY } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct stance stance = play(cases[i].script, true);

		if (stance.status != cases[i].expected.status ||
		    stance.typing != cases[i].expected.typing)
			fail_msg("%s gives %s and typing %d", cases[i].script,
				 status_names[stance.status], stance.typing);
	}
}

static void silence_means_nothing_without_a_terminal(void **state)
{
	(void)state;
	assert_int_equal(play("R__", false).status, SESSION_RUNNING);
	assert_int_equal(play("A.", false).typing, TYPING_NEVER);
}

static void time_alone_changes_the_stance_only_when_foretold(void **state)
{
	struct activity activity = { .started_at = 1, .has_terminal = true };

	(void)state;
	assert_int_equal(activity_next_change(&activity, 1), 1 + ACTIVITY_START_MS);
	assert_int_equal(activity_next_change(&activity, 1 + ACTIVITY_START_MS), INT64_MAX);
	activity_report(&activity, SESSION_ACTIVE, 3000);
	assert_int_equal(activity_next_change(&activity, 3000), 3000 + ACTIVITY_SETTLE_MS);
	assert_int_equal(activity_next_change(&activity, 4000), INT64_MAX);
	activity_report(&activity, SESSION_RUNNING, 5000);
	activity_observe(&activity, 6000, 6000);
	assert_int_equal(activity_next_change(&activity, 6000), 6000 + ACTIVITY_TYPING_MS);
	assert_int_equal(activity_next_change(&activity, 12000), 6000 + ACTIVITY_SILENCE_MS);
	assert_int_equal(activity_next_change(&activity, 20000), INT64_MAX);
}

static void only_a_safe_conversation_is_taken_from_a_hook(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"session_id\": \"0a-1b\"}\n", "0a-1b" },
		{ "{\"thread-id\": \"t_1\"}", "t_1" },
		{ "{\"session_id\": \"--help\"}", NULL },
		{ "{\"session_id\": \"a/../b\"}", NULL },
		{ "{\"session_id\": \"\"}", NULL },
		{ "{\"session_id\": 7}", NULL },
		{ "{\"tool\": {\"session_id\": \"a\"}}", NULL },
		{ "{\"session_id\": \"a\"", NULL },
		{ "[\"session_id\"]", NULL },
		{ "", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(agent_report) report = { 0 };

		agent_report_read(&report, cases[i][0], strlen(cases[i][0]));
		const char *id = report.conversation;

		if (!str_eq(id, cases[i][1]))
			fail_msg("%s gives %s", cases[i][0], str_or(id, "none"));
	}
}

static void wording_keeps_text_and_drops_control(void **state)
{
	auto_free char *plain =
		inbox_wording(&(struct message_row){ .text = (char[]){ "a\\n\r\n\tb é\r\n\n" } });
	auto_free char *hostile = inbox_wording(
		&(struct message_row){ .text = (char[]){ "a\033[201~\ry\003\xc2\x9b" } });

	(void)state;
	assert_string_equal(plain, "a\\n\n\tb é");
	assert_null(strpbrk(hostile, "\033\r\003\x9b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reports_are_corrected_by_the_terminal),
		cmocka_unit_test(silence_means_nothing_without_a_terminal),
		cmocka_unit_test(time_alone_changes_the_stance_only_when_foretold),
		cmocka_unit_test(only_a_safe_conversation_is_taken_from_a_hook),
		cmocka_unit_test(wording_keeps_text_and_drops_control),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
