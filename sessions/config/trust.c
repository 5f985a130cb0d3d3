#include "sessions/config/trust.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/config.h"

/* The hash only finds the record, which starts with the whole path. */
static char *record_path(const char *store_root, const char *repo)
{
	return str_format("%s/trust/%016" PRIx64, store_root, str_hash(repo));
}

static void make_record(const char *repo, const struct buf *content, struct buf *record)
{
	buf_add_record(record, repo);
	if (content->len)
		buf_add(record, content->data, content->len);
}

static int compare_with_record(const char *store_root, const char *repo, struct repo_settings *file,
			       struct error *err)
{
	auto_free char *path = record_path(store_root, repo);
	auto_buf stored = { 0 };
	auto_buf wanted = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, CONFIG_MAX_BYTES + PATH_MAX, &stored, err) < 0)
		return -1;
	make_record(repo, &file->content, &wanted);
	file->was_trusted = true;
	file->trusted =
		stored.len == wanted.len && memcmp(buf_str(&stored), wanted.data, wanted.len) == 0;
	return 0;
}

int repo_settings_read(const char *store_root, const char *repo, struct repo_settings *file,
		       struct error *err)
{
	file->path = path_join(repo, REPO_SETTINGS_NAME);
	file->exists = fs_exists(AT_FDCWD, file->path);
	if (!file->exists)
		return 0;
	auto_close int repo_fd = fs_open_dir(AT_FDCWD, repo, err);
	if (repo_fd < 0)
		return -1;
	/* A link could lead into a session's tree, or show a private file in an error message. */
	if (fs_read_beneath(repo_fd, REPO_SETTINGS_NAME, CONFIG_MAX_BYTES, &file->content, err) < 0)
		return err_wrap(err, "%s must be a regular file of at most %d KiB", file->path,
				CONFIG_MAX_BYTES / 1024);
	return compare_with_record(store_root, repo, file, err);
}

void repo_settings_free(struct repo_settings *file)
{
	free(file->path);
	buf_free(&file->content);
	*file = (struct repo_settings){ 0 };
}

int trust_grant(const char *store_root, const char *repo, const struct buf *content,
		struct error *err)
{
	auto_free char *path = record_path(store_root, repo);
	auto_free char *folder = path_dirname(path);
	auto_buf record = { 0 };

	make_record(repo, content, &record);
	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	return fs_replace(AT_FDCWD, path, record.data, record.len, 0600, err);
}

int trust_revoke(const char *store_root, const char *repo, bool *was_trusted, struct error *err)
{
	auto_free char *path = record_path(store_root, repo);

	*was_trusted = unlink(path) == 0;
	return *was_trusted || errno == ENOENT ? 0 : err_sys(err, "cannot remove %s", path);
}
