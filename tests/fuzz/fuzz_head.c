#include "sandbox/net/forward.h"
#include "sandbox/net/head.h"
#include "tests/fuzz/fuzz.h"

/* What is passed on is one head again, with the same body and the host that was checked. */
static void check_forwarded(const struct head *head)
{
	auto_free char *authority = forward_authority(head->target);
	AUTO(destination) to = { 0 };
	AUTO(destination) named = { 0 };
	AUTO(head) again = { 0 };
	auto_buf out = { 0 };

	if (!authority || destination_parse(authority, 80, &to, NULL) < 0)
		return;
	forward_head(head, &to, &(struct upstream){ 0 }, &out);
	if (out.len > HEAD_MAX_SIZE || head->fields.len + 2 > HEAD_MAX_FIELDS)
		return;
	REQUIRE(head_parse(out.data, out.len, &again, NULL) == 0);
	REQUIRE(again.chunked == head->chunked && again.content_length == head->content_length);
	REQUIRE(destination_parse(head_get(&again, "Host"), 80, &named, NULL) == 0);
	REQUIRE(str_eq(named.host, to.host) && named.port == to.port);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	AUTO(head) head = { 0 };
	int64_t chunk = 0;

	REQUIRE(head_reply_status(text) >= 0 && head_reply_status(text) <= 999);
	REQUIRE(!chunk_parse_size(text, &chunk) || chunk >= 0);
	if (size && head_parse((const char *)data, size, &head, NULL) == 0)
		check_forwarded(&head);
	return 0;
}
