#include <string.h>

#include "base/url.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_free char *origin = url_origin(text);
	auto_free char *again = origin ? url_origin(origin) : NULL;
	auto_free char *host = NULL;
	int port = 0;

	REQUIRE(str_eq(origin, again));
	REQUIRE(!origin || !strpbrk(origin, "@\\ \r\n"));
	if (url_split_host(text, &host, &port))
		REQUIRE(port >= 0 && port <= UINT16_MAX);
	return 0;
}
