#include "sessions/gateway/credentials/git_service.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/secrets.h"
#include "base/str.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/credentials/credentials.h"
#include "sessions/gateway/credentials/git_request.h"
#include "sessions/gateway/network/denials.h"
#include "sessions/pull_request/remotes.h"
#include "sessions/pull_request/route.h"
#include "sessions/store/locks.h"
#include "sessions/work/sync.h"
#include "worktree/private/pool.h"
#include "worktree/sync/push.h"

enum {
	MAX_CONNECTIONS = 16,
	PATIENCE_SECONDS = 30,
	REFS_MESSAGE_BYTES = 256 * 1024,
};

struct job {
	const struct gateway *gateway;
	int connection;
	struct repo repo; /* borrows its strings */
	struct wire_message message;
	struct git_request request;
	struct forge_access access;
	const struct forge_remote *remote;
};

static void job_free(struct job *job)
{
	forge_access_free(&job->access);
	git_request_free(&job->request);
	wire_message_free(&job->message);
}

static int send_refs(const struct job *job, struct buf *lines, struct error *err)
{
	auto_free char *text = buf_steal(lines);

	return wire_send(job->connection, GIT_REFS, ARGV(text), NULL, 0, err);
}

static int list(const struct job *job, struct error *err)
{
	const struct forge_remote *remote = job->remote;
	bool for_push = job->request.type == GIT_LIST_FOR_PUSH;
	bool elsewhere = for_push && !str_eq(remote->url, remote->push_url);
	AUTO(refs) refs = { 0 };
	auto_buf lines = { 0 };

	if (push_list(&job->repo, elsewhere ? remote->push_url : remote->name, NULL, &refs, err) <
	    0)
		return -1;
	VEC_EACH(ref, &refs) {
		bool is_head = str_eq(ref->name, "HEAD");

		if (for_push && (is_head || str_ends(ref->name, "^{}")))
			continue;
		if (is_head && ref->target)
			buf_format(&lines, "@%s HEAD\n", ref->target);
		else
			buf_format(&lines, "%s %s\n", ref->oid.hex, ref->name);
		if (lines.len > REFS_MESSAGE_BYTES && send_refs(job, &lines, err) < 0)
			return -1;
	}
	return send_refs(job, &lines, err);
}

/* The objects reach the session through the pool, which is its alternate. */
static int fetch(const struct job *job, struct error *err)
{
	const struct workspace *space = &job->gateway->session->space;

	if (push_fetch_objects(&job->repo, job->remote->name, &job->request.wanted, err) < 0)
		return -1;
	return pool_top_up(space->pool, space->common_dir, err);
}

static int save_commit(const struct job *job, struct error *err)
{
	const struct oid *commit = &job->request.commit;
	auto_free char *revision = str_format("%s^{commit}", commit->hex);
	AUTO(refs) mirrored = { 0 };
	struct oid found;

	if (session_fetch(job->gateway->store, job->gateway->session, &mirrored, err) < 0 ||
	    repo_resolve(&job->repo, revision, &found, err) < 0)
		return -1;
	if (!oid_eq(&found, commit))
		return err_set(err, "%.12s is not a commit on any of the session's branches",
			       commit->hex);
	return 0;
}

static int push(const struct job *job, struct error *err)
{
	const struct session *session = job->gateway->session;
	const struct git_request *request = &job->request;
	AUTO(route) route = { .unattended = true, .dry_run = request->type == GIT_CHECK_PUSH };
	AUTO(pull_record) record = { 0 };
	AUTO(lock) alone = { 0 };
	bool pushed = false;

	if (!oid_is_set(&request->commit))
		return err_refuse(err, "a session deletes nothing on a remote");
	if (lock_take(&alone, job->gateway->store, LOCK_PUSH, session->row.id, err) < 0 ||
	    pull_record_load(session, &record, err) < 0 ||
	    route_to(&job->access.context, session, &record, job->remote, request->ref, &route,
		     err) < 0 ||
	    save_commit(job, err) < 0)
		return -1;
	return route_push(&route, session, &request->commit, &record, &pushed, err);
}

/* The settings may have been tightened since the start. */
static int check_allowed(const struct gateway *gateway, struct error *err)
{
	AUTO(config) now = { 0 };

	if (credentials_check_git(&gateway->config->sandbox, err) < 0 ||
	    session_settings(gateway->store, gateway->session, &now, err) < 0)
		return -1;
	return credentials_check_git(&now.sandbox, err);
}

