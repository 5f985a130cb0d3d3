#include "sessions/ssh/export.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "sessions/ssh/fetch_protocol.h"
#include "sessions/work/sync.h"
#include "worktree/private/lfs.h"
#include "worktree/sync/remote_pack.h"

/* One session on its way out. */
struct consignment {
	const struct session *session;
	struct fetch_protocol *protocol;
	struct git git;
	struct oids known; /* commits that both ends have */
};

static void consignment_free(struct consignment *out)
{
	git_free(&out->git);
	oids_free(&out->known);
}

/* A repository that cannot be read here seems unrelated, unless the receiver has the base. */
static int offer(struct consignment *out, const struct oids *theirs, struct error *err)
{
	const struct session *session = out->session;
	auto_json cJSON *message = json_object();
	AUTO(oids) anchors = { 0 };
	struct oid base;

	oid_parse(&base, session->space.base_commit);
	oids_add(&anchors, &base);
	if (remote_pack_known(&out->git, theirs, &out->known, NULL) == 0 && !out->known.len)
		remote_pack_roots(&out->git, &base, &anchors, NULL);
	json_add_string(message, "name", session->row.name);
	json_add_string(message, "repository", session->row.repo_path);
	json_add_bool(message, "shares", out->known.len > 0);
	fetch_protocol_add_oids(message, "anchors", &anchors);
	return fetch_protocol_send(out->protocol, message, err);
}

/* Returns the pack. It fetches first, so that all it packs has passed this machine's check. */
static int pack_session(const struct store *store, struct consignment *out, cJSON *message,
			struct error *err)
{
	const struct session *session = out->session;
	AUTO(refs) mirrored = { 0 };

	if (session_require_ready(session, err) < 0 ||
	    session_fetch(store, session, &mirrored, err) < 0)
		return -1;
	auto_close int pack = remote_pack_spool(&out->git, err);
	if (pack < 0 || remote_pack_write(&out->git, &mirrored, &out->known, pack, err) < 0)
		return -1;
	fetch_protocol_add_refs(message, session->space.mirror, &mirrored);
	json_add_bool(message, "lfs", fs_has_dir(session->space.common_dir, LFS_OBJECTS));
	return fd_steal(&pack);
}

static int send_lfs_objects(struct consignment *out, struct error *err)
{
	auto_json cJSON *request = NULL;
	AUTO(oids) objects = { 0 };

	if (fetch_protocol_receive(out->protocol, &request, err) < 0)
		return -1;
	fetch_protocol_get_oids(request, "objects", &objects);
	VEC_EACH(object, &objects) {
		auto_free char *path = lfs_object_path(out->git.common_dir, object->hex);
		auto_close int file = open(path, O_RDONLY | O_CLOEXEC);
		auto_json cJSON *message = json_object();

		if ((file < 0 ? fetch_protocol_send(out->protocol, message, err)
			      : fetch_protocol_send_file(out->protocol, message, file, err)) < 0)
			return -1;
	}
	return 0;
}

static int deliver(const struct store *store, struct consignment *out, struct error *err)
{
	auto_json cJSON *message = json_object();
	auto_error failure = { 0 };
	auto_close int pack = pack_session(store, out, message, &failure);

	if (pack < 0) {
		json_add_string(message, "error", failure.message);
		return fetch_protocol_send(out->protocol, message, err);
	}
	if (fetch_protocol_send_file(out->protocol, message, pack, err) < 0)
		return -1;
	return send_lfs_objects(out, err);
}

static int export_one(const struct store *store, const struct session *session,
		      struct fetch_protocol *protocol, const struct oids *theirs, struct error *err)
{
	AUTO(consignment) out = { .session = session, .protocol = protocol };
	auto_json cJSON *reply = NULL;
	bool wanted = false;

	out.git = git_on_host(session->space.common_dir);
	if (offer(&out, theirs, err) < 0 || fetch_protocol_receive(protocol, &reply, err) < 0)
		return -1;
	json_get_bool(reply, "want", &wanted);
	fetch_protocol_get_oids(reply, "have", &out.known);
	return wanted ? deliver(store, &out, err) : 0;
}

int export_sessions(const struct store *store, const struct sessions *list, struct error *err)
{
	AUTO(fetch_protocol) protocol = { .in = STDIN_FILENO, .out = STDOUT_FILENO };
	auto_json cJSON *farewell = json_object();
	auto_json cJSON *greeting = NULL;
	AUTO(oids) theirs = { 0 };

	if (fetch_protocol_receive(&protocol, &greeting, err) < 0)
		return -1;
	fetch_protocol_get_oids(greeting, "have", &theirs);
	VEC_EACH(session, list)
		if (export_one(store, session, &protocol, &theirs, err) < 0)
			return -1;
	json_add_bool(farewell, "end", true);
	return fetch_protocol_send(&protocol, farewell, err);
}
