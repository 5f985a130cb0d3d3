#include "sessions/ssh/import.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/str.h"
#include "sessions/lifecycle/start.h"
#include "sessions/ssh/fetch_protocol.h"
#include "sessions/ssh/ssh.h"
#include "worktree/private/lfs.h"
#include "worktree/sync/remote_pack.h"
#include "worktree/sync/transfer.h"

/* A function that returns -1 ends the conversation. Less than that goes into arrival->failure. */
struct import {
	const char *host;
	struct fetch_protocol protocol;
	struct git git;
	struct oids recent; /* commits of which we have the whole history */
	struct strv taken;  /* the names that were wanted so far */
};

static void import_free(struct import *in)
{
	fetch_protocol_free(&in->protocol);
	git_free(&in->git);
	oids_free(&in->recent);
	strv_free(&in->taken);
}

/* What a ref's name cannot hold becomes %XX, so that different hosts stay different. */
static char *mirror_prefix(const char *name, const char *host)
{
	struct buf prefix = { 0 };

	buf_format(&prefix, "refs/sandboxes/%s@", name);
	for (const char *at = host; *at; at++) {
		bool harmless_dot = *at == '.' && at[1] && at[1] != '.' && !str_eq(at, ".lock");

		if (isalnum((unsigned char)*at) || strchr("-_@", *at) || harmless_dot)
			buf_add_char(&prefix, *at);
		else
			buf_format(&prefix, "%%%02X", (unsigned char)*at);
	}
	buf_add_char(&prefix, '/');
	return buf_steal(&prefix);
}

/* Fails unless the session belongs here. `shared` gets further commits that need not be sent. */
static int judge(struct import *in, const cJSON *offer, struct arrival *arrival,
		 struct oids *shared, struct error *err)
{
	const char *repository = str_or(json_get_string(offer, "repository"), "?");
	AUTO(oids) anchors = { 0 };
	AUTO(oids) known = { 0 };
	bool shares = false;

	json_get_bool(offer, "shares", &shares);
	fetch_protocol_get_oids(offer, "anchors", &anchors);
	if (remote_pack_known(&in->git, &anchors, &known, err) < 0)
		return -1;
	arrival->unrelated = !shares && !known.len && in->recent.len;
	if (arrival->unrelated) {
		error_set(err, ERROR_FAILURE,
			  "its repository there, '%s', shares no history with this one",
			  repository);
		return err_hint(err, "Fetch it in a clone of that repository. If this is a shallow "
				     "one, deepen it.");
	}
	if (strv_has(&in->taken, arrival->name)) {
		error_set(err, ERROR_FAILURE, "'%s' has a second session of that name", repository);
		return err_hint(err, "Choose the repository: sessions --host %s -C DIR fetch %s",
				in->host, arrival->name);
	}
	strv_add(&in->taken, arrival->name);
	/* An object may be left from a fetch that failed, without what it refers to. */
	if (known.len && transfer_check(&in->git, &known, &in->recent, NULL) == 0)
		oids_add_all(shared, &known);
	return 0;
}

static int receive_lfs_object(struct import *in, const struct oid *object, struct arrival *arrival,
			      struct error *err)
{
	auto_free char *writer = str_format("pid%d", getpid());
	auto_json cJSON *message = NULL;

	if (fetch_protocol_receive(&in->protocol, &message, err) < 0)
		return -1;
	if (!json_get(message, "bytes")) {
		arrival->lfs_lacking++;
		return 0;
	}
	auto_close int file = remote_pack_spool(&in->git, err);
	if (file < 0 || fetch_protocol_receive_file(&in->protocol, message, file, err) < 0)
		return -1;
	if (!arrival->failure.message &&
	    lfs_take(in->git.common_dir, object->hex, file, writer, &arrival->failure) < 0)
		error_prepend(&arrival->failure, "cannot save the LFS object %s", object->hex);
	return 0;
}

static int receive_lfs_objects(struct import *in, const struct oids *objects,
			       struct arrival *arrival, struct error *err)
{
	auto_json cJSON *request = json_object();

	fetch_protocol_add_oids(request, "objects", objects);
	if (fetch_protocol_send(&in->protocol, request, err) < 0)
		return -1;
	VEC_EACH(object, objects)
		if (receive_lfs_object(in, object, arrival, err) < 0)
			return -1;
	return 0;
}

/* The refs come last: a later fetch takes all that they reach for complete. */
static int receive(struct import *in, const struct oids *shared, struct arrival *arrival,
		   struct error *err)
{
	struct error *failure = &arrival->failure;
	auto_json cJSON *message = NULL;
	AUTO(oids) on_host = { 0 };
	AUTO(oids) large = { 0 };
	bool has_lfs = false;

