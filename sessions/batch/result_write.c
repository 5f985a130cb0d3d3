#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/units.h"
#include "sessions/batch/result.h"
#include "sessions/terminal/log.h"
#include "worktree/files/size.h"
#include "worktree/git/operation.h"
#include "worktree/private/snapshot.h"

/* Of each ignored file or folder. What is larger is nearly always installed or built. */
enum { MAX_IGNORED_BYTES = 20 * 1024 * 1024 };

struct writer {
	const struct session *session;
	struct confined_git confined;
	int dir;
	cJSON *status;
	struct strv notes;
};

static void writer_free(struct writer *writer)
{
	confined_git_free(&writer->confined);
	cJSON_Delete(writer->status);
	strv_free(&writer->notes);
}

static void record_size(struct writer *writer, const char *name)
{
	struct stat st = { 0 };

	fstatat(writer->dir, name, &st, 0);
	json_add_int(cJSON_GetObjectItemCaseSensitive(writer->status, "sizes"), name, st.st_size);
}

static int put(struct writer *writer, const char *name, const struct buf *content,
	       struct error *err)
{
	if (fs_create(writer->dir, name, content->data, content->len, 0600, err) < 0)
		return -1;
	record_size(writer, name);
	return 0;
}

/* `paths` are records below `folder`, which is a path inside. */
static int put_tar(struct writer *writer, const char *name, const char *folder,
		   const struct buf *paths, struct error *err)
{
	auto_close int file =
		openat(writer->dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file < 0)
		return err_sys(err, "cannot create '%s'", name);
	if (confined_git_run_program(
		    &writer->confined,
		    (struct proc_spec){ .argv = ARGV("tar", "--create", "--file=-", "--sparse",
						     "--directory", folder, "--anchored",
						     "--exclude=objects/info/alternates", "--null",
						     "--verbatim-files-from", "--files-from=-"),
					.input = paths,
					.output_fd = &file },
		    err) < 0)
		return -1;
	record_size(writer, name);
	return 0;
}

static int put_commits(struct writer *writer, struct error *err)
{
	const struct workspace *space = &writer->session->space;
	const char *operation = operation_in_progress(space->private_git_dir);
	AUTO(snapshot) snapshot = { 0 };
	auto_free char *staged = NULL;
	auto_buf paths = { 0 };
	auto_buf refs = { 0 };

	if (snapshot_take(&writer->confined, &snapshot, err) < 0)
		return -1;
	refs_format(&snapshot.own, &refs);
	json_add_string(writer->status, "refs", buf_str(&refs));
	json_add_string(writer->status, "branch", space->branch);
	json_add_string(writer->status, "headRef", snapshot.head.ref);
	json_add_string(writer->status, "head", str_or(snapshot.head.oid.hex, space->base_commit));
	git_line(&writer->confined.git, ARGV("write-tree"), &staged, NULL);
	json_add_string(writer->status, "staged", staged);
	if (operation || !staged)
		strv_format(&writer->notes,
			    "%s was under way. Its files came back, but not its state.",
			    operation ? operation : "A merge");
	for (const char *const *name = ARGV("objects", "logs", "lfs"); *name; name++)
		if (fs_has(space->private_git_dir, *name))
			buf_add_record(&paths, *name);
	return put_tar(writer, RESULT_GIT, workspace_git_inside(space), &paths, err);
}

static int list_files(struct writer *writer, const char *const *args, struct strv *paths,
		      struct error *err)
{
	auto_buf out = { 0 };

	if (git_run(&writer->confined.git, err, .args = args,
		    .env = ARGV(writer->confined.scratch_index), .out = &out) < 0)
		return -1;
	strv_add_records(paths, &out);
	return 0;
}

/* Against an index of HEAD's own, in which no flag hides a change. */
static int put_files(struct writer *writer, struct error *err)
{
	const char *top = writer->session->space.tree;
	auto_close int tree = fs_open_dir(AT_FDCWD, top, err);
	auto_strv ignored = { 0 };
	auto_strv changed = { 0 };
	auto_buf deleted = { 0 };
	auto_buf paths = { 0 };

	if (tree < 0 ||
	    list_files(writer, ARGV("read-tree", json_get_string(writer->status, "head")), &changed,
		       err) < 0 ||
	    list_files(writer,
		       ARGV("ls-files", "-z", "--modified", "--others", "--exclude-standard"),
		       &changed, err) < 0 ||
	    list_files(writer,
		       ARGV("ls-files", "-z", "--others", "--ignored", "--directory",
			    "--exclude-standard"),
		       &ignored, err) < 0)
		return -1;
	VEC_EACH(path, &changed) {
		if (!fs_exists(tree, *path) || (fs_is_dir(tree, *path) && !str_ends(*path, "/")))
			buf_add_record(&deleted, *path);
		if (fs_exists(tree, *path))
			buf_add_record(&paths, *path);
	}
	VEC_EACH(path, &ignored) {
		int64_t bytes = size_unshared(tree, *path);
		auto_free char *size = units_size(bytes);

		if (bytes <= MAX_IGNORED_BYTES)
			buf_add_record(&paths, *path);
		else
			strv_format(&writer->notes,
				    "Not brought back, since it is ignored and takes %s: %s", size,
				    *path);
	}
	return put(writer, RESULT_DELETED, &deleted, err) < 0
		       ? -1
		       : put_tar(writer, RESULT_FILES, top, &paths, err);
}

static int put_conversation(struct writer *writer, struct error *err)
{
	AUTO(takeover) conversation = { 0 };
	auto_error why = { 0 };

	if (!writer->session->row.agent)
		return 0;
	if (takeover_from_session(&conversation, writer->session, &why) < 0) {
		strv_format(&writer->notes, "The conversation did not come back: %s.", why.message);
		return 0;
	}
	json_add_string(writer->status, "conversation", conversation.id);
	return put(writer, RESULT_CONVERSATION, &conversation.content, err);
}

static int put_work(struct writer *writer, struct error *err)
{
	auto_buf log = { 0 };

	log_tail(writer->session, RESULT_LOG_BYTES, &log);
	if (confined_git_open(&writer->confined, &writer->session->space, NULL, SANDBOX_READ, err) <
		    0 ||
	    put_commits(writer, err) < 0 || put_files(writer, err) < 0 ||
	    put_conversation(writer, err) < 0)
		return -1;
	return put(writer, RESULT_LOG, &log, err);
}

int result_write(struct store *store, const struct batch_task *task, int dir, struct error *err)
{
	AUTO(session) session = { 0 };
	AUTO(writer) writer = { .session = &session, .dir = dir, .status = json_object() };

	json_add_int(writer.status, "exitCode", task->exit_code);
	json_add_string(writer.status, "detail", task->detail);
	json_add_int(writer.status, "seconds", task->ended_at - task->started_at);
	json_add_object(writer.status, "sizes");
	if (task->session_id && (session_load(store, task->session_id, &session, err) < 0 ||
				 put_work(&writer, err) < 0))
		return -1;
	json_add_strings(writer.status, "notes", &writer.notes);
	auto_free char *text = json_print(writer.status);
	return fs_create(dir, RESULT_STATUS, text, strlen(text), 0600, err);
}
