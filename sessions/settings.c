#include "sessions/settings.h"

#include "base/path.h"

int session_settings(const struct store *store, const struct session *session,
		     struct config *config, struct error *err)
{
	(void)store;
	(void)session;
	return config_load(config, err);
}

char *session_flags_path(const struct session *session)
{
	return path_join(session->space.dir, "flags.json");
}
