#include "sessions/ssh/fetch_protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/argv_encode.h"
#include "base/fs.h"
#include "base/str.h"

enum {
	LONGEST_MESSAGE = 16 * 1024 * 1024,
	CHUNK = 64 * 1024,
};

static int lost(struct error *err)
{
	errno = EPIPE;
	return err_sys(err, "the connection ended too soon");
}

int fetch_protocol_send(struct fetch_protocol *protocol, const cJSON *message, struct error *err)
{
	auto_free char *text = json_print(message);
	auto_free char *line = str_format("%s\n", text);

	return fs_write_fd(protocol->out, line, strlen(line)) < 0 ? lost(err) : 0;
}

int fetch_protocol_send_file(struct fetch_protocol *protocol, cJSON *message, int file,
			     struct error *err)
{
	char chunk[CHUNK];
	struct stat st;

	if (fstat(file, &st) < 0)
		return err_sys(err, "cannot read what is to be sent");
	json_add_int(message, "bytes", st.st_size);
	if (fetch_protocol_send(protocol, message, err) < 0)
		return -1;
	for (off_t at = 0; at < st.st_size;) {
		ssize_t got = pread(file, chunk, sizeof(chunk), at);

		if (got <= 0 || got > st.st_size - at)
			return err_set(err, "cannot read what is to be sent");
		if (fs_write_fd(protocol->out, chunk, (size_t)got) < 0)
			return lost(err);
		at += got;
	}
	return 0;
}

static int read_more(struct fetch_protocol *protocol, struct error *err)
{
	char chunk[CHUNK];
	ssize_t got = TEMP_FAILURE_RETRY(read(protocol->in, chunk, sizeof(chunk)));

	if (got <= 0)
		return lost(err);
	buf_add(&protocol->ahead, chunk, (size_t)got);
	return 0;
}

static int not_understood(struct error *err)
{
	return err_set(err, "its answer is not that of sessions; "
			    "does a start-up file of its shell print something?");
}

int fetch_protocol_receive(struct fetch_protocol *protocol, cJSON **message, struct error *err)
{
	struct buf *ahead = &protocol->ahead;
	const char *end = NULL;

	for (size_t seen = 0; !(end = memchr(buf_str(ahead) + seen, '\n', ahead->len - seen));) {
		seen = ahead->len;
		if (seen > LONGEST_MESSAGE)
			return not_understood(err);
		if (read_more(protocol, err) < 0)
			return -1;
	}
	size_t len = (size_t)(end - ahead->data);
	if (json_parse(ahead->data, len, message, NULL) < 0 || !cJSON_IsObject(*message))
		return not_understood(err);
	buf_drop_front(ahead, len + 1);
	return 0;
}

int fetch_protocol_receive_file(struct fetch_protocol *protocol, const cJSON *message, int file,
				struct error *err)
{
	struct buf *ahead = &protocol->ahead;
	int64_t left = 0;

	if (!json_get_int(message, "bytes", &left) || left < 0)
		return not_understood(err);
	while (left) {
		if (!ahead->len && read_more(protocol, err) < 0)
			return -1;
		size_t len = (int64_t)ahead->len < left ? ahead->len : (size_t)left;
		if (fs_write_fd(file, ahead->data, len) < 0)
			return err_sys(err, "cannot store what was sent");
		buf_drop_front(ahead, len);
		left -= (int64_t)len;
	}
	return 0;
}

void fetch_protocol_add_oids(cJSON *message, const char *key, const struct oids *oids)
{
	cJSON *list = json_add_array(message, key);

	VEC_EACH(oid, oids)
		json_add_string(list, NULL, oid->hex);
}

static bool parse_oid(const char *text, struct oid *oid)
{
	return text && oid_parse(oid, text) && str_eq(oid->hex, text);
}

void fetch_protocol_get_oids(const cJSON *message, const char *key, struct oids *oids)
{
	const cJSON *list = json_get_array(message, key);
	const cJSON *item = NULL;
	struct oid oid;

	cJSON_ArrayForEach(item, list)
		if (parse_oid(cJSON_GetStringValue(item), &oid))
			oids_add(oids, &oid);
}

void fetch_protocol_add_refs(cJSON *message, const char *prefix, const struct refs *refs)
{
	cJSON *list = json_add_array(message, "refs");

	VEC_EACH(ref, refs) {
		auto_free char *name = argv_encode(ARGV(ref->name + strlen(prefix)));
		cJSON *entry = json_add_object(list, NULL);

		json_add_string(entry, "name", name);
		json_add_string(entry, "oid", ref->oid.hex);
	}
}

static bool parse_ref(const cJSON *entry, const char *prefix, struct refs *refs)
{
	auto_strv pieces = { 0 };
	auto_strv name = { 0 };
	struct oid oid;

	strv_split(&pieces, str_or(json_get_string(entry, "name"), ""), ' ');
	if (argv_decode(strv_argv(&pieces), &name, NULL) < 0 || name.len != 1 ||
	    !parse_oid(json_get_string(entry, "oid"), &oid))
		return false;
	refs_add(refs, prefix, name.items[0], &oid);
	return ref_name_valid(refs->items[refs->len - 1].name);
}

int fetch_protocol_get_refs(const cJSON *message, const char *prefix, struct refs *refs,
			    struct error *err)
{
	const cJSON *list = json_get_array(message, "refs");
	const cJSON *entry = NULL;

	if (!list)
		return not_understood(err);
	cJSON_ArrayForEach(entry, list)
		if (!parse_ref(entry, prefix, refs))
			return err_set(err, "it sent a malformed ref");
	refs_sort(refs);
	return 0;
}

void fetch_protocol_free(struct fetch_protocol *protocol)
{
	buf_free(&protocol->ahead);
}
