#include "sessions/terminal/log.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"

#define NEWER "log"
#define OLDER "log.1"

static void open_file(struct log *log)
{
	struct stat st;

	fd_close(&log->file);
	log->file = openat(log->folder, NEWER, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	log->size = log->file >= 0 && fstat(log->file, &st) == 0 ? (size_t)st.st_size : 0;
}

void log_open(struct log *log, const struct session *session)
{
	*log = (struct log){ .folder = fs_open_dir(AT_FDCWD, session->space.dir, NULL),
			     .file = -1 };
}

void log_add(struct log *log, const char *bytes, size_t len)
{
	if (log->file < 0)
		open_file(log);
	if (log->size + len > LOG_FILE_BYTES) {
		if (renameat(log->folder, NEWER, log->folder, OLDER) < 0 && errno != ENOENT)
			return;
		open_file(log);
	}
	if (log->file >= 0 && fs_write_fd(log->file, bytes, len) < 0)
		fd_close(&log->file);
	log->size += len;
}

void log_free(struct log *log)
{
	fd_close(&log->file);
	fd_close(&log->folder);
}

int log_reader_open(struct log_reader *reader, const struct session *session, struct error *err)
{
	*reader = (struct log_reader){ .folder = fs_open_dir(AT_FDCWD, session->space.dir, err),
				       .file = -1,
				       .next = -1 };
	return reader->folder < 0 ? -1 : 0;
}

static bool is_same(int a, int b)
{
	struct stat first;
	struct stat second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_ino == second.st_ino;
}

/* Queue the file that follows the present one, if that has been rotated away. */
static int find_next(struct log_reader *reader, struct error *err)
{
	auto_close int newer = openat(reader->folder, NEWER, O_RDONLY | O_CLOEXEC);

	if (newer < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open the log");
	if (is_same(newer, reader->file))
		return 0;
	auto_close int older = openat(reader->folder, OLDER, O_RDONLY | O_CLOEXEC);
	bool is_unread = older >= 0 && !is_same(older, reader->file);
	reader->next = fd_steal(is_unread ? &older : &newer);
	return 0;
}

ssize_t log_read(struct log_reader *reader, char *bytes, size_t len, struct error *err)
{
	for (;;) {
		/* Looking first means that a file is left only after its last write. */
		if (reader->next < 0 && find_next(reader, err) < 0)
			return -1;
		ssize_t got = reader->file < 0 ? 0 : read(reader->file, bytes, len);
		if (got < 0)
			return err_sys(err, "cannot read the log");
		if (got > 0 || reader->next < 0)
			return got;
		fd_close(&reader->file);
		reader->file = fd_steal(&reader->next);
	}
}

void log_reader_free(struct log_reader *reader)
{
	fd_close(&reader->folder);
	fd_close(&reader->file);
	fd_close(&reader->next);
}
