/* The checkout that a direct session works in. */
#include "base/str.h"
#include "sessions/doctor/check.h"
#include "worktree/private/direct.h"

int check_checkout(struct checkup *checkup, struct error *err)
{
	const struct session *session = checkup->session;
	auto_error fault = { 0 };

	(void)err;
	if (direct_check(&session->space, &fault) < 0)
		finding_advise(
			checkup_found(checkup, "%s", fault.message),
			"Put the checkout back, or let the session go, which touches no checkout.",
			str_format("sessions rm %lld", (long long)session->row.id));
	return 0;
}
