#include "sandbox/request.h"

#include <string.h>

#include "base/str.h"

enum field {
	FIELD_CWD,
	FIELD_STREAMS, /* a letter for each of the three */
	FIELD_ROWS,
	FIELD_COLUMNS,
	FIELD_ARGC,
	FIELD_ARGV, /* and the environment after it */
};

enum {
	STREAM_TERMINAL = 't',
	STREAM_ATTACHED = 'a',
};

int job_request_send(int socket, uint32_t type, const struct job_spec *spec, struct error *err)
{
	auto_strv fields = { 0 };
	char streams[4] = { 0 };
	int fds[3] = { 0 };
	size_t fd_count = 0;
	size_t argc = 0;

	for (int i = 0; i < 3; i++) {
		streams[i] = spec->stdio[i] < 0 ? STREAM_TERMINAL : STREAM_ATTACHED;
		if (spec->stdio[i] >= 0)
			fds[fd_count++] = spec->stdio[i];
	}
	while (spec->argv[argc])
		argc++;
	strv_add(&fields, str_or(spec->cwd, ""));
	strv_add(&fields, streams);
	strv_format(&fields, "%u", spec->size.ws_row);
	strv_format(&fields, "%u", spec->size.ws_col);
	strv_format(&fields, "%zu", argc);
	strv_add_all(&fields, spec->argv);
	strv_add_all(&fields, spec->env);
	return wire_send(socket, type, strv_argv(&fields), fds, fd_count, err);
}

int job_request_parse(const struct wire_message *message, struct job_request *request,
		      struct error *err)
{
	const char *const *fields = strv_argv(&message->fields);
	int argc = wire_number(message, FIELD_ARGC);
	size_t taken = 0;

	if (argc < 1 || message->fields.len < FIELD_ARGV + (size_t)argc ||
	    strlen(fields[FIELD_STREAMS]) != 3)
		return err_set(err, "there is no command to run");
	for (int i = 0; i < argc; i++)
		strv_add(&request->argv, fields[FIELD_ARGV + i]);
	request->spec = (struct job_spec){
		.argv = strv_argv(&request->argv),
		.env = fields + FIELD_ARGV + argc,
		.cwd = str_or(fields[FIELD_CWD], NULL),
		.stdio = { -1, -1, -1 },
		.size = { .ws_row = (unsigned short)wire_number(message, FIELD_ROWS),
			  .ws_col = (unsigned short)wire_number(message, FIELD_COLUMNS) },
	};
	for (int i = 0; i < 3; i++) {
		if (fields[FIELD_STREAMS][i] == STREAM_TERMINAL)
			continue;
		if (taken == message->fd_count)
			return err_set(err, "the command's streams did not arrive");
		request->spec.stdio[i] = message->fds[taken++];
	}
	return 0;
}

void job_request_free(struct job_request *request)
{
	strv_free(&request->argv);
}
