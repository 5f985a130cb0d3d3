#include "sessions/run/background_start.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/wire.h"
#include "sessions/messages/announce.h"
#include "sessions/run/setup.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/log.h"

enum message {
	MESSAGE_TASK = 1, /* the command, if it is no agent */
	MESSAGE_HEADLESS_TASK,
	MESSAGE_TAKEN,
};

enum { NOT_STARTED = 125 };

int background_start(const struct store *store, const struct session *session,
		     const struct task *task, struct error *err)
{
	auto_close int log = log_open_for_appending(session);
	AUTO(wire_message) reply = { 0 };
	int ends[2];

	if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot start the setup");
	auto_close int socket = ends[0];
	int started = store_start_daemon(store, session->row.id, BACKGROUND_START_COMMAND,
					 (const int[]){ ends[1], log, log }, err);
	close(ends[1]);
	if (started < 0 ||
	    wire_send(socket, task->headless ? MESSAGE_HEADLESS_TASK : MESSAGE_TASK,
		      task->agent.record.agent ? NULL : strv_argv(task->program), NULL, 0,
		      err) < 0 ||
	    wire_receive(socket, &reply, err) < 0)
		return err_wrap(err, "cannot start the setup (see 'sessions logs %s')",
				session->row.name);
	return 0;
}

static void note_in_log(const char *text)
{
	dprintf(STDERR_FILENO, "%s\n", text);
}

static int set_up_and_start(struct store *store, struct session *session, struct task *task,
			    struct error *err)
{
	AUTO(agent_record) record = { 0 };

	if (setup_run_all(store, session, err) < 0 ||
	    agent_record_load(session->space.dir, &record, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0)
		return -1;
	if (session->row.run != RUN_STARTED)
		return err_set(err, "the session was stopped during its setup");
	if (record.agent && task_prepare(task, store, session, err) < 0)
		return -1;
	store->notify = NULL;
	return task_start(task, store, session, &(struct client_result){ 0 }, err);
}

int background_start_run(const char *store_root, int64_t id, struct error *err)
{
	AUTO(store) store = { .notify = note_in_log };
	AUTO(wire_message) request = { 0 };
	AUTO(session) session = { 0 };
	AUTO(lock) setup = { 0 };

	/* Recorded as started, so that the session shows as failed if this process dies. */
	if (wire_receive(STDIN_FILENO, &request, err) < 0 ||
	    store_open(&store, store_root, err) < 0 ||
	    session_load(&store, id, &session, err) < 0 ||
	    lock_take(&setup, &store, LOCK_SETUP, id, err) < 0 ||
	    db_session_set_run(&store.db, id, RUN_STARTED, 0, err) < 0 ||
	    wire_send(STDIN_FILENO, MESSAGE_TAKEN, NULL, NULL, 0, err) < 0)
		return -1;
	AUTO(task) task = { .program = &request.fields,
			    .headless = request.type == MESSAGE_HEADLESS_TASK,
			    .detach = true };
	if (set_up_and_start(&store, &session, &task, err) == 0)
		return 0;
	dprintf(STDERR_FILENO, "sessions: %s\n", err->message);
	if (session_load(&store, id, &session, NULL) == 0 && session.row.run == RUN_STARTED &&
	    !lock_is_held(&store, LOCK_RUN, id)) {
		db_session_set_run(&store.db, id, RUN_EXITED, NOT_STARTED, NULL);
		announce(&session,
			 &(struct announcement){ .status = SESSION_FAILED,
						 .exit_code = NOT_STARTED },
			 NULL);
	}
	return NOT_STARTED;
}
