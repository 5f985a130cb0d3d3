#include "sessions/agents/transcript_file.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "sessions/agents/home_files.h"

struct search {
	struct walker walker;
	const struct transcript_format *format;
	const char *id;
	const char *folder; /* the path of the one being walked */
	struct transcript_file *file;
};

int transcript_host_state(const struct transcript_format *format, char **state, struct error *err)
{
	const char *named = str_or(getenv(format->variable), NULL);

	if (!named && !path_home())
		return err_set(err, "there is no home folder: set HOME or %s", format->variable);
	*state = named ? str_dup(named) : path_join(path_home(), format->state);
	return 0;
}

static int read_entry(struct search *search, const struct walk_entry *entry, struct error *err)
{
	struct transcript_file *file = search->file;
	auto_free char *path = path_join(search->folder, entry->path);

	if (file->path)
		return err_set(err, "both '%s' and '%s' are its transcript: move one away",
			       file->path, path);
	if (str_ends(path, ".zst"))
		return err_set(err, "'%s' is compressed: unpack it with `zstd -d --rm`", path);
	if (!S_ISREG(entry->stat.stx_mode))
		return err_set(err, "'%s' is not a regular file", path);
	if (entry->stat.stx_size > TRANSCRIPT_LIMIT)
		return err_set(err, "'%s' is larger than %d MiB", path, TRANSCRIPT_LIMIT >> 20);
	if (fs_read_beneath(entry->dir_fd, entry->name, TRANSCRIPT_LIMIT, &file->content, err) < 0)
		return -1;
	if (transcript_check(search->format, search->id, &file->content, err) < 0)
		return err_wrap(err, "'%s' is not a transcript", path);
	file->path = STEAL(path);
	return 0;
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct search *search = CONTAINER_OF(self, struct search, walker);

	if (!transcript_is_named(search->format, entry->name, search->id))
		return WALK_ON;
	return read_entry(search, entry, err) < 0 ? WALK_FAIL : WALK_ON;
}

/* `fd` and errno are what an attempt to open `folder` gave. */
static int search_folder(struct search *search, int fd, const char *folder, struct error *err)
{
	if (fd < 0 && errno == ELOOP)
		return err_set(err, "'%s' lies behind a symbolic link", folder);
	if (fd < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open '%s'", folder);
	search->walker.visit = visit;
	search->folder = folder;
	return walk(fd, &search->walker, err);
}

int transcript_read_host(const struct transcript_format *format, const char *id, const char *state,
			 struct transcript_file *file, struct error *err)
{
	struct search search = { .format = format, .id = id, .file = file };

	for (const char *const *name = format->folders; *name; name++) {
		auto_free char *folder = path_join(state, *name);
		auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (search_folder(&search, fd, folder, err) < 0)
			return -1;
	}
	return 0;
}

int transcript_read_home(const struct transcript_format *format, const char *id, const char *home,
			 struct transcript_file *file, struct error *err)
{
	struct search search = { .format = format, .id = id, .file = file };
	auto_close int home_fd = fs_open_dir(AT_FDCWD, home, err);

	if (home_fd < 0)
		return -1;
	for (const char *const *name = format->folders; *name; name++) {
		auto_free char *below = path_join(format->state, *name);
		auto_free char *folder = path_join(home, below);
		auto_close int fd = fs_open_beneath(home_fd, below, O_RDONLY | O_DIRECTORY, NULL);

		if (search_folder(&search, fd, folder, err) < 0)
			return -1;
	}
	return 0;
}

int transcript_create(const char *path, const struct buf *content, struct error *err)
{
	auto_free char *folder = path_dirname(path);
	auto_free char *draft = str_format("%s/.sessions-%d", folder, getpid());

	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0 ||
	    fs_replace(AT_FDCWD, draft, content->data, content->len, 0600, err) < 0)
		return -1;
	if (fs_rename(AT_FDCWD, draft, AT_FDCWD, path, err) < 0) {
		unlink(draft);
		return -1;
	}
	return fs_sync_dir(AT_FDCWD, folder, err);
}

/* The repository's set-up commands may have run in the home already. */
int transcript_create_in_home(const struct transcript_format *format, const char *home,
			      const char *path, const struct buf *content, struct error *err)
{
	auto_free char *below = path_join(format->state, path);

	if (fs_mkdirs(AT_FDCWD, home, 0700, err) < 0)
		return -1;
	auto_close int top = fs_open_dir(AT_FDCWD, home, err);
	auto_close int fd = top < 0 ? -1 : home_open_parent(top, below, err);
	if (fd < 0)
		return -1;
	return fs_replace(fd, path_basename(path), content->data, content->len, 0600, err);
}

/*
 * Replacing the file would drop the turns of an agent that opened it this very moment. An append
 * that is cut short leaves a beginning of `rest`, which the next one completes.
 */
int transcript_extend(const struct transcript_file *file, const struct buf *rest, struct error *err)
{
	auto_close int fd = open(file->path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	size_t known = file->content.len;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open '%s'", file->path);
	if ((size_t)st.st_size != known)
		return err_refuse(err, "'%s' is being written: close the program that has it open",
				  file->path);
	if (fs_write_fd(fd, rest->data, rest->len) < 0 || fsync(fd) < 0 || close(fd_steal(&fd)) < 0)
		return err_sys(err, "cannot write '%s'", file->path);
	return 0;
}

void transcript_file_free(struct transcript_file *file)
{
	free(file->path);
	buf_free(&file->content);
	*file = (struct transcript_file){ 0 };
}
