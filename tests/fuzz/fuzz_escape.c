#include <string.h>

#include "sessions/terminal/escape.h"
#include "sessions/terminal/keys.h"
#include "sessions/terminal/replay.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	AUTO(replay) replay = { 0 };
	AUTO(replay) viewer = { 0 };
	AUTO(strip_escapes) plain = { 0 };
	auto_buf replayed = { 0 };
	auto_buf answers = { 0 };
	auto_buf text = { 0 };

	REQUIRE(keys_find_detach(bytes, size) <= size);
	REQUIRE(!keys_are_typed(bytes, size / 2) || size > 1);

	replay_add(&replay, bytes, size, NULL);
	replay_write(&replay, &replayed);
	replay_add(&viewer, replayed.data, replayed.len, &answers);
	REQUIRE(!answers.len && viewer.modes.changed == replay.modes.changed);

	strip_escapes_add(&plain, bytes, size / 2, &text);
	strip_escapes_add(&plain, bytes + size / 2, size - size / 2, &text);
	strip_escapes_finish(&plain, &text);
	REQUIRE(!strpbrk(buf_str(&text), "\033\r\a\b"));
	return 0;
}
