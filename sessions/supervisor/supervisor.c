#include "sessions/supervisor/supervisor.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/trace.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/policy/confine.h"
#include "sessions/store/measure.h"
#include "sessions/supervisor/gateway_process.h"
#include "sessions/supervisor/server.h"
#include "sessions/work/sync.h"
#include "worktree/private/home_points.h"

struct supervisor {
	struct store store;
	struct session session;
	int folder; /* the session's */
	struct lock live;
	struct config config;
	struct server server;
	struct gateway gateway;
	struct secret_owners owners;
};

static void supervisor_free(struct supervisor *self)
{
	secret_owners_free(&self->owners);
	gateway_free(&self->gateway);
	server_free(&self->server);
	config_free(&self->config);
	lock_free(&self->live);
	fd_close(&self->folder);
	session_free(&self->session);
	store_free(&self->store);
}

/* Off standard input, where every child would inherit it. */
static int take_first_client(struct error *err)
{
	struct stat st;

	if (fstat(STDIN_FILENO, &st) < 0 || !S_ISSOCK(st.st_mode))
		return err_usage(err, "'" SUPERVISOR_COMMAND "' is started by 'sessions run' and "
				      "'sessions exec', not by hand");
	auto_close int client = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (client < 0 || null < 0 || dup2(null, STDIN_FILENO) < 0)
		return err_sys(err, "cannot take over the client's socket");
	return fd_steal(&client);
}

static int catch_signals(struct server *server, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	server->signals = signalfd(-1, &set, SFD_CLOEXEC);
	return server->signals < 0 ? err_sys(err, "cannot watch for signals") : 0;
}

/* The gateway is set up while the mounts are made. If those fail, that is why it did. */
static int start_gateway(struct supervisor *self, const struct strv *notes, struct error *err)
{
	self->gateway = (struct gateway){ .store = &self->store,
					  .session = &self->session,
					  .config = &self->config,
					  .sandbox = &self->server.sandbox };
	strv_add_all(&self->gateway.notes, strv_argv(notes));
	int started = gateway_start(&self->gateway, err);
	return sandbox_await(&self->server.sandbox, err) < 0 ? -1 : started;
}

static int complete_sandbox(struct supervisor *self, struct error *err)
{
	AUTO(sandbox_policy) policy = { 0 };

	if (session_settings(&self->store, &self->session, &self->config, err) < 0)
		return -1;
	if (!self->session.row.sandboxed)
		return sandbox_start_unconfined(&self->server.sandbox, err);
	if (confine_policy(&self->store, &self->session, &self->config.sandbox, &policy,
			   &self->owners, err) < 0)
		return -1;
	policy.memory_folder_bytes = limiter_memory_folder_bytes(&self->config.sandbox);
	if (sandbox_confine(&self->server.sandbox, &policy, err) < 0 ||
	    start_gateway(self, &policy.notes, err) < 0)
		return -1;
	return limiter_apply(&self->server.limiter, &self->config.sandbox, &self->gateway.notes,
			     err);
}

static int go_live(struct supervisor *self, struct error *err)
{
	struct server *server = &self->server;

	/* This waits for a supervisor that no longer listens but has not finished. */
	if (lock_take(&self->live, &self->store, LOCK_LIVE, self->session.row.id, err) < 0 ||
	    catch_signals(server, err) < 0 ||
	    (self->session.row.sandboxed && sandbox_begin(&server->sandbox, err) < 0))
		return -1;
	/* Every git that could reach them has ended with the last sandbox. */
	if (self->session.row.sandboxed)
		session_clear_locks(&self->store, &self->session);
	home_points_clear(&self->session.space);
	syncer_open(&server->syncer, &self->store, &self->session);
	/* Before the policy: a commit that is taken in may change which secret files are tracked.
	 */
	syncer_sync_here(&server->syncer);
	if (complete_sandbox(self, err) < 0)
		return -1;
	server->listener = wire_listen(self->folder, SUPERVISOR_SOCKET, err);
	return server->listener < 0 ? -1 : 0;
}

/* Supervisors bind only under LOCK_CHANGE, so of several that start at once, one goes live. */
static int start(struct supervisor *self, int64_t id, bool *superfluous, struct error *err)
{
	AUTO(lock) change = { 0 };

	self->session.row.id = id;
	if (session_lock(&change, &self->store, &self->session, err) < 0 ||
	    session_require_ready(&self->session, err) < 0)
		return -1;
	self->folder = fs_open_dir(AT_FDCWD, self->session.space.dir, err);
	if (self->folder < 0)
		return -1;
	auto_close int rival = wire_connect(self->folder, SUPERVISOR_SOCKET, NULL);
	*superfluous = rival >= 0;
	return *superfluous ? 0 : go_live(self, err);
}

/* The last use of the database. Its waits for the disk pass beside the last sync. */
struct sign_off {
	struct async_task task;
	struct supervisor *supervisor;
	bool measures;
};

static void sign_off(struct async_task *task)
{
	const struct sign_off *self = CONTAINER_OF(task, struct sign_off, task);
	struct supervisor *supervisor = self->supervisor;
	auto_error err = { 0 };

	server_record_activity(&supervisor->server);
	if (self->measures && session_measure(&supervisor->store, &supervisor->session, &err) < 0)
		server_warn(&supervisor->server, "cannot measure the session: %s", err.message);
	db_free(&supervisor->store.db);
}

/* The last clients hear last, so that whatever they do next finds the session at rest. */
static void finish(struct supervisor *self)
{
	struct server *server = &self->server;
	/* After `exec`, the size is left to whoever next wants it. */
	struct sign_off last = { { .run = sign_off }, self, .measures = server->has_had_run };

	unlinkat(self->folder, SUPERVISOR_SOCKET, 0);
	fd_close(&server->listener);
	if (!last.measures)
		async_task_start(&last.task);
	sandbox_empty(&server->sandbox);
	secret_owners_end(&self->session.space, &self->owners);
	gateway_kill(&self->gateway);
	home_points_clear(&self->session.space);
	syncer_sync_here(&server->syncer);
	if (last.measures)
		sign_off(&last.task);
	gateway_free(&self->gateway);
	async_task_join(&last.task);
	secret_owners_settle(&self->session.space, &self->owners);
	/* In this order, a run that ends is never seen as `active` on its way to `done`. */
	lock_free(&self->live);
	lock_free(&server->run_lock);
	server_answer_all(server);
}

int supervisor_run(const char *store_root, int64_t session_id, struct error *err)
{
	AUTO(supervisor)
	self = {
		.folder = -1,
		.server = { .store = &self.store,
			    .session = &self.session,
			    .gateway = &self.gateway,
			    .config = &self.config,
			    .limiter = { .session = &self.session,
					 .sandbox = &self.server.sandbox },
			    .listener = -1,
			    .signals = -1 },
	};
	auto_close int client = take_first_client(err);
	bool superfluous = false;

	if (client < 0)
		return -1;
	trace_use_log();
	self.store.notify = trace_problem;
	if (store_open(&self.store, store_root, err) < 0 ||
	    start(&self, session_id, &superfluous, err) < 0) {
		lock_free(&self.live);
		if (wire_send(client, MESSAGE_FAILED, ARGV(err->message), NULL, 0, NULL) < 0)
			trace_problem(err->message);
		return EXIT_FAILURE;
	}
	if (superfluous)
		return wire_send(client, MESSAGE_RETRY, NULL, NULL, 0, err);
	server_admit(&self.server, fd_steal(&client), strv_argv(&self.gateway.notes));
	server_run(&self.server);
	finish(&self);
	return 0;
}
