#include "tests/unit/unit.h"

#include <string.h>

#include "sessions/terminal/escape.h"
#include "sessions/terminal/keys.h"
#include "sessions/terminal/replay.h"

static void the_detach_key_is_found_in_every_encoding(void **state)
{
	static const char *const keys[] = { "\034", "\033[92;5u", "\033[92:124;5:1u",
					    "\033[92;133u", "\033[27;5;92~" };
	static const char *const others[] = { "\\",         "\033[92u",      "\033[92;7u",
					      "\033[93;5u", "\033[27;5;93~", "\033[?92;5u" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		auto_buf typed = { 0 };

		buf_format(&typed, "ab%scd", keys[i]);
		assert_int_equal(keys_find_detach(typed.data, typed.len), 2);
	}
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		assert_int_equal(keys_find_detach(others[i], strlen(others[i])), strlen(others[i]));
}

static void a_terminals_own_replies_are_not_typing(void **state)
{
	static const char *const keys[] = { "a", "\r", "\033", "\033[A", "\033[97;5u", "\033[Ix" };
	static const char *const replies[] = { "\033[I", "\033[3;1R", "\033[?1;2c", "\033[?1u",
					       "\033]11;rgb:0/0/0\033\\" };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		assert_true(keys_are_typed(keys[i], strlen(keys[i])));
	for (size_t i = 0; i < ARRAY_LEN(replies); i++)
		assert_false(keys_are_typed(replies[i], strlen(replies[i])));
}

static void a_replay_sets_the_modes_and_asks_nothing(void **state)
{
	static const struct {
		const char *output, *replayed, *leave;
	} cases[] = {
		{ "a\033[6n\033[c\033]52;c;?\a\033[1mb\a", "a\033[1mb", "" },
		{ "old\033[?1049hnew", "\033[?1049h\033[Hnew", "\033[?1049l" },
		{ "\033[?1049hgone\033[?1049lback", "back", "" },
		{ "\033[?25l\033[?2004;1000h\033[?1000l", "\033[?2004h\033[?25l",
		  "\033[?2004l\033[?25h" },
		{ "\033[>1u\033[>7u\033[<u\033[>4;2m", "\033[>1u\033[>4;2m", "\033[<1u\033[>4;0m" },
		{ "a\033[3", "a\033[3", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(replay) replay = { 0 };
		auto_buf replayed = { 0 };
		auto_buf leave = { 0 };

		for (const char *byte = cases[i].output; *byte; byte++)
			replay_add(&replay, byte, 1, NULL);
		replay_write(&replay, &replayed);
		modes_leave(&replay.modes, &leave);
		assert_string_equal(buf_str(&replayed), cases[i].replayed);
		assert_string_equal(buf_str(&leave), cases[i].leave);
	}
}

static void plain_text_keeps_the_words_and_the_lines(void **state)
{
	static const char *const cases[][2] = {
		{ "\033[31mred\033[m\r\n\r\nnext", "red\n\nnext\n" },
		{ "10%\r20%\033[5;1Hthere\033[2Cé€", "10%\n20%\nthere é€\n" },
		{ "\033]0;title\033\\a\b\a\033Pq\033\\b", "ab\n" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(strip_escapes) plain = { 0 };
		auto_buf text = { 0 };

		for (const char *byte = cases[i][0]; *byte; byte++)
			strip_escapes_add(&plain, byte, 1, &text);
		strip_escapes_finish(&plain, &text);
		assert_string_equal(buf_str(&text), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_detach_key_is_found_in_every_encoding),
		cmocka_unit_test(a_terminals_own_replies_are_not_typing),
		cmocka_unit_test(a_replay_sets_the_modes_and_asks_nothing),
		cmocka_unit_test(plain_text_keeps_the_words_and_the_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
