#include <string.h>

#include "sessions/terminal/keys.h"
#include "sessions/terminal/replay.h"
#include "sessions/terminal/strip_escapes.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	AUTO(picture) picture = { 0 };
	AUTO(picture) viewer = { 0 };
	AUTO(plain) plain = { 0 };
	auto_buf replay = { 0 };
	auto_buf answers = { 0 };
	auto_buf text = { 0 };

	REQUIRE(keys_find_detach(bytes, size) <= size);
	REQUIRE(!keys_are_typed(bytes, size / 2) || size > 1);

	picture_add(&picture, bytes, size, NULL);
	picture_replay(&picture, &replay);
	picture_add(&viewer, replay.data, replay.len, &answers);
	REQUIRE(!answers.len && viewer.modes.changed == picture.modes.changed);

	plain_add(&plain, bytes, size / 2, &text);
	plain_add(&plain, bytes + size / 2, size - size / 2, &text);
	plain_finish(&plain, &text);
	REQUIRE(!strpbrk(buf_str(&text), "\033\r\a\b"));
	return 0;
}
