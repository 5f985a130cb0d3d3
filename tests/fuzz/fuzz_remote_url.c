#include <string.h>

#include "pr/remote_url.h"
#include "tests/fuzz/fuzz.h"
#include "worktree/git/gitconfig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	auto_free char *public = gitconfig_public_url(text);
	AUTO(remote_url) url = { 0 };

	REQUIRE(strlen(public) <= strlen(text));
	if (remote_url_parse(text, &url))
		REQUIRE(!strchr(url.host, '@'));
	return 0;
}
