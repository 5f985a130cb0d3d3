#include "base/path.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/work/sync.h"

static int upload_pack_run(const struct args *args, struct error *err)
{
	const char *dir = args_operand(args);
	auto_free char *sessions = path_dirname(dir);
	auto_free char *root = path_dirname(sessions);
	AUTO(store) store = { 0 };
	AUTO(session) session = { 0 };

	if (!store_exists(root))
		return err_set(err, "there is no session at '%s'", dir);
	if (store_open(&store, root, err) < 0 ||
	    session_load(&store, store_session_at(&store, dir), &session, err) < 0)
		return -1;
	return session_serve_fetch(&session, err);
}

const struct command cmd_upload_pack = {
	.name = "__upload-pack",
	.summary = "Serve a clone to `git fetch`, given the session's folder",
	.operand = OPERAND_PATH,
	.hidden = true,
	.run = upload_pack_run,
};
