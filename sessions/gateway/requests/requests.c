#include "sessions/gateway/requests/requests.h"

#include "sessions/gateway/network/network.h"
#include "sessions/gateway/requests/agent_messages.h"
#include "sessions/gateway/requests/request_check.h"
#include "sessions/gateway/requests/request_queue.h"
#include "sessions/gateway/requests/request_run.h"

static int serve_request(const struct desk_call *call, struct error *err)
{
	AUTO(ask) ask = { 0 };
	AUTO(clearance) clearance = { 0 };

	if (ask_parse(call->fields, &ask, err) < 0)
		return -1;
	if (vet_resolve(call->gateway->session, &ask, err) < 0 ||
	    vet_clear(call->gateway, &ask, VET_ASKED, &clearance, err) < 0)
		return err_wrap(err, "request refused");
	clearance_free(&clearance);
	if (pending_await(call, &ask, err) < 0)
		return -1;
	/* The settings and the files may have changed while it waited. */
	if (vet_clear(call->gateway, &ask, VET_APPROVED, &clearance, err) < 0)
		return err_wrap(err, "request approved, but refused now");
	if (ask.domain)
		return network_allow_for_now(call->gateway, ask.domain, err);
	return granted_run(call, &ask, &clearance, err);
}

int requests_open(struct gateway *gateway, struct error *err)
{
	static const struct desk_service services[] = {
		{ DESK_REQUEST, serve_request },
		{ DESK_NOTIFY, post_serve_notify },
		{ DESK_SEND, post_serve_send },
		{ 0 },
	};

	return pending_open(gateway, err) < 0 ? -1 : desk_open(gateway, services, err);
}
