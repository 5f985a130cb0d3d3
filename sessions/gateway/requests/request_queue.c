#include "sessions/gateway/requests/request_queue.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/network/network.h"
#include "sessions/gateway/requests/agent_messages.h"
#include "sessions/gateway/requests/approvals.h"
#include "sessions/gateway/requests/request_check.h"
#include "sessions/gateway/requests/request_run.h"
#include "sessions/gateway/requests/signing.h"
#include "sessions/messages/status_socket.h"
#include "sessions/store/locks.h"

enum {
	ID_LETTERS = 12,
	MAX_ANSWERERS = 64,
};

enum answer {
	ANSWER_NONE,
	ANSWER_APPROVED,
	ANSWER_REJECTED,
};

/* On the stack of the thread that waits. */
struct waiter {
	const char *id;
	time_t asked_at;
	const struct request *request;
	int caller;
	int answered; /* an eventfd */
	enum answer answer;
};

struct request_queue {
	struct listener listener;
	char *socket_path;
	pthread_mutex_t mutex;                     /* for all below, and each waiter's answer */
	struct waiter *waiters[REQUEST_QUEUE_MAX]; /* oldest first */
	size_t count;
	struct lock asking; /* held while there are any */
};

/* Random, so that none returns in a later run, and none can be approved before it was seen. */
static char *make_id(int64_t session_id, struct error *err)
{
	static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
	char letters[ID_LETTERS + 1] = { 0 };

	if (getrandom(letters, ID_LETTERS, 0) != ID_LETTERS) {
		error_set_errno(err, "cannot make an id for the request");
		return NULL;
	}
	for (size_t i = 0; i < ID_LETTERS; i++)
		letters[i] = alphabet[(unsigned char)letters[i] % (sizeof(alphabet) - 1)];
	return str_format("%lld-%s", (long long)session_id, letters);
}

static int enlist(const struct gateway *gateway, struct waiter *waiter, struct error *err)
{
	struct request_queue *queue = gateway->queue;

	if (queue->count == REQUEST_QUEUE_MAX)
		return err_set(err,
			       "%d requests are already waiting, which is the limit: ask again "
			       "when one has been answered",
			       REQUEST_QUEUE_MAX);
	if (!queue->count && lock_take(&queue->asking, gateway->store, LOCK_ASKING,
				       gateway->session->row.id, err) < 0)
		return -1;
	queue->waiters[queue->count++] = waiter;
	status_socket_wake(gateway->session->space.dir);
	return 0;
}

static void strike(struct request_queue *queue, const struct waiter *waiter)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->count; i++)
		if (queue->waiters[i] != waiter)
			queue->waiters[kept++] = queue->waiters[i];
	queue->count = kept;
	if (!kept)
		lock_free(&queue->asking);
}

static bool was_withdrawn(const struct waiter *waiter)
{
	struct pollfd caller = { .fd = waiter->caller, .events = POLLIN };

	return poll(&caller, 1, 0) != 0;
}

static enum answer wait_for_answer(struct request_queue *queue, const struct waiter *waiter)
{
	struct pollfd fds[] = { { .fd = waiter->caller, .events = POLLIN },
				{ .fd = waiter->answered, .events = POLLIN } };

	if (wire_send(waiter->caller, AGENT_SOCKET_WAITING, ARGV(waiter->id), NULL, 0, NULL) == 0)
		TEMP_FAILURE_RETRY(poll(fds, ARRAY_LEN(fds), -1));
	pthread_mutex_lock(&queue->mutex);
	strike(queue, waiter);
	pthread_mutex_unlock(&queue->mutex);
	return was_withdrawn(waiter) ? ANSWER_NONE : waiter->answer;
}

/*
 * Tell the caller its request's id, and wait; meanwhile the session needs input. Succeeds only once
 * a person has approved, and fails if they reject it or the caller goes away.
 */
static int request_queue_await(const struct agent_socket_call *call, const struct request *request,
			       struct error *err)
{
	struct request_queue *queue = call->gateway->queue;
	auto_free char *id = make_id(call->gateway->session->row.id, err);
	auto_close int answered = eventfd(0, EFD_CLOEXEC);
	struct waiter waiter = { id, time(NULL), request, call->connection, answered, ANSWER_NONE };

	if (!id)
		return -1;
	if (answered < 0)
		return err_sys(err, "cannot wait for an answer");
	pthread_mutex_lock(&queue->mutex);
	int enlisted = enlist(call->gateway, &waiter, err);
	pthread_mutex_unlock(&queue->mutex);
	if (enlisted < 0)
		return -1;
	enum answer answer = wait_for_answer(queue, &waiter);
	status_socket_wake(call->gateway->session->space.dir);
	if (answer == ANSWER_APPROVED)
		return 0;
	return err_set(err, "request %s was %s", id,
		       answer == ANSWER_REJECTED ? "rejected by the user" : "withdrawn");
}

/* Copied first, so that a client that does not read holds up nobody else. */
static void send_list(struct request_queue *queue, int connection)
{
	struct strv entries[REQUEST_QUEUE_MAX] = { 0 };

	pthread_mutex_lock(&queue->mutex);
	size_t count = queue->count;
	for (size_t i = 0; i < count; i++) {
		strv_add(&entries[i], queue->waiters[i]->id);
		strv_format(&entries[i], "%lld", (long long)queue->waiters[i]->asked_at);
		request_encode(queue->waiters[i]->request, &entries[i]);
	}
	pthread_mutex_unlock(&queue->mutex);
	for (size_t i = 0; i < count; i++) {
		wire_send(connection, APPROVALS_ENTRY, strv_argv(&entries[i]), NULL, 0, NULL);
		strv_free(&entries[i]);
	}
}

