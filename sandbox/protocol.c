#include "sandbox/protocol.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

int protocol_open_channel(int control, enum sandbox_message type, const char *const *fields,
			  struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	return wire_send(control, type, fields, &theirs, 1, err) < 0 ? -1 : fd_steal(&ours);
}

_Noreturn void protocol_fail(int socket, const struct error *err)
{
	wire_send(socket, SANDBOX_FAILED, ARGV(err->message), NULL, 0, NULL);
	_exit(1);
}

int protocol_await_ready(int socket, struct wire_message *message, struct error *err)
{
	if (wire_receive(socket, message, NULL) < 0)
		return err_set(err, "the sandbox ended unexpectedly");
	if (message->type != SANDBOX_READY)
		return err_set(err, "%s", str_or(*strv_argv(&message->fields), "unknown cause"));
	return 0;
}

enum { PLAN_LIMIT = 1024 * 1024 * 1024 };

/* In a file, since a plan may be larger than any message. */
int handover_send(int control, const struct plan *plan, struct error *err)
{
	auto_close int file = memfd_create("plan", MFD_CLOEXEC);
	auto_buf records = { 0 };

	VEC_EACH(step, plan) {
		const char traits[] = { (char)('a' + step->kind), (char)('a' + step->access),
					(char)('a' + step->optional), '\0' };

		buf_add_record(&records, traits);
		buf_add_record(&records, str_or(step->source, ""));
		buf_add_record(&records, step->target);
		buf_add_record(&records, str_or(step->origin, ""));
	}
	if (file < 0 || fs_write_fd(file, records.data, records.len) < 0 ||
	    lseek(file, 0, SEEK_SET) < 0)
		return err_sys(err, "cannot write the mount plan");
	auto_free char *bytes = str_format("%lld", (long long)plan->memory_folder_bytes);
	return wire_send(control, SANDBOX_PLAN, ARGV(bytes), &file, 1, err);
}

int handover_receive(int control, struct plan *plan, struct buf *storage, struct error *err)
{
	AUTO(wire_message) message = { 0 };
	size_t offset = 0;

	if (wire_receive(control, &message, err) < 0)
		return -1;
	if (message.type != SANDBOX_PLAN || message.fd_count != 1)
		return err_set(err, "the sandbox has no mount plan yet");
	str_to_int(str_or(*strv_argv(&message.fields), "0"), &plan->memory_folder_bytes);
	if (fs_read_fd(message.fds[0], PLAN_LIMIT, storage, err) < 0)
		return -1;
	for (const char *traits; (traits = buf_next_record(storage, &offset));) {
		const char *source = buf_next_record(storage, &offset);
		const char *target = buf_next_record(storage, &offset);
		const char *origin = buf_next_record(storage, &offset);

		if (!origin)
			return err_set(err, "the mount plan is cut short");
		struct plan_step *step = plan_add(plan, (enum plan_kind)(traits[0] - 'a'), source,
						  target, (enum sandbox_access)(traits[1] - 'a'));
		step->optional = traits[2] != 'a';
		step->origin = str_or(origin, NULL);
	}
	return 0;
}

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
