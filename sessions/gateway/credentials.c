#include "sessions/gateway/credentials.h"

int credentials_open(struct gateway *gateway, struct error *err)
{
	(void)gateway;
	(void)err;
	return 0;
}

void credentials_env(const struct session *session, const struct sandbox_settings *settings,
		     struct strv *env)
{
	(void)session;
	(void)settings;
	(void)env;
}
