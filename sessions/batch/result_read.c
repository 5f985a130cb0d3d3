#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/agents/transcript.h"
#include "sessions/batch/result.h"
#include "sessions/store/measure.h"
#include "sessions/terminal/log.h"
#include "sessions/work/outlook.h"
#include "sessions/work/sync.h"
#include "worktree/private/snapshot.h"

#define REASON "sessions: take in a job's result"

enum { STATUS_LIMIT = 16 * 1024 * 1024, MAX_EXIT_CODE = 255 };

static int check_size(struct result *result, const char *name, struct error *err)
{
	int64_t expected = 0;
	struct stat st;

	if (!json_get_int(json_get(result->status, "sizes"), name, &expected) ||
	    fstatat(result->dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode) ||
	    st.st_size != expected)
		return err_set(err, "'%s' is missing or cut short", name);
	result->bytes += st.st_size;
	return 0;
}

int result_open(struct result *result, int dir, struct error *err)
{
	auto_buf text = { 0 };
	int64_t exit_code = 0;

	result->dir = dir;
	if (fs_read_beneath(dir, RESULT_STATUS, STATUS_LIMIT, &text, err) < 0 ||
	    json_parse(buf_str(&text), text.len, &result->status, err) < 0)
		return -1;
	if (!json_get_int(result->status, "exitCode", &exit_code) ||
	    exit_code < BATCH_NO_EXIT_CODE || exit_code > MAX_EXIT_CODE)
		return err_set(err, "it has no exit status");
	result->exit_code = (int)exit_code;
	result->detail = json_get_string(result->status, "detail");
	json_get_int(result->status, "seconds", &result->seconds);
	result->seconds = MAX(MIN(result->seconds, INT32_MAX), 0);
	result->has_work = !exit_code || json_get(result->status, "head");
	for (const char *const *name = ARGV(RESULT_GIT, RESULT_FILES, RESULT_DELETED, RESULT_LOG);
	     result->has_work && *name; name++)
		if (check_size(result, *name, err) < 0)
			return -1;
	return json_get(result->status, "conversation")
		       ? check_size(result, RESULT_CONVERSATION, err)
		       : 0;
}

void result_free(struct result *result)
{
	cJSON_Delete(result->status);
}

static int feed(const struct result *result, const struct confined_git *confined, const char *name,
		const char *const *argv, struct error *err)
{
	auto_close int file = fs_open_beneath(result->dir, name, O_RDONLY, err);

	if (file < 0 ||
	    confined_git_run_program(
		    confined, (struct proc_spec){ .argv = argv, .input_fd = &file }, err) < 0)
		return err_wrap(err, "cannot open '%s'", name);
	return 0;
}

static int extract(const struct result *result, const struct confined_git *confined,
		   const char *name, const char *folder, struct error *err)
{
	return feed(result, confined, name,
		    ARGV("tar", "--extract", "--file=-", "--no-same-owner", "--touch",
			 "--directory", folder),
		    err);
}

/* The job's own branch may have had another name. */
static const char *local_name(const struct result *result, const struct workspace *space,
			      const char *ref)
{
	return str_eq(ref, json_get_string(result->status, "branch")) ? space->branch : ref;
}

static int set_refs(const struct result *result, const struct confined_git *confined,
		    struct error *err)
{
	auto_free char *lines = str_dup(json_get_string(result->status, "refs"));
	const char *head_ref = json_get_string(result->status, "headRef");
	auto_buf transaction = { 0 };
	AUTO(snapshot) now = { 0 };
	AUTO(refs) refs = { 0 };
	struct oid head;

	if (!oid_parse(&head, str_or(json_get_string(result->status, "head"), "")) ||
	    (head_ref && !ref_name_valid(head_ref)))
		return err_set(err, "its HEAD is malformed");
	if (refs_parse(&refs, lines, err) < 0 || snapshot_take(confined, &now, err) < 0)
		return -1;
	VEC_EACH(ref, &refs) {
		const char *name = local_name(result, confined->space, ref->name);
		const struct oid before = snapshot_value(&now, name);

		refs_plan(&transaction, name, &before, &ref->oid);
	}
	if (refs_commit(&confined->git, &transaction, REASON, err) < 0 ||
	    git_run(&confined->git, err,
		    .args = head_ref ? ARGV("symbolic-ref", "HEAD",
					    local_name(result, confined->space, head_ref))
				     : ARGV("update-ref", "--no-deref", "HEAD", head.hex)) < 0)
		return -1;
	return git_run(&confined->git, err, .args = ARGV("read-tree", "--reset", "-u", head.hex),
		       .timeout_ms = PROC_NO_TIMEOUT);
}

