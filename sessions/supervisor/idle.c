#include "sessions/supervisor/idle.h"

#include <sys/param.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/agents/launch.h"
#include "worktree/files/listeners.h"

enum {
	MS = 1000,
	PARK_RETRY_MS = 60 * MS,
	FEEDBACK_EVERY_MS = 5 * 60 * MS,
};

static int64_t park_due(const struct server *server)
{
	int64_t since = delivery_idle_since(&server->delivery);
	int64_t after = server->config->park_after;

	if (since == NEVER || after == CONFIG_NO_LIMIT || server->stopping)
		return NEVER;
	after = MAX(MIN(after, INT32_MAX), 1) * MS;
	return MAX(since + after, server->park_tried_at + MIN(after, PARK_RETRY_MS));
}

static int64_t feedback_due(const struct server *server)
{
	int64_t since = delivery_idle_since(&server->delivery);

	return since == NEVER || !server->config->auto_feedback
		       ? NEVER
		       : MAX(since, server->feedback_asked_at) + FEEDBACK_EVERY_MS;
}

int64_t idle_deadline(const struct server *server)
{
	return MIN(park_due(server), feedback_due(server));
}

static bool has_listening_server(const struct server *server, const struct agent *agent)
{
	AUTO(ports) ports = { 0 };

	listeners_below(server->sandbox.keeper, path_basename(*agent->preset.command.items),
			&ports);
	return ports.len;
}

static bool may_park(const struct server *server)
{
	AUTO(agent) agent = { 0 };

	return !server->delivery.is_in_use && agent_load(server->session, &agent, NULL) == 0 &&
	       agent.record.agent && launch_resumes(&agent) &&
	       !has_listening_server(server, &agent);
}

static void ask_for_feedback(const struct server *server)
{
	auto_free char *self = path_self();
	auto_free char *id = str_format("%lld", (long long)server->session->row.id);
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const struct proc_spec spec = { .argv = ARGV(self, "feedback", "--auto", id),
					.env = proc_environ(),
					.cwd = "/" };

	if (self && null >= 0)
		proc_start_daemon(&spec, (const int[]){ null, null, null }, NULL);
}

bool idle_tick(struct server *server)
{
	int64_t now = clock_ms();

	if (feedback_due(server) <= now) {
		server->feedback_asked_at = now;
		ask_for_feedback(server);
	}
	if (park_due(server) > now)
		return false;
	server->park_tried_at = now;
	return may_park(server) &&
	       db_session_set_parked(&server->store->db, server->session->row.id, true, NULL) == 0;
}
