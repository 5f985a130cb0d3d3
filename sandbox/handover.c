#include "sandbox/handover.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/protocol.h"

enum {
	PLAN_LIMIT = 1024 * 1024 * 1024
};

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
	return wire_send(control, SANDBOX_PLAN, NULL, &file, 1, err);
}

int handover_receive(int control, struct plan *plan, struct buf *storage, struct error *err)
{
	AUTO(wire_message) message = { 0 };
	size_t offset = 0;

	if (wire_receive(control, &message, err) < 0)
		return -1;
	if (message.type != SANDBOX_PLAN || message.fd_count != 1)
		return err_set(err, "the sandbox has no mount plan yet");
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
