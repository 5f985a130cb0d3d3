#include "sessions/finish/check.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/config/settings.h"
#include "sessions/finish/fork.h"
#include "sessions/finish/intents.h"
#include "sessions/lifecycle/create.h"
#include "sessions/run/setup.h"
#include "sessions/work/check_record.h"
#include "sessions/work/outlook.h"
#include "worktree/checkpoint/as_committed.h"

#define LOG "check.log"

enum { SHOWN_BYTES = 8 * 1024 };

int check_load_settings(const struct store *store, const struct session *session,
			struct config *config, struct error *err)
{
	if (settings_load(store, session->row.repo_path, NULL, config, err) < 0)
		return -1;
	if (!strv_has(&config->untrusted, "check"))
		return 0;
	error_set(err, ERROR_REFUSED, "this repository's `check` is not trusted as it stands");
	return err_hint(err, "Read it, and accept it: sessions trust");
}

struct scratch {
	struct store *store;
	void (*notify)(const char *text);
	struct intent intent;
	struct config config;
	struct session session;
};

static void scratch_free(struct scratch *scratch)
{
	if (scratch->store) {
		scratch->store->notify = scratch->notify;
		intent_end(&scratch->intent, scratch->store);
	}
	config_free(&scratch->config);
	session_free(&scratch->session);
}

static int scratch_make(struct scratch *scratch, struct store *store, const struct session *source,
			const char *commit, enum warmth warmth, struct error *err)
{
	AUTO(policy_flags) flags = { 0 };
	AUTO(scope) scope = { 0 };

	/* What `new` says of a tree has been said of the session's own. */
	*scratch = (struct scratch){ .store = store, .notify = store->notify };
	if (intent_begin_scratch(&scratch->intent, store, source, err) < 0 ||
	    session_flags_load(source, &flags, err) < 0)
		return -1;
	store->notify = NULL;
	flags.check = true;
	flags.no_sandbox = false;
	fork_scope(source, &scope);
	if (settings_load(store, source->row.repo_path, &flags, &scratch->config, err) < 0)
		return -1;
	const char *name = path_basename(scratch->intent.path);
	const struct start_request request = { .name = name,
					       .branch = name,
					       .base = source->row.base,
					       .commit = commit,
					       .is_offline = true,
					       .mode = MODE_CLONE,
					       .sandboxed = source->row.sandboxed ||
							    scratch->config.sandbox.enabled.on,
					       .warm = warmth,
					       .flags = &flags,
					       .config = &scratch->config };
	return session_create(store, &scope, &request, &scratch->session, err);
}

static char *read_end(int log, off_t from)
{
	off_t end = lseek(log, 0, SEEK_END);
	auto_buf text = { 0 };

	lseek(log, MAX(from, end - SHOWN_BYTES), SEEK_SET);
	fs_read_fd(log, SHOWN_BYTES, &text, NULL);
	for (size_t i = 0; i < text.len; i++)
		if (!text.data[i] || text.data[i] == '\r')
			text.data[i] = ' ';
	return text_printable_lines(buf_str(&text));
}

static int run_commands(struct scratch *scratch, const struct session *source,
			const struct config *config, struct check_result *result, struct error *err)
{
	auto_free char *path = path_join(source->space.dir, LOG);
	auto_close int log = open(path, O_RDWR | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	auto_strv commands = { 0 };
	int status = 0;

	if (log < 0)
		return err_sys(err, "cannot create '%s'", path);
	if (!scratch->config.sandbox.review)
		strv_add_all(&commands, strv_argv(&config->setup));
	strv_add_all(&commands, strv_argv(&config->check));
	VEC_EACH(command, &commands) {
		off_t from = lseek(log, 0, SEEK_END);

		if (setup_exec(scratch->store, &scratch->session, *command, NULL, log, &status,
			       err) < 0)
			return err_wrap(err, "cannot start the check");
		if (status == 0)
			continue;
		result->failure = str_format("`%s` ended with status %d", *command, status);
		result->output = read_end(log, from);
		return 0;
	}
	result->passed = true;
	return 0;
}

static int update_outlook(struct store *store, const struct session *session, struct error *err)
{
	AUTO(session_capture) now = { 0 };

	return session_capture_take(&now, store, session, err) < 0
		       ? -1
		       : outlook_update(store, &now, err);
}

/* The dependencies come last, since they must suit the lock files as the work has left them. */
static int copy_work(struct scratch *scratch, const struct session *source,
		     const struct config *config, struct oid *tree, struct error *err)
{
	const struct workspace *space = &scratch->session.space;
	AUTO(session_capture) now = { 0 };
	AUTO(warm) warm = { .warmth = scratch->config.sandbox.review
					      ? WARM_NONE
					      : MIN(config->warm, WARM_DEPENDENCIES) };

	if (session_capture_take(&now, scratch->store, source, err) < 0 ||
	    as_committed(&now.capture, 0, tree, err) < 0 ||
	    fork_copy_work(scratch->store, &scratch->session, &now.capture.vault,
			   &now.capture.state, err) < 0)
		return -1;
	warm.denied = now.capture.denied;
	return warm_copy(space, &warm, err);
}

int check_session(struct store *store, const struct session *session, const struct config *config,
		  struct check_result *result, struct error *err)
{
	AUTO(scratch) scratch = { 0 };
	struct oid tree;

	if (session_require_checkpoints(session, "check", err) < 0 ||
	    scratch_make(&scratch, store, session, session->row.base_commit, WARM_NONE, err) < 0 ||
	    copy_work(&scratch, session, config, &tree, err) < 0 ||
	    run_commands(&scratch, session, config, result, err) < 0 ||
	    check_record_save(session, config, &tree, &tree, result->passed, err) < 0)
		return -1;
	return update_outlook(store, session, err);
}

static int tree_of(const struct session *session, const struct oid *commit, struct oid *tree,
		   struct error *err)
{
	auto_free char *revision = str_format("%s^{tree}", commit->hex);
	AUTO(git) host = git_on_host(session->space.common_dir);

	return git_resolve(&host, revision, tree, err);
}

int check_commit(struct store *store, const struct session *session, const struct config *config,
		 const struct oid *own, const struct oid *commit, struct check_result *result,
		 struct error *err)
{
	AUTO(scratch) scratch = { 0 };
	struct oid own_tree;
	struct oid tree;

	if (tree_of(session, own, &own_tree, err) < 0 || tree_of(session, commit, &tree, err) < 0)
		return -1;
	result->passed = check_record_for(session, config, &tree, false) == CHECK_PASSED;
	if (result->passed)
		return 0;
	if (scratch_make(&scratch, store, session, commit->hex, config->warm, err) < 0 ||
	    run_commands(&scratch, session, config, result, err) < 0 ||
	    check_record_save(session, config, &own_tree, &tree, result->passed, err) < 0)
		return -1;
	return update_outlook(store, session, err);
}

void check_result_free(struct check_result *result)
{
	free(result->failure);
	free(result->output);
	*result = (struct check_result){ 0 };
}
