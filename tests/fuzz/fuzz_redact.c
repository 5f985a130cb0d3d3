#include <string.h>

#include "base/secrets.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "ghp_0123456789abcdefghij"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_free char *message = str_format("%s" SECRET "%s", text, text);
	auto_free char *redacted = secret_redact(message);

	REQUIRE(!strstr(redacted, SECRET));
	return 0;
}
