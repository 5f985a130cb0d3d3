#include "sessions/gateway/network/published.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/wire.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/network/network.h"
#include "sessions/gateway/network/ports.h"

/* In the session's folder, which no sandbox shows. A connection is the whole request. */
#define PORTS_SOCKET "ports.sock"

enum reply { REPLY_NOTES = 1, REPLY_FAILED };
enum { MAX_CALLERS = 16 };

struct door {
	struct gateway *gateway;
	struct port_pair pair;
	struct listener *listener;
	struct door *next;
	bool is_closed; /* it is never freed while the gateway runs, since connections may still use
			   it */
};

struct published {
	struct listener listener;
	char *socket_path;
	pthread_mutex_t mutex; /* for the doors */
	struct door *doors;
};

static struct port_pair pair_of(const struct rule *rule)
{
	return (struct port_pair){ strchr(rule->text, ':') ? (int)strtol(rule->text, NULL, 10) : 0,
				   rule_port_inside(rule->text) };
}

static bool meets(const struct door *door, struct port_pair wanted)
{
	return !door->is_closed && door->pair.inside == wanted.inside &&
	       (!wanted.host || wanted.host == door->pair.host);
}

static int check_free_inside(const struct sandbox_settings *settings, int inside, struct error *err)
{
	bool is_taken = inside == NETWORK_PROXY_PORT;

	VEC_EACH(rule, &settings->host_ports)
		is_taken = is_taken || strtol(rule->text, NULL, 10) == inside;
	return is_taken ? err_set(err, "the proxy or a --host-port has port %d inside", inside) : 0;
}

/* Unless the rule names one, the host's port is the last start's, if that is free. */
static struct listener *listen_for(const struct session *session, struct port_pair *pair,
				   struct error *err)
{
	AUTO(port_pairs) earlier = { 0 };
	struct listener *listener = NULL;

	port_record_load(session, &earlier);
	VEC_EACH(old, &earlier)
		if (!pair->host && old->inside == pair->inside &&
		    (listener = ports_listen_outside(old, NULL))) {
			*pair = *old;
			return listener;
		}
	listener = ports_listen_outside(pair, err);
	if (!listener)
		error_append(err,
			     "Free it, or let a port be chosen: give new --port %d, or for an "
			     "existing session: "
			     "sessions allow %s --port %d",
			     pair->inside, session->row.name, pair->inside);
	return listener;
}

static void *attend(void *argument)
{
	struct door *door = argument;
	struct pollfd socket = { .fd = door->listener->socket, .events = POLLIN };

	while (poll(&socket, 1, -1) < 0 || socket.revents == POLLIN)
		gateway_accept(door->gateway, door->listener, socket.fd);
	return NULL;
}

/* Before the gateway is forked, its own loop takes a listener. Afterwards, a thread has to. */
static int open_door(struct published *self, struct gateway *gateway, struct port_pair pair,
		     struct strv *notes, struct error *err)
{
	struct listener *listener = listen_for(gateway->session, &pair, err);
	pthread_t thread;

	if (!listener)
		return -1;
	struct door *door = mem_alloc(sizeof(*door));
	*door = (struct door){ gateway, pair, listener, self->doors, false };
	self->doors = door;
	strv_format(notes, "port %d inside is at http://127.0.0.1:%d", pair.inside, pair.host);
	if (notes == &gateway->notes) {
		gateway_add(gateway, listener);
		return 0;
	}
	fcntl(listener->socket, F_SETFL, O_NONBLOCK);
	if (pthread_create(&thread, NULL, attend, door) != 0)
		return err_set(err, "cannot start a thread");
	return -pthread_detach(thread);
}

static void close_unwanted(struct published *self, const struct sandbox_settings *settings)
{
	for (struct door *door = self->doors; door; door = door->next) {
		bool is_wanted = false;

		VEC_EACH(rule, &settings->ports)
			is_wanted = is_wanted || meets(door, pair_of(rule));
		if (!is_wanted)
			shutdown(door->listener->socket, SHUT_RDWR);
		door->is_closed = !is_wanted;
	}
}

static int follow(struct published *self, struct gateway *gateway,
		  const struct sandbox_settings *settings, struct strv *notes, struct error *err)
{
	AUTO(port_pairs) pairs = { 0 };
	int result = 0;

	close_unwanted(self, settings);
	VEC_EACH(rule, &settings->ports) {
		struct port_pair wanted = pair_of(rule);
		const struct door *door = self->doors;

		while (door && !meets(door, wanted))
			door = door->next;
		if (!door && result == 0 &&
		    (check_free_inside(settings, wanted.inside, err) < 0 ||
		     open_door(self, gateway, wanted, notes, err) < 0))
			result = err_wrap(err, "--port %s", rule->text);
		else if (door || result == 0)
			*VEC_PUSH(&pairs) = (door ? door : self->doors)->pair;
	}
	if (!gateway->keeps_config)
		port_record_save(gateway->session, &pairs, NULL);
	return result;
}

static void serve(struct gateway *gateway, struct listener *listener, int connection)
{
	struct published *self = CONTAINER_OF(listener, struct published, listener);
	AUTO(config) config = { 0 };
	auto_error err = { 0 };
	auto_strv notes = { 0 };

	pthread_mutex_lock(&self->mutex);
	if (session_settings(gateway->store, gateway->session, &config, &err) == 0)
		follow(self, gateway, &config.sandbox, &notes, &err);
	pthread_mutex_unlock(&self->mutex);
	wire_send(connection, err.message ? REPLY_FAILED : REPLY_NOTES,
		  err.message ? ARGV(err.message) : strv_argv(&notes), NULL, 0, NULL);
}

static void release(struct listener *listener)
{
	auto_free struct published *self = CONTAINER_OF(listener, struct published, listener);

	while (self->doors) {
		auto_free struct door *door = self->doors;

		self->doors = door->next;
	}
	unlink(self->socket_path);
	free(self->socket_path);
}

int published_open(struct gateway *gateway, struct error *err)
{
	const char *dir = gateway->session->space.dir;
	auto_close int folder = fs_open_dir(AT_FDCWD, dir, err);
	int socket = folder < 0 ? -1 : wire_listen(folder, PORTS_SOCKET, err);

	if (socket < 0)
		return -1;
	struct published *self = mem_alloc(sizeof(*self));
	*self = (struct published){ .listener = { .socket = socket,
						  .max_connections = MAX_CALLERS,
						  .serve = serve,
						  .release = release },
				    .socket_path = path_join(dir, PORTS_SOCKET),
				    .mutex = PTHREAD_MUTEX_INITIALIZER };
	gateway_add(gateway, &self->listener);
	return follow(self, gateway, &gateway->config->sandbox, &gateway->notes, err);
}

int published_refresh(const struct session *session, struct strv *notes, struct error *err)
{
	auto_close int folder = fs_open_dir(AT_FDCWD, session->space.dir, NULL);
	auto_close int socket = folder < 0 ? -1 : wire_connect(folder, PORTS_SOCKET, NULL);
	AUTO(wire_message) reply = { 0 };

	if (socket < 0 || wire_receive(socket, &reply, NULL) < 0)
		strv_add(notes,
			 "The running sandbox did not answer, so ports apply at the next start.");
	else if (reply.type == REPLY_FAILED)
		return err_set(err, "%s", str_or(*strv_argv(&reply.fields), "unknown cause"));
	strv_add_all(notes, strv_argv(&reply.fields));
	return 0;
}
