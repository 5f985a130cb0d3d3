#include "sessions/gateway/network.h"

int network_open(struct gateway *gateway, struct error *err)
{
	(void)gateway;
	(void)err;
	return 0;
}

void network_env(const struct sandbox_settings *settings, struct strv *env)
{
	(void)settings;
	(void)env;
}

int network_allow_for_now(struct gateway *gateway, const char *domain, struct error *err)
{
	(void)gateway;
	(void)domain;
	(void)err;
	return 0;
}

void network_registries_known(const struct store *store, struct strv *hosts)
{
	(void)store;
	(void)hosts;
}
