#include "sessions/terminal/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"

#define NEWER "log"
#define OLDER "log.1"
#define NEWER_MARKS "log-marks"
#define OLDER_MARKS "log-marks.1"

enum { LONGEST_MARK = 64 };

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
			     .file = -1,
			     .mark.starts_run = true,
			     .owes_mark = true };
}

int log_open_for_appending(const struct session *session)
{
	AUTO(log) log = LOG_CLOSED;

	log_open(&log, session);
	open_file(&log);
	return fd_steal(&log.file);
}

void log_resize(struct log *log, struct winsize size)
{
	log->mark.terminal = size;
	log->owes_mark = true;
}

static void write_mark(struct log *log)
{
	auto_close int marks =
		openat(log->folder, NEWER_MARKS, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	dprintf(marks, "%zu %d %u %u\n", log->size, log->mark.starts_run, log->mark.terminal.ws_row,
		log->mark.terminal.ws_col);
	log->mark.starts_run = log->owes_mark = false;
}

void log_add(struct log *log, const char *bytes, size_t len)
{
	if (log->file < 0)
		open_file(log);
	if (log->size + len > LOG_FILE_BYTES) {
		if (renameat(log->folder, NEWER, log->folder, OLDER) < 0 && errno != ENOENT)
			return;
		renameat(log->folder, NEWER_MARKS, log->folder, OLDER_MARKS);
		log->owes_mark = true;
		open_file(log);
	}
	if (log->owes_mark)
		write_mark(log);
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
	*reader = LOG_READER_CLOSED;
	reader->folder = fs_open_dir(AT_FDCWD, session->space.dir, err);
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
	reader->next_marks =
		openat(reader->folder, is_unread ? OLDER_MARKS : NEWER_MARKS, O_RDONLY | O_CLOEXEC);
	return 0;
}

/* Take in the marks up to where the reader is. Returns how many of `len` bytes come before the
 * next. */
static size_t follow_marks(struct log_reader *reader, size_t len)
{
	off_t position = lseek(reader->file, 0, SEEK_CUR);

	for (;;) {
		char line[LONGEST_MARK + 1] = "";
		char *at = line;

		if (pread(reader->marks, line, LONGEST_MARK, reader->marks_read) <= 0 ||
		    !strchr(line, '\n'))
			return len;
		off_t offset = strtol(at, &at, 10);
		if (offset > position)
			return MIN(len, (size_t)(offset - position));
		reader->mark.starts_run |= strtol(at, &at, 10) != 0;
		reader->mark.terminal.ws_row = (unsigned short)strtol(at, &at, 10);
		reader->mark.terminal.ws_col = (unsigned short)strtol(at, &at, 10);
		reader->marks_read += strchr(line, '\n') - line + 1;
	}
}

ssize_t log_read(struct log_reader *reader, char *bytes, size_t len, struct error *err)
{
	for (;;) {
		/* Looking first means that a file is left only after its last write. */
		if (reader->next < 0 && find_next(reader, err) < 0)
			return -1;
		ssize_t got =
			reader->file < 0 ? 0 : read(reader->file, bytes, follow_marks(reader, len));
		if (got < 0)
			return err_sys(err, "cannot read the log");
		if (got > 0 || reader->next < 0)
			return got;
		fd_close(&reader->file);
		fd_close(&reader->marks);
		reader->file = fd_steal(&reader->next);
		reader->marks = fd_steal(&reader->next_marks);
		reader->marks_read = 0;
	}
}

void log_tail(const struct session *session, size_t len, struct buf *tail)
{
	auto_free char *path = path_join(session->space.dir, NEWER);
	auto_close int file = open(path, O_RDONLY | O_CLOEXEC);
	auto_free char *bytes = mem_alloc(len);
	ssize_t got = pread(file, bytes, len, MAX(lseek(file, 0, SEEK_END) - (off_t)len, 0));

	if (got > 0)
		buf_add(tail, bytes, (size_t)got);
}

void log_reader_free(struct log_reader *reader)
{
	fd_close(&reader->folder);
	fd_close(&reader->file);
	fd_close(&reader->next);
	fd_close(&reader->marks);
	fd_close(&reader->next_marks);
}
