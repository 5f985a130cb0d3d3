#include "sessions/gateway/requests/request.h"

#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"

static int check_rights(const struct ask *ask, struct error *err)
{
	size_t paths = ask->read.len + ask->write.len;

	if ((ask->domain != NULL) + (paths > 0) + ask->outside != 1)
		return err_usage(err, "ask for one kind of right: --domain, --outside, or paths "
				      "with --read and --write");
	if (paths > ASK_MAX_PATHS)
		return err_usage(err, "a request may name at most %d paths", ASK_MAX_PATHS);
	if (strv_has(&ask->read, "") || strv_has(&ask->write, "") || str_eq(ask->domain, ""))
		return err_usage(err, "a path or domain must not be empty");
	return 0;
}

static int check_command(const struct ask *ask, struct error *err)
{
	if (ask->domain && ask->command.len)
		return err_usage(err,
				 "--domain takes no command: it holds for the rest of the run");
	if (!ask->domain && !ask->command.len)
		return err_usage(err, "these rights hold for one command: add -- CMD");
	if (ask->command.len && (!ask->folder || *ask->folder != '/'))
		return err_usage(err, "the command has no folder to start in");
	return 0;
}

int ask_check(const struct ask *ask, struct error *err)
{
	if (!ask->reason || !ask->reason[strspn(ask->reason, " \t\r\n")])
		return err_usage(err, "say why it is needed, with --reason TEXT");
	if (strlen(ask->reason) > ASK_MAX_REASON_BYTES)
		return err_usage(err, "the reason may have at most %d bytes", ASK_MAX_REASON_BYTES);
	return check_rights(ask, err) < 0 ? -1 : check_command(ask, err);
}

static void encode_list(const char *key, const struct strv *values, struct strv *fields)
{
	VEC_EACH(value, values)
		strv_format(fields, "%s=%s", key, *value);
}

void ask_encode(const struct ask *ask, struct strv *fields)
{
	strv_format(fields, "reason=%s", ask->reason);
	if (ask->domain)
		strv_format(fields, "domain=%s", ask->domain);
	if (ask->outside)
		strv_add(fields, "outside");
	if (ask->folder)
		strv_format(fields, "folder=%s", ask->folder);
	encode_list("read", &ask->read, fields);
	encode_list("write", &ask->write, fields);
	encode_list("word", &ask->command, fields);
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

int ask_parse(const char *const *fields, struct ask *ask, struct error *err)
{
	for (; *fields; fields++) {
		if (str_eq(*fields, "outside"))
			ask->outside = true;
		else if (!take_once(*fields, "reason=", &ask->reason) &&
			 !take_once(*fields, "domain=", &ask->domain) &&
			 !take_once(*fields, "folder=", &ask->folder) &&
			 !take_another(*fields, "read=", &ask->read) &&
			 !take_another(*fields, "write=", &ask->write) &&
			 !take_another(*fields, "word=", &ask->command))
			return err_set(err, "the request has an unknown or repeated part");
	}
	return ask_check(ask, err);
}

char *ask_quote(const char *text)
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

char *ask_command_line(const struct ask *ask)
{
	auto_strv words = { 0 };

	VEC_EACH(word, &ask->command)
		strv_add_owned(&words, ask_quote(*word));
	return strv_join(&words, " ");
}

void ask_free(struct ask *ask)
{
	free(ask->reason);
	free(ask->domain);
	free(ask->folder);
	strv_free(&ask->read);
	strv_free(&ask->write);
	strv_free(&ask->command);
	*ask = (struct ask){ 0 };
}
