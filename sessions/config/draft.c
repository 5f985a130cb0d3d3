#include "sessions/config/draft.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

int draft_open(struct draft *draft, const char *path, enum config_author author, struct error *err)
{
	bool follow = author == AUTHOR_USER && fs_exists(AT_FDCWD, path);
	struct stat status;

	draft->author = author;
	draft->mode = author == AUTHOR_USER ? 0600 : 0644;
	draft->path = follow ? realpath(path, NULL) : str_dup(path);
	if (!draft->path)
		return err_sys(err, "cannot follow '%s'", path);
	auto_free char *folder = path_dirname(draft->path);
	const char *name = path_basename(draft->path);
	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	draft->lock = fs_open_dir(AT_FDCWD, folder, err);
	if (draft->lock < 0)
		return -1;
	/* Some network filesystems cannot lock a folder, and then the last writer wins. */
	(void)flock(draft->lock, LOCK_EX);
	if (!fs_exists(draft->lock, name))
		return 0;
	if (fs_read_beneath(draft->lock, name, CONFIG_MAX_BYTES, &draft->text, err) < 0)
		return err_wrap(err, "%s", draft->path);
	if (stat(draft->path, &status) < 0 || access(draft->path, W_OK) < 0)
		return err_sys(err, "cannot change '%s'", draft->path);
	draft->mode = status.st_mode & 0777;
	return 0;
}

int draft_save(const struct draft *draft, struct error *err)
{
	const struct buf *text = &draft->text;
	AUTO(config) scratch = { 0 };

	if (text->len > CONFIG_MAX_BYTES)
		return err_set(err, "%s would grow past %d KiB", draft->path,
			       CONFIG_MAX_BYTES / 1024);
	if (config_apply_as(&scratch, draft->author, draft->path, text->data, text->len, err) < 0)
		return err_hint(err, "Nothing was changed.");
	return fs_replace(AT_FDCWD, draft->path, text->data, text->len, draft->mode, err);
}

void draft_free(struct draft *draft)
{
	free(draft->path);
	buf_free(&draft->text);
	fd_close(&draft->lock);
}
