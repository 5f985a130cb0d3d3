#include "sessions/config/settings.h"

#include "sessions/doctor/check.h"

int check_settings(struct checkup *checkup, struct error *err)
{
	AUTO(config) config = { 0 };
	auto_error fault = { 0 };

	(void)err;
	if (settings_load(checkup->store, checkup->scope.repo.path, NULL, &config, &fault) < 0)
		finding_advise(checkup_found(checkup, "no session can start with these settings"),
			       fault.message, NULL);
	return 0;
}
