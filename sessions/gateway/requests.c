#include "sessions/gateway/requests.h"

int requests_open(struct gateway *gateway, struct error *err)
{
	(void)gateway;
	(void)err;
	return 0;
}
