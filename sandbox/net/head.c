#include "sandbox/net/head.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/str.h"
#include "base/strv.h"
#include "sandbox/net/socket.h"

#define HEAD_END "\r\n\r\n"
#define TOKEN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

enum { PEEK_SIZE = 4096 };

static bool has_stray_control(const char *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (bytes[i] == '\r' && i + 1 < len && bytes[i + 1] == '\n')
			i++;
		else if (((unsigned char)bytes[i] < ' ' && bytes[i] != '\t') || bytes[i] == 0x7f)
			return true;
	}
	return false;
}

static char *next_line(char **cursor)
{
	char *line = *cursor;
	char *end = line + strcspn(line, "\r");

	*end = '\0';
	*cursor = end + 2;
	return line;
}

static int parse_request_line(const char *line, struct head *head, struct error *err)
{
	size_t method_len = strspn(line, TOKEN);

	if (!method_len || line[method_len] != ' ')
		return err_set(err, "the request does not start with a method");
	const char *target = line + method_len + 1;
	size_t target_len = strcspn(target, " \t");
	const char *version = target + target_len;

	if (!target_len || !str_in(version, ARGV(" HTTP/1.0", " HTTP/1.1")))
		return err_set(err, "the first line is not METHOD TARGET HTTP/1.1");
	head->method = str_ndup(line, method_len);
	head->target = str_ndup(target, target_len);
	head->minor_version = str_ends(version, "1");
	return 0;
}

static int parse_field(char *line, struct head *head, struct error *err)
{
	size_t name_len = strspn(line, TOKEN);

	if (!name_len || line[name_len] != ':')
		return err_set(err, "a header line is not NAME: VALUE");
	if (head->fields.len == HEAD_MAX_FIELDS)
		return err_set(err, "the request has more than %d header lines", HEAD_MAX_FIELDS);
	*VEC_PUSH(&head->fields) = (struct head_field){ str_ndup(line, name_len),
							str_dup(str_trim(line + name_len + 1)) };
	return 0;
}

static size_t count_fields(const struct head *head, const char *name)
{
	size_t count = 0;

	VEC_EACH(field, &head->fields)
		count += strcasecmp(field->name, name) == 0;
	return count;
}

static int parse_framing(struct head *head, struct error *err)
{
	const char *length = head_get(head, "Content-Length");
	const char *coding = head_get(head, "Transfer-Encoding");

	if (count_fields(head, "Host") > 1)
		return err_set(err, "the request names more than one Host");
	if (count_fields(head, "Content-Length") + count_fields(head, "Transfer-Encoding") > 1)
		return err_set(err, "the request gives its length more than once");
	if (coding && (strcasecmp(coding, "chunked") != 0 || head->minor_version == 0))
		return err_set(err, "the only Transfer-Encoding is chunked, in HTTP/1.1");
	if (length &&
	    (!isdigit((unsigned char)*length) || !str_to_int(length, &head->content_length)))
		return err_set(err, "Content-Length is not a number");
	head->chunked = coding != NULL;
	return 0;
}

static int fail_too_large(struct error *err)
{
	errno = EMSGSIZE;
	return err_sys(err, "a head may have at most %d bytes", HEAD_MAX_SIZE);
}

int head_parse(const char *bytes, size_t len, struct head *head, struct error *err)
{
	if (len > HEAD_MAX_SIZE)
		return fail_too_large(err);
	if (has_stray_control(bytes, len))
		return err_set(err, "the request has a control character or a bare line feed");

	auto_free char *text = str_ndup(bytes, len);
	const char *end = strstr(text, HEAD_END);
	char *cursor = text;

	if (!str_eq(end, HEAD_END))
		return err_set(err, "the head does not end with its first empty line");
	if (parse_request_line(next_line(&cursor), head, err) < 0)
		return -1;
	for (char *line; *(line = next_line(&cursor));)
		if (parse_field(line, head, err) < 0)
			return -1;
	return parse_framing(head, err);
}

