#include "sessions/gateway/requests/requests.h"

#include "sessions/gateway/network/network.h"
#include "sessions/gateway/requests/agent_messages.h"
#include "sessions/gateway/requests/request_check.h"
#include "sessions/gateway/requests/request_queue.h"
#include "sessions/gateway/requests/request_run.h"

static int serve_request(const struct agent_socket_call *call, struct error *err)
{
	AUTO(request) request = { 0 };
	AUTO(clearance) clearance = { 0 };

	if (request_parse(call->fields, &request, err) < 0)
		return -1;
	if (request_check_resolve(call->gateway->session, &request, err) < 0 ||
	    request_check_clear(call->gateway, &request, REQUEST_ASKED, &clearance, err) < 0)
		return err_wrap(err, "request refused");
	clearance_free(&clearance);
	if (request_queue_await(call, &request, err) < 0)
		return -1;
	/* The settings and the files may have changed while it waited. */
	if (request_check_clear(call->gateway, &request, REQUEST_APPROVED, &clearance, err) < 0)
		return err_wrap(err, "request approved, but refused now");
	if (request.domain)
		return network_allow_for_now(call->gateway, request.domain, err);
	return request_run_granted(call, &request, &clearance, err);
}

int requests_open(struct gateway *gateway, struct error *err)
{
	static const struct agent_socket_service services[] = {
		{ AGENT_SOCKET_REQUEST, serve_request },
		{ AGENT_SOCKET_NOTIFY, agent_messages_serve_notify },
		{ AGENT_SOCKET_SEND, agent_messages_serve_send },
		{ 0 },
	};

	return request_queue_open(gateway, err) < 0 ? -1
						    : agent_socket_open(gateway, services, err);
}
