#include "sessions/limits/limiter.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/proc_tree.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/units.h"
#include "sessions/config/limits.h"

/* The keeper, the first process and the job's monitor count too, but are not the user's. */
enum { OUR_PROCESSES = 3 };

/* In a user namespace, RLIMIT_NPROC counts that one's processes alone. Nobody may raise it again.
 */
static int limit_without_cgroups(const struct limiter *limiter, int64_t most, struct strv *notes,
				 struct error *err)
{
	const struct rlimit lower = { (rlim_t)most, (rlim_t)most };
	int64_t before = limiter->amounts[LIMIT_PROCESSES];
	AUTO(proc_tree) tree = { 0 };

	if (sandbox_limit_processes(limiter->sandbox, (int)most, err) < 0)
		return -1;
	proc_tree_read(limiter->sandbox->keeper, &tree);
	for (size_t i = OUR_PROCESSES - 1; most && i < tree.len; i++)
		prlimit(tree.items[i].pid, RLIMIT_NPROC, &lower, NULL);
	if (before && (!most || most > before + OUR_PROCESSES))
		strv_add(notes, "Without a systemd scope, more processes are allowed only to "
				"commands that start from now on.");
	return 0;
}

static int limit_by_kernel(struct limiter *limiter, const int64_t wanted[LIMIT_KINDS],
			   struct strv *notes, struct error *err)
{
	const int64_t amounts[LIMIT_KINDS] = {
		[LIMIT_MEMORY] = wanted[LIMIT_MEMORY],
		[LIMIT_CPUS] = wanted[LIMIT_CPUS],
		[LIMIT_PROCESSES] =
			wanted[LIMIT_PROCESSES] ? wanted[LIMIT_PROCESSES] + OUR_PROCESSES : 0
	};
	enum limit_kind first = amounts[LIMIT_MEMORY]
					? LIMIT_MEMORY
					: (amounts[LIMIT_CPUS] ? LIMIT_CPUS : LIMIT_PROCESSES);
	auto_error why = { 0 };

	if (!memcmp(wanted, limiter->amounts, LIMIT_DISK * sizeof(*wanted)) ||
	    cgroup_scope_apply(&limiter->scope, limiter->sandbox->keeper, amounts, &why) == 0)
		return 0;
	if (limiter->scope.folder)
		return err_set(err, "cannot change the limits: %s", why.message);
	/* The kernel does not hold root to RLIMIT_NPROC. */
	if (first != LIMIT_PROCESSES || !geteuid())
		return err_set(err, "cannot enforce the %s limit%s: %s", limit_name(first),
			       first == LIMIT_PROCESSES ? " for root" : "", why.message);
	trace("limiting processes with RLIMIT_NPROC: %s", why.message);
	return limit_without_cgroups(limiter, amounts[LIMIT_PROCESSES], notes, err);
}

int limiter_apply(struct limiter *limiter, const struct sandbox_settings *settings,
		  struct strv *notes, struct error *err)
{
	int64_t wanted[LIMIT_KINDS];

	for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
		wanted[kind] = settings->limits[kind].amount;
	if (limit_by_kernel(limiter, wanted, notes, err) < 0)
		return -1;
	memcpy(limiter->amounts, wanted, sizeof(wanted));
	disk_watch_start(&limiter->disk, limiter->session, wanted[LIMIT_DISK]);
	auto_free char *size = units_size(limiter->disk.measured);
	if (limiter->disk.ceiling > wanted[LIMIT_DISK])
		strv_format(notes,
			    "The session takes %s, which is past its disk limit. It is stopped if "
			    "it grows.",
			    size);
	return 0;
}

static bool is_full_of_processes(const struct limiter *limiter)
{
	AUTO(proc_tree) tree = { 0 };
	int64_t count = 0;

	proc_tree_read(limiter->sandbox->keeper, &tree);
	VEC_EACH(process, &tree)
		count += process->threads;
	return count >= limiter->amounts[LIMIT_PROCESSES];
}

enum limit_kind limiter_find_hit(struct limiter *limiter, int status)
{
	enum limit_kind found = LIMIT_KINDS;

	for (enum limit_kind kind = LIMIT_MEMORY; kind < LIMIT_DISK; kind++) {
		int64_t hits = limiter->amounts[kind] && kind != LIMIT_CPUS
				       ? cgroup_scope_hits(&limiter->scope, kind)
				       : 0;

		if (hits > limiter->hits[kind] && found == LIMIT_KINDS)
			found = kind;
		limiter->hits[kind] = MAX(hits, limiter->hits[kind]);
	}
	if (found != LIMIT_KINDS || !status)
		return found;
	/* If the sandbox's first process was the one to be killed, the scope has gone with it. */
	if (limiter->amounts[LIMIT_MEMORY] && status == 128 + SIGKILL &&
	    access(limiter->scope.folder, F_OK) < 0)
		return LIMIT_MEMORY;
	return limiter->amounts[LIMIT_PROCESSES] && !limiter->scope.folder &&
			       is_full_of_processes(limiter)
		       ? LIMIT_PROCESSES
		       : LIMIT_KINDS;
}

char *limiter_explain(const struct limiter *limiter, enum limit_kind kind)
{
	static const char *const effects[LIMIT_KINDS] = {
		[LIMIT_MEMORY] = "a process was killed",
		[LIMIT_PROCESSES] = "no more could start",
		[LIMIT_DISK] = "it was stopped. Nothing was deleted"
	};
	auto_free char *amount = limit_describe(kind, limiter->amounts[kind]);

	return str_format(
		"The session met its %s limit of %s, so %s. To raise it: sessions allow %s --%s %s",
		limit_name(kind), amount, effects[kind], limiter->session->row.name,
		limit_option(kind), kind == LIMIT_PROCESSES ? "N" : "SIZE");
}

void limiter_free(struct limiter *limiter)
{
	cgroup_scope_free(&limiter->scope);
}

int64_t limiter_memory_folder_bytes(const struct sandbox_settings *settings)
{
	int64_t memory = settings->limits[LIMIT_MEMORY].amount / 2;
	int64_t disk = settings->limits[LIMIT_DISK].amount;

	return memory && disk ? MIN(memory, disk) : MAX(memory, disk);
}