	if (fetch_protocol_receive(&in->protocol, &message, err) < 0)
		return -1;
	if (json_get_string(message, "error")) {
		error_set(failure, ERROR_FAILURE, "%s", json_get_string(message, "error"));
		return 0;
	}
	auto_close int pack = remote_pack_spool(&in->git, err);
	if (pack < 0 ||
	    fetch_protocol_get_refs(message, arrival->prefix, &arrival->refs, err) < 0 ||
	    fetch_protocol_receive_file(&in->protocol, message, pack, err) < 0)
		return -1;
	json_get_bool(message, "lfs", &has_lfs);
	oids_add_all(&on_host, &in->recent);
	oids_add_all(&on_host, shared);
	if (remote_pack_unpack(&in->git, pack, &arrival->refs, &on_host, failure) == 0 && has_lfs)
		remote_pack_lfs_wanted(&in->git, &arrival->refs, &in->recent, &large, failure);
	if (receive_lfs_objects(in, &large, arrival, err) < 0)
		return -1;
	if (!failure->message &&
	    remote_pack_moves_submodule(&in->git, &arrival->refs, &on_host,
					&arrival->moves_submodule, failure) == 0)
		remote_pack_place(&in->git, arrival->prefix, &arrival->refs, failure);
	return 0;
}

static void arrival_free(struct arrival *arrival)
{
	free(arrival->name);
	free(arrival->prefix);
	refs_free(&arrival->refs);
	error_free(&arrival->failure);
}

static int answer(struct import *in, const cJSON *offer, struct arrivals *arrivals,
		  struct error *err)
{
	AUTO(arrival) arrival = { .name = str_dup(json_get_string(offer, "name")) };
	auto_json cJSON *reply = json_object();
	AUTO(oids) shared = { 0 };

	if (!arrival.name || names_check(arrival.name, NULL) < 0)
		return err_set(err, "it offered a session without a valid name");
	arrival.prefix = mirror_prefix(arrival.name, in->host);
	bool wanted = judge(in, offer, &arrival, &shared, &arrival.failure) == 0;
	json_add_bool(reply, "want", wanted);
	fetch_protocol_add_oids(reply, "have", &shared);
	if (fetch_protocol_send(&in->protocol, reply, err) < 0 ||
	    (wanted && receive(in, &shared, &arrival, err) < 0))
		return -1;
	if (arrival.failure.message)
		error_prepend(&arrival.failure, "cannot fetch '%s' from %s", arrival.name,
			      in->host);
	*VEC_PUSH(arrivals) = arrival;
	arrival = (struct arrival){ 0 };
	return 0;
}

static int converse(struct import *in, struct arrivals *arrivals, struct error *err)
{
	auto_json cJSON *greeting = json_object();

	fetch_protocol_add_oids(greeting, "have", &in->recent);
	if (fetch_protocol_send(&in->protocol, greeting, err) < 0)
		return -1;
	for (;;) {
		auto_json cJSON *offer = NULL;

		if (fetch_protocol_receive(&in->protocol, &offer, err) < 0)
			return -1;
		if (json_get(offer, "end"))
			return 0;
		if (answer(in, offer, arrivals, err) < 0)
			return -1;
	}
}

/* Returns our end of its standard input and output. */
static int dial(const char *host, const char *const *words, struct proc_child *ssh,
		struct error *err)
{
	struct ssh_call call = { .host = host, .words = words, .missing_status = EXIT_FAILURE };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot start ssh");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	if (ssh_start(&call, (int[]){ theirs, theirs, STDERR_FILENO }, ssh, err) < 0)
		return -1;
	return fd_steal(&ours);
}

int import_sessions(const char *common_dir, const char *host, const char *const *words,
		    struct arrivals *arrivals, int *status, struct error *err)
{
	struct proc_child ssh = { .done_fd = -1 };
	AUTO(import) in = { .host = host };
	auto_error broken = { 0 };

	in.git = git_on_host(common_dir);
	if (remote_pack_recent(&in.git, &in.recent, err) < 0)
		return -1;
	auto_close int line = dial(host, words, &ssh, err);
	if (line < 0)
		return -1;
	in.protocol.in = in.protocol.out = line;
	bool abandoned = converse(&in, arrivals, &broken) < 0 && broken.errnum != EPIPE;
	fd_close(&line);
	if (proc_finish(&ssh, abandoned, status, err) < 0)
		return -1;
	if (abandoned || (broken.message && *status == 0))
		return err_set(err, "cannot fetch from %s: %s", host, broken.message);
	return *status == SSH_FAILED ? ssh_failure(host, err) : 0;
}

void arrivals_free(struct arrivals *arrivals)
{
	VEC_EACH(arrival, arrivals)
		arrival_free(arrival);
	free(arrivals->items);
}
