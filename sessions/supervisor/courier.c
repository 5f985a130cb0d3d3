#include "sessions/supervisor/courier.h"

#include "sessions/supervisor/syncer.h"

void courier_open(struct courier *courier, struct store *store, const struct session *session)
{
	*courier = (struct courier){ .store = store, .session = session };
}

void courier_run_started(struct courier *courier, struct console *console)
{
	courier->console = console;
}

void courier_run_ended(struct courier *courier, int status, struct strv *next)
{
	(void)status;
	(void)next;
	courier->console = NULL;
}

int courier_fd(const struct courier *courier)
{
	(void)courier;
	return -1;
}

int64_t courier_deadline(const struct courier *courier)
{
	(void)courier;
	return NEVER;
}

void courier_tick(struct courier *courier, bool is_readable)
{
	(void)courier;
	(void)is_readable;
}

void courier_free(struct courier *courier)
{
	*courier = (struct courier){ 0 };
}