/* Also with bare line feeds, so that such a peer gets its error now and not at the deadline. */
static bool ends_in_empty_line(const struct buf *bytes)
{
	return (bytes->len >= 2 && memcmp(bytes->data + bytes->len - 2, "\n\n", 2) == 0) ||
	       (bytes->len >= 3 && memcmp(bytes->data + bytes->len - 3, "\n\r\n", 3) == 0);
}

int head_read_bytes(int socket, int64_t deadline, struct buf *bytes, struct error *err)
{
	char peeked[PEEK_SIZE];

	while (!ends_in_empty_line(bytes)) {
		ssize_t got = socket_receive(socket, peeked, sizeof(peeked), MSG_PEEK, deadline);
		size_t used = 0;

		if (got == 0)
			errno = ECONNRESET;
		while ((ssize_t)used < got && !ends_in_empty_line(bytes))
			buf_add_char(bytes, peeked[used++]);
		if (got <= 0 || socket_read(socket, peeked, used, deadline) < 0)
			return err_sys(err, "no complete head arrived");
		if (bytes->len > HEAD_MAX_SIZE)
			return fail_too_large(err);
	}
	return 0;
}

int head_read(int socket, int64_t deadline, struct head *head, struct error *err)
{
	auto_buf bytes = { 0 };

	if (head_read_bytes(socket, deadline, &bytes, err) < 0)
		return -1;
	return head_parse(buf_str(&bytes), bytes.len, head, err);
}

int head_reply_status(const char *reply)
{
	const char *minor = str_after(reply, "HTTP/1.");

	if (!minor || !isdigit((unsigned char)*minor) || minor[1] != ' ' ||
	    strspn(minor + 2, "0123456789") != 3)
		return 0;
	return (int)strtol(minor + 2, NULL, 10);
}

const char *head_get(const struct head *head, const char *name)
{
	VEC_EACH(field, &head->fields)
		if (strcasecmp(field->name, name) == 0)
			return field->value;
	return NULL;
}

bool head_asks_for_echo(const struct head *head)
{
	return strcasecmp(head->method, "TRACE") == 0 || strcasecmp(head->method, "TRACK") == 0;
}

bool head_is_hop_field(const char *name)
{
	static const char *const names[] = {
		"Connection",       "Keep-Alive", "Proxy-Authorization",
		"Proxy-Connection", "TE",         "Upgrade",
	};

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (strcasecmp(name, names[i]) == 0)
			return true;
	return false;
}

void head_free(struct head *head)
{
	VEC_EACH(field, &head->fields) {
		free(field->name);
		free(field->value);
	}
	free(head->fields.items);
	free(head->method);
	free(head->target);
	*head = (struct head){ 0 };
}

enum {
	MAX_SIZE_DIGITS = 15,
	MAX_LINE = 4096,
};

bool chunk_parse_size(const char *line, int64_t *size)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	const char *rest = line + digits;

	if (*rest == ';')
		rest += strcspn(rest, "\r\n");
	if (!digits || digits > MAX_SIZE_DIGITS || !str_eq(rest, "\r\n"))
		return false;
	*size = strtoll(line, NULL, 16);
	return true;
}

static bool read_line(int socket, int64_t deadline, struct buf *line)
{
	for (char c = 0; c != '\n'; buf_add_char(line, c))
		if (line->len == MAX_LINE || socket_read(socket, &c, 1, deadline) < 0)
			return false;
	return true;
}

bool chunk_read_size(int socket, int64_t deadline, int64_t *size)
{
	auto_buf line = { 0 };

	return read_line(socket, deadline, &line) && chunk_parse_size(line.data, size);
}

bool chunk_read_end(int socket, int64_t deadline)
{
	auto_buf line = { 0 };

	return read_line(socket, deadline, &line) && str_eq(line.data, "\r\n");
}
