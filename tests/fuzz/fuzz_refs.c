#include "tests/fuzz/fuzz.h"
#include "worktree/git/refs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(oids) oids = { 0 };
	AUTO(refs) again = { 0 };
	AUTO(refs) refs = { 0 };
	auto_buf lines = { 0 };

	oids_parse(&oids, text);
	if (refs_parse(&refs, text, NULL) < 0)
		return 0;
	refs_format(&refs, &lines);
	REQUIRE(refs_parse(&again, buf_str(&lines), NULL) == 0 && again.len == refs.len);
	return 0;
}