static int put_work(const struct result *result, const struct workspace *space, struct error *err)
{
	const char *git_dir = workspace_git_inside(space);
	AUTO(confined_git) confined = { 0 };
	struct oid staged;

	if (!space->confined)
		return err_set(err, "a job's result is opened only in a session with a sandbox");
	/* The second time brings the reflogs back as they were, since moving a ref adds to its own.
	 */
	if (confined_git_open(&confined, space, NULL, SANDBOX_WRITE, err) < 0 ||
	    extract(result, &confined, RESULT_GIT, git_dir, err) < 0 ||
	    set_refs(result, &confined, err) < 0 ||
	    (strstr(str_or(json_get_string(result->status, "refs"), ""), " refs/stash\n") &&
	     extract(result, &confined, RESULT_GIT, git_dir, err) < 0) ||
	    feed(result, &confined, RESULT_DELETED, ARGV("xargs", "-0", "-r", "rm", "-rf", "--"),
		 err) < 0 ||
	    extract(result, &confined, RESULT_FILES, space->tree, err) < 0)
		return -1;
	if (!oid_parse(&staged, str_or(json_get_string(result->status, "staged"), "")))
		return 0;
	return git_run(&confined.git, err, .args = ARGV("read-tree", "--reset", staged.hex));
}

static int put_conversation(const struct result *result, struct store *store,
			    const struct session *session, struct error *err)
{
	AUTO(takeover) conversation = { str_dup(session->row.agent),
					str_dup(json_get_string(result->status, "conversation")),
					{ 0 } };
	AUTO(agent_record) record = { 0 };

	if (!conversation.agent)
		return 0;
	if (agent_record_load(session->space.dir, &record, err) < 0)
		return -1;
	str_set(&record.prompt, NULL);
	if (agent_record_save(session->space.dir, &record, err) < 0)
		return -1;
	if (!conversation.id || record.conversation)
		return 0;
	const struct transcript_format *format = transcript_format_of(conversation.agent, err);
	if (!format)
		return -1;
	if (!transcript_id_is_valid(conversation.id))
		return err_set(err, "its id is malformed");
	if (fs_read_beneath(result->dir, RESULT_CONVERSATION, TRANSCRIPT_LIMIT,
			    &conversation.content, err) < 0 ||
	    transcript_check(format, conversation.id, &conversation.content, err) < 0)
		return -1;
	return takeover_place(store, session, &conversation, err);
}

static int put_log(const struct result *result, const struct session *session,
		   const struct strv *notes, struct error *err)
{
	AUTO(log) log = LOG_CLOSED;
	auto_buf text = { 0 };

	if (fs_read_beneath(result->dir, RESULT_LOG, RESULT_LOG_BYTES, &text, err) < 0)
		return -1;
	VEC_EACH(note, notes)
		buf_format(&text, "%s\n", *note);
	log_open(&log, session);
	log_add(&log, buf_str(&text), text.len);
	return 0;
}

int result_apply(const struct result *result, struct store *store, struct session *session,
		 struct error *err)
{
	auto_error lost = { 0 };
	auto_error unsynced = { 0 };
	const cJSON *note = NULL;
	auto_strv notes = { 0 };

	cJSON_ArrayForEach(note, json_get_array(result->status, "notes"))
		strv_add(&notes, str_or(cJSON_GetStringValue(note), ""));
	session_checkpoint(store, session, CAUSE_START, &notes, NULL);
	if (put_work(result, &session->space, err) < 0)
		return -1;
	if (put_conversation(result, store, session, &lost) < 0)
		strv_format(&notes, "The conversation was not taken in: %s.", lost.message);
	if (session_sync(store, session, &unsynced) < 0)
		strv_add(&notes, unsynced.message);
	session_checkpoint(store, session, CAUSE_END, &notes, NULL);
	VEC_EACH(text, &notes)
		store_note(store, "%s: %s", session->row.name, *text);
	if (put_log(result, session, &notes, err) < 0 || session_measure(store, session, err) < 0 ||
	    db_session_set_run_seconds(&store->db, session->row.id, result->seconds, err) < 0)
		return -1;
	return db_session_set_run(&store->db, session->row.id, RUN_EXITED,
				  result->exit_code < 0 ? EXIT_FAILURE : result->exit_code, err);
}