/* Returns whether that request was still waiting. */
static bool give_answer(struct request_queue *queue, const char *id, enum answer answer)
{
	struct waiter *waiter = NULL;

	pthread_mutex_lock(&queue->mutex);
	for (size_t i = 0; i < queue->count; i++)
		if (str_eq(queue->waiters[i]->id, id) && !was_withdrawn(queue->waiters[i]))
			waiter = queue->waiters[i];
	if (waiter) {
		waiter->answer = answer;
		strike(queue, waiter);
		eventfd_write(waiter->answered, 1);
	}
	pthread_mutex_unlock(&queue->mutex);
	return waiter != NULL;
}

static bool obey(struct request_queue *queue, int connection, const struct wire_message *message)
{
	const char *id = *strv_argv(&message->fields);

	switch (message->type) {
	case APPROVALS_LIST:
		send_list(queue, connection);
		return true;
	case APPROVALS_APPROVE:
		return give_answer(queue, id, ANSWER_APPROVED);
	case APPROVALS_REJECT:
		return give_answer(queue, id, ANSWER_REJECTED);
	default:
		return false;
	}
}

static void serve(struct gateway *gateway, UNUSED struct listener *self, int connection)
{
	const struct wire_limits limits = { AGENT_SOCKET_MAX_BYTES, AGENT_SOCKET_PATIENCE_MS };
	AUTO(wire_message) message = { 0 };

	if (wire_receive_within(connection, limits, &message, NULL) < 0)
		return;
	bool known = obey(gateway->queue, connection, &message);
	wire_send(connection, known ? APPROVALS_DONE : APPROVALS_UNKNOWN, NULL, NULL, 0, NULL);
}

static void release(struct listener *self)
{
	auto_free struct request_queue *queue = CONTAINER_OF(self, struct request_queue, listener);

	unlink(queue->socket_path);
	free(queue->socket_path);
}

/* Sets gateway->pending. */
static int request_queue_open(struct gateway *gateway, struct error *err)
{
	const char *dir = gateway->session->space.dir;
	auto_close int folder = fs_open_dir(AT_FDCWD, dir, err);
	int socket = folder < 0 ? -1 : wire_listen(folder, APPROVALS_SOCKET, err);

	if (socket < 0)
		return -1;
	gateway->queue = mem_alloc(sizeof(*gateway->queue));
	*gateway->queue = (struct request_queue){ .listener = { .socket = socket,
								.max_connections = MAX_ANSWERERS,
								.serve = serve,
								.release = release },
						  .socket_path = path_join(dir, APPROVALS_SOCKET),
						  .mutex = PTHREAD_MUTEX_INITIALIZER };
	gateway_add(gateway, &gateway->queue->listener);
	return 0;
}

static int decide(const struct agent_socket_call *call, struct request *request,
		  struct clearance *clearance, struct error *err)
{
	if (request_check_resolve(call->gateway->session, request, err) < 0 ||
	    request_check_clear(call->gateway, request, REQUEST_ASKED, clearance, err) < 0)
		return err_wrap(err, "request refused");
	clearance_free(clearance);
	if (request_queue_await(call, request, err) < 0)
		return -1;
	/* The settings and the files may have changed while it waited. */
	if (request_check_clear(call->gateway, request, REQUEST_APPROVED, clearance, err) < 0)
		return err_wrap(err, "request approved, but refused now");
	return request->domain ? network_allow_for_now(call->gateway, request->domain, err) : 0;
}

/* Without the command's arguments and the reason, where a secret could be. */
static void record(const struct gateway *gateway, const struct request *request, bool allowed)
{
	auto_buf target = { 0 };

	buf_format(&target, "%s%s",
		   str_or(request->domain, str_or(*strv_argv(&request->command), "")),
		   request->outside ? " --outside" : "");
	VEC_EACH(path, &request->read)
		buf_format(&target, " --read %s", *path);
	VEC_EACH(path, &request->write)
		buf_format(&target, " --write %s", *path);
	audit_record(&gateway->session->space, AUDIT_REQUEST, buf_str(&target), allowed);
}

static int serve_request(const struct agent_socket_call *call, struct error *err)
{
	AUTO(request) request = { 0 };
	AUTO(clearance) clearance = { 0 };

	if (request_parse(call->fields, &request, err) < 0)
		return -1;
	int result = decide(call, &request, &clearance, err);
	record(call->gateway, &request, result == 0);
	return result < 0 || request.domain ? result
					    : request_run_granted(call, &request, &clearance, err);
}

int requests_open(struct gateway *gateway, struct error *err)
{
	static const struct agent_socket_service services[] = {
		{ AGENT_SOCKET_REQUEST, serve_request },
		{ AGENT_SOCKET_NOTIFY, agent_messages_serve_notify },
		{ AGENT_SOCKET_SEND, agent_messages_serve_send },
		{ AGENT_SOCKET_SIGN, signing_serve },
		{ 0 },
	};

	if (signing_open(gateway, err) < 0)
		return -1;
	return request_queue_open(gateway, err) < 0 ? -1
						    : agent_socket_open(gateway, services, err);
}