static int find_remote(struct job *job, struct error *err)
{
	const struct gateway *gateway = job->gateway;

	if (forge_access_open(&job->access, gateway->store, &gateway->config->forges,
			      job->repo.common_dir, err) < 0)
		return -1;
	VEC_EACH(remote, &job->access.remotes)
		if (str_eq(remote->name, job->request.remote))
			job->remote = remote;
	if (!job->remote)
		return err_set(err, "the host's repository has no remote called '%s'",
			       job->request.remote);
	return 0;
}

static int carry_out(struct job *job, struct error *err)
{
	if (wire_receive(job->connection, &job->message, err) < 0 ||
	    git_request_parse(&job->message, &job->request, err) < 0 ||
	    check_allowed(job->gateway, err) < 0 || find_remote(job, err) < 0)
		return -1;
	if (job->gateway->session->space.direct && job->request.type != GIT_LIST)
		return err_refuse(err, "a session made with --direct has a read-only .git, so "
				       "fetching and pushing are left to the user");
	if (job->request.ref)
		return push(job, err);
	return job->request.type == GIT_FETCH ? fetch(job, err) : list(job, err);
}

static void refuse(const struct job *job, const char *message)
{
	const struct git_request *request = &job->request;
	/* The lines after the first are advice for the host's side. */
	auto_free char *why = str_ndup(message, strcspn(message, "\n"));
	auto_free char *what = str_format("%s%s%s", request->remote, request->ref ? " " : "",
					  str_or(request->ref, ""));
	bool is_push = request->ref || request->type == GIT_LIST_FOR_PUSH;

	denials_record(&job->gateway->session->space,
		       is_push ? DENIAL_PUSH : DENIAL_FORBIDDEN_CONNECTION, what, why);
	wire_send(job->connection, GIT_REFUSED, ARGV(why), NULL, 0, NULL);
}

/* A push that the remote turns down has left all the same. Preparing one sends nothing. */
static void record(const struct job *job, bool allowed)
{
	const struct git_request *request = &job->request;
	bool is_push = request->ref || request->type == GIT_LIST_FOR_PUSH;
	auto_free char *target = str_format("%s%s%s", str_or(request->remote, ""),
					    request->ref ? " " : "", str_or(request->ref, ""));

	if (!allowed ||
	    (job->remote && request->type != GIT_CHECK_PUSH && request->type != GIT_LIST_FOR_PUSH))
		audit_record(&job->gateway->session->space, is_push ? AUDIT_PUSH : AUDIT_FETCH,
			     target, allowed);
}

static void serve(struct gateway *gateway, UNUSED struct listener *self, int connection)
{
	const struct session_row *row = &gateway->session->row;
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	AUTO(job) job = { .gateway = gateway, .connection = connection };
	auto_error err = { 0 };

	job.repo = (struct repo){ .common_dir = row->host_git_dir,
				  .git_dir = row->host_git_dir,
				  .path = row->repo_path,
				  .unattended = true };
	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	int result = carry_out(&job, &err);
	record(&job, !result || err.kind != ERROR_REFUSED);
	if (result == 0) {
		wire_send(connection, GIT_DONE, NULL, NULL, 0, NULL);
	} else if (err.kind == ERROR_REFUSED) {
		refuse(&job, err.message);
	} else {
		auto_free char *why = secret_redact(err.message);

		wire_send(connection, GIT_FAILED, ARGV(why), NULL, 0, NULL);
	}
}

static void turn_away(struct listener *self, int connection)
{
	auto_free char *why =
		str_format("%zu fetches and pushes are under way, which is the limit: try again",
			   self->max_connections);

	wire_send(connection, GIT_FAILED, ARGV(why), NULL, 0, NULL);
}

int git_service_open(struct gateway *gateway, struct error *err)
{
	int socket = wire_listen(gateway->folder, GIT_SOCKET, err);

	if (socket < 0)
		return -1;
	struct listener *listener = mem_alloc(sizeof(*listener));
	*listener = (struct listener){ .socket = socket,
				       .max_connections = MAX_CONNECTIONS,
				       .serve = serve,
				       .turn_away = turn_away };
	gateway_add(gateway, listener);
	return 0;
}
