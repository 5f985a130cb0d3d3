#include "sessions/store/consumption.h"

#include "base/proc_tree.h"
#include "base/str.h"
#include "base/strv.h"
#include "sessions/store/locks.h"

struct consumption consumption_of(const struct session *session, bool may_be_live)
{
	pid_t supervisor =
		may_be_live ? lock_holder(session->store, LOCK_LIVE, session->row.id) : 0;
	struct consumption used = { .cpu_ms = session->row.cpu_ms };
	AUTO(proc_tree) tree = { 0 };

	if (supervisor > 0)
		proc_tree_read(supervisor, &tree);
	VEC_EACH(process, &tree) {
		/* The supervisor's own time includes that of every sync. */
		if (process == tree.items)
			continue;
		used.memory_bytes += str_in(process->name, ARGV("sessions", "exe"))
					     ? 0
					     : process->resident_bytes;
		used.cpu_ms += process->cpu_ms;
	}
	return used;
}
