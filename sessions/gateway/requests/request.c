#include "sessions/gateway/requests/request.h"

#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"

static int check_rights(const struct request *request, struct error *err)
{
	size_t paths = request->read.len + request->write.len;

	if ((request->domain != NULL) + (paths > 0) + request->outside != 1)
		return err_usage(err, "ask for one kind of right: --domain, --outside, or paths "
				      "with --read and --write");
	if (paths > REQUEST_MAX_PATHS)
		return err_usage(err, "a request may name at most %d paths", REQUEST_MAX_PATHS);
	if (strv_has(&request->read, "") || strv_has(&request->write, "") ||
	    str_eq(request->domain, ""))
		return err_usage(err, "a path or domain must not be empty");
	return 0;
}

static int check_command(const struct request *request, struct error *err)
{
	if (request->domain && request->command.len)
		return err_usage(err,
				 "--domain takes no command: it holds for the rest of the run");
	if (!request->domain && !request->command.len)
		return err_usage(err, "these rights hold for one command: add -- CMD");
	if (request->command.len && (!request->folder || *request->folder != '/'))
		return err_usage(err, "the command has no folder to start in");
	return 0;
}

int request_check(const struct request *request, struct error *err)
{
	if (!request->reason || !request->reason[strspn(request->reason, " \t\r\n")])
		return err_usage(err, "say why it is needed, with --reason TEXT");
	if (strlen(request->reason) > REQUEST_MAX_REASON_BYTES)
		return err_usage(err, "the reason may have at most %d bytes",
				 REQUEST_MAX_REASON_BYTES);
	return check_rights(request, err) < 0 ? -1 : check_command(request, err);
}

static void encode_list(const char *key, const struct strv *values, struct strv *fields)
{
	VEC_EACH(value, values)
		strv_format(fields, "%s=%s", key, *value);
}

void request_encode(const struct request *request, struct strv *fields)
{
	strv_format(fields, "reason=%s", request->reason);
	if (request->domain)
		strv_format(fields, "domain=%s", request->domain);
	if (request->outside)
		strv_add(fields, "outside");
	if (request->folder)
		strv_format(fields, "folder=%s", request->folder);
	encode_list("read", &request->read, fields);
	encode_list("write", &request->write, fields);
	encode_list("word", &request->command, fields);
}

static bool take_once(const char *field, const char *prefix, char **slot)
{
	if (*slot || !str_starts(field, prefix))
		return false;
	*slot = str_dup(field + strlen(prefix));
	return true;
}

static bool take_another(const char *field, const char *prefix, struct strv *list)
{
	if (!str_starts(field, prefix))
		return false;
	strv_add(list, field + strlen(prefix));
	return true;
}

int request_parse(const char *const *fields, struct request *request, struct error *err)
{
	for (; *fields; fields++) {
		if (str_eq(*fields, "outside"))
			request->outside = true;
		else if (!take_once(*fields, "reason=", &request->reason) &&
			 !take_once(*fields, "domain=", &request->domain) &&
			 !take_once(*fields, "folder=", &request->folder) &&
			 !take_another(*fields, "read=", &request->read) &&
			 !take_another(*fields, "write=", &request->write) &&
			 !take_another(*fields, "word=", &request->command))
			return err_set(err, "the request has an unknown or repeated part");
	}
	return request_check(request, err);
}

char *request_quote(const char *text)
{
	auto_free char *printable = text_printable(text);
	auto_buf escaped = { 0 };

	if (str_eq(printable, text))
		return text_shell_word(text);
	/* Between plain quotes, a line feed made visible would read as a backslash and an n. */
	for (; *text; text++) {
		if (*text == '\\' || *text == '\'')
			buf_add_char(&escaped, '\\');
		buf_add_char(&escaped, *text);
	}
	str_take(&printable, text_printable(buf_str(&escaped)));
	return str_format("$'%s'", printable);
}

char *request_command_line(const struct request *request)
{
	auto_strv words = { 0 };

	VEC_EACH(word, &request->command)
		strv_add_owned(&words, request_quote(*word));
	return strv_join(&words, " ");
}

void request_free(struct request *request)
{
	free(request->reason);
	free(request->domain);
	free(request->folder);
	strv_free(&request->read);
	strv_free(&request->write);
	strv_free(&request->command);
	*request = (struct request){ 0 };
}

char *request_summary(const struct request *request)
{
	auto_free char *command = request_command_line(request);

	if (request->domain)
		return str_format("Allow %s? %s", request->domain, request->reason);
	return str_format("Run %s%s? %s", command,
			  request->outside ? " without the sandbox" : " with more paths",
			  request->reason);
}
