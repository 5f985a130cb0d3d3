#include <string.h>

#include "sandbox/net/broker.h"
#include "tests/fuzz/fuzz.h"

static const char secret[] = "abab";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_buf unsent = { 0 };
	auto_buf sent = { 0 };

	if (broker_path_is_plain(text))
		REQUIRE(*text == '/' && !strpbrk(text, " \r\n#"));
	REQUIRE(!broker_passes_request_header("Authorization", text));
	for (size_t i = 0; i < size; i++) {
		buf_add(&unsent, data + i, 1);
		size_t ready = broker_blot(&unsent, secret);
		buf_add(&sent, unsent.data, ready);
		buf_drop_front(&unsent, ready);
	}
	REQUIRE(sent.len + unsent.len == size && unsent.len < strlen(secret));
	REQUIRE(!memmem(buf_str(&sent), sent.len, secret, strlen(secret)));
	return 0;
}
