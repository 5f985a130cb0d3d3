#include "sessions/store/row_backup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

#define BACKUP_FILE "label"

enum { BACKUP_LIMIT = 1024 * 1024 };

static void add_text(struct buf *backup, const char *key, const char *text)
{
	if (!text)
		return;
	buf_format(backup, "%s=", key);
	buf_add_record(backup, text);
}

static void add_number(struct buf *backup, const char *key, int64_t number)
{
	auto_free char *text = str_format("%lld", (long long)number);

	add_text(backup, key, text);
}

static void format(const struct session_row *row, struct buf *backup)
{
	add_number(backup, "id", row->id);
	add_text(backup, "name", row->name);
	add_text(backup, "mode", session_mode_name(row->mode));
	add_text(backup, "state", session_state_name(row->state));
	add_text(backup, "repo", row->repo_path);
	add_text(backup, "git_dir", row->host_git_dir);
	add_text(backup, "tree", row->tree);
	add_text(backup, "link", row->link);
	add_text(backup, "branch", row->branch);
	add_text(backup, "base", row->base);
	add_text(backup, "base_commit", row->base_commit);
	add_text(backup, "removal_reason", row->removal_reason);
	add_text(backup, "agent", row->agent);
	add_text(backup, "prompt", row->prompt);
	add_number(backup, "pool", row->pool_id);
	add_number(backup, "owns_branch", row->owns_branch);
	add_number(backup, "sandboxed", row->sandboxed);
	add_number(backup, "pinned", row->pinned);
	add_number(backup, "adopted", row->adopted);
	add_number(backup, "removed_at", row->removed_at);
	add_number(backup, "created_at", row->created_at);
}

int row_backup_begin_folder(const char *dir, struct error *err)
{
	auto_free char *path = path_join(dir, DISPOSABLE_MARKER);

	if (fs_mkdirs(AT_FDCWD, dir, 0700, err) < 0)
		return -1;
	return fs_exists(AT_FDCWD, path) ? 0 : fs_create(AT_FDCWD, path, "", 0, 0600, err);
}

int row_backup_save(const char *dir, const struct session_row *row, struct error *err)
{
	auto_free char *disposable = path_join(dir, DISPOSABLE_MARKER);
	auto_free char *path = path_join(dir, BACKUP_FILE);
	bool first = fs_exists(AT_FDCWD, disposable);
	auto_buf backup = { 0 };

	format(row, &backup);
	if (fs_replace(AT_FDCWD, first ? disposable : path, backup.data, backup.len, 0600, err) < 0)
		return -1;
	if (first && rename(disposable, path) < 0)
		return err_sys(err, "cannot write '%s'", path);
	return fs_sync_dir(AT_FDCWD, dir, err) < 0 || (first && flush_parent(dir, err) < 0) ? -1
											    : 0;
}

int row_backup_give_up(const char *dir, struct error *err)
{
	auto_free char *disposable = path_join(dir, DISPOSABLE_MARKER);
	auto_free char *path = path_join(dir, BACKUP_FILE);

	if (rename(path, disposable) < 0 && errno != ENOENT)
		return err_sys(err, "cannot rename '%s'", path);
	return row_backup_begin_folder(dir, err) < 0 ? -1 : fs_sync_dir(AT_FDCWD, dir, err);
}

bool row_backup_is_disposable(const char *dir)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);

	return fd >= 0 && fs_exists(fd, DISPOSABLE_MARKER) && !fs_exists(fd, BACKUP_FILE);
}

static bool says(const struct buf *backup, const struct session_row *row)
{
	auto_buf wanted = { 0 };

	format(row, &wanted);
	return backup->len == wanted.len &&
	       memcmp(backup->data, buf_str(&wanted), backup->len) == 0;
}

bool row_backup_is_current(const char *dir, const struct session_row *row)
{
	auto_free char *path = path_join(dir, BACKUP_FILE);
	auto_buf found = { 0 };

	return fs_read(AT_FDCWD, path, BACKUP_LIMIT, &found, NULL) == 0 && says(&found, row);
}

bool row_backup_is_same(const struct session_row *a, const struct session_row *b)
{
	auto_buf backup = { 0 };

	format(a, &backup);
	return says(&backup, b);
}

struct reader {
	struct strv records;
	bool whole;
};

static void reader_free(struct reader *reader)
{
	strv_free(&reader->records);
}

static const char *need(struct reader *reader, const char *key)
{
	const char *text = strv_get_env(&reader->records, key);

	reader->whole = reader->whole && text;
	return str_or(text, "");
}

static int64_t need_number(struct reader *reader, const char *key)
{
	int64_t number = 0;

	if (!str_to_int(need(reader, key), &number))
		reader->whole = false;
	return number;
}

static bool parse(struct reader *reader, struct session_row *row)
{
	row->id = need_number(reader, "id");
	row->name = str_dup(need(reader, "name"));
	row->repo_path = str_dup(need(reader, "repo"));
	row->host_git_dir = str_dup(need(reader, "git_dir"));
	row->tree = str_dup(need(reader, "tree"));
	row->link = str_dup(need(reader, "link"));
	row->branch = str_dup(need(reader, "branch"));
	row->base = str_dup(need(reader, "base"));
	row->base_commit = str_dup(need(reader, "base_commit"));
	row->removal_reason = str_dup(strv_get_env(&reader->records, "removal_reason"));
	row->agent = str_dup(strv_get_env(&reader->records, "agent"));
	row->prompt = str_dup(strv_get_env(&reader->records, "prompt"));
	row->pool_id = need_number(reader, "pool");
	row->owns_branch = need_number(reader, "owns_branch");
	row->sandboxed = need_number(reader, "sandboxed");
	row->pinned = need_number(reader, "pinned");
	row->adopted = need_number(reader, "adopted");
	row->removed_at = need_number(reader, "removed_at");
	row->created_at = need_number(reader, "created_at");
	row->last_active_at = time(NULL);
	return session_mode_parse(need(reader, "mode"), &row->mode) &&
	       session_state_parse(need(reader, "state"), &row->state) && reader->whole;
}

int row_backup_load(const char *dir, struct session_row *row, struct error *err)
{
	auto_free char *path = path_join(dir, BACKUP_FILE);
	AUTO(reader) reader = { .whole = true };
	auto_buf backup = { 0 };
	size_t offset = 0;

	if (fs_read(AT_FDCWD, path, BACKUP_LIMIT, &backup, err) < 0)
		return -1;
	for (const char *record; (record = buf_next_record(&backup, &offset));)
		strv_add(&reader.records, record);
	return parse(&reader, row) ? 0 : err_set(err, "'%s' is damaged", path);
}
