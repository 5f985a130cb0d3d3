#include "sandbox/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static const struct denial {
	int call;
	unsigned errnum;
} denials[] = {
	/* Keyrings are shared with the host. */
	{ SCMP_SYS(add_key), EPERM },
	{ SCMP_SYS(keyctl), EPERM },
	{ SCMP_SYS(request_key), EPERM },
	/* These watch or change the kernel itself. */
	{ SCMP_SYS(bpf), EPERM },
	{ SCMP_SYS(perf_event_open), EPERM },
	{ SCMP_SYS(userfaultfd), EPERM },
	{ SCMP_SYS(syslog), EPERM },
	{ SCMP_SYS(init_module), EPERM },
	{ SCMP_SYS(finit_module), EPERM },
	{ SCMP_SYS(delete_module), EPERM },
	{ SCMP_SYS(kexec_load), EPERM },
	{ SCMP_SYS(kexec_file_load), EPERM },
	/* A handle names a file whatever is mounted. */
	{ SCMP_SYS(open_by_handle_at), EPERM },
	/* Its operations pass no filter. Told that it is absent, programs do without. */
	{ SCMP_SYS(io_uring_setup), ENOSYS },
	{ SCMP_SYS(io_uring_enter), ENOSYS },
	{ SCMP_SYS(io_uring_register), ENOSYS },
	/* No other group has an id inside. Told of none, rsync and cp do not try to set one. */
	{ SCMP_SYS(getgroups), 0 },
	{ SCMP_SYS(getgroups32), 0 },
};

static int deny_calls(scmp_filter_ctx filter)
{
	int result = 0;

	for (size_t i = 0; i < ARRAY_LEN(denials) && result == 0; i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(denials[i].errnum),
					  denials[i].call, 0);
	return result;
}

/* The kernel ignores the high half of a request, so the rule must too. */
static int deny_ioctl(scmp_filter_ctx filter, scmp_datum_t request)
{
	return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
				SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, request));
}

/* Only these families are sure to stay in the network namespace; vsock, for one, does not. */
static int deny_socket_families(scmp_filter_ctx filter)
{
	const uint32_t action = SCMP_ACT_ERRNO(EAFNOSUPPORT);
	int result = seccomp_rule_add(filter, action, SCMP_SYS(socket), 1,
				      SCMP_A0(SCMP_CMP_GT, AF_NETLINK));

	for (scmp_datum_t family = 0; family < AF_NETLINK && result == 0; family++)
		if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
			result = seccomp_rule_add(filter, action, SCMP_SYS(socket), 1,
						  SCMP_A0(SCMP_CMP_EQ, family));
	return result;
}

/* Returns 0 or a negated errno, as libseccomp does. */
static int fill_and_load(scmp_filter_ctx filter)
{
	/* Any other architecture has call numbers that no rule here would match. */
	int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);

	/*
	 * The rules hold for 32-bit programs too. x86's socketcall hides the family from a filter,
	 * so libseccomp refuses every socket that is made that way.
	 */
	if (result == 0 && seccomp_arch_native() == SCMP_ARCH_X86_64)
		result = seccomp_arch_add(filter, SCMP_ARCH_X86);
	if (result == 0 && seccomp_arch_native() == SCMP_ARCH_AARCH64)
		result = seccomp_arch_add(filter, SCMP_ARCH_ARM);
	if (result == 0)
		result = deny_calls(filter);
	if (result == 0)
		result = deny_ioctl(filter, TIOCSTI);
	if (result == 0)
		result = deny_ioctl(filter, TIOCLINUX);
	if (result == 0)
		result = deny_socket_families(filter);
	return result == 0 ? seccomp_load(filter) : result;
}

int filter_install(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? fill_and_load(filter) : -ENOMEM;

	seccomp_release(filter);
	errno = -result;
	return result < 0 ? err_sys(err, "cannot install the seccomp filter") : 0;
}
