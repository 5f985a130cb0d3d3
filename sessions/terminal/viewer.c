#include "sessions/terminal/viewer.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"

enum { BACKLOG_BYTES = 4 * 1024 * 1024 };

int viewer_open(struct viewer *viewer, const struct replay *replay)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return -1;
	viewer_free(viewer);
	viewer->socket = ends[0];
	replay_write(replay, &viewer->backlog);
	return ends[1];
}

void viewer_show(struct viewer *viewer, const struct replay *replay, const char *bytes, size_t len)
{
	if (viewer->socket < 0 || viewer->is_behind)
		return;
	buf_add(&viewer->backlog, bytes, len);
	viewer->is_behind = viewer->backlog.len > BACKLOG_BYTES;
	viewer->modes = replay->modes;
}

static void rejoin(struct viewer *viewer, const struct replay *replay)
{
	buf_add_str(&viewer->backlog, "\033[m");
	modes_leave(&viewer->modes, &viewer->backlog);
	buf_add_str(&viewer->backlog,
		    "\r\n[sessions: this terminal fell behind, and skips ahead]\r\n");
	replay_write(replay, &viewer->backlog);
	viewer->is_behind = false;
}

bool viewer_flush(struct viewer *viewer, const struct replay *replay)
{
	if (!viewer->backlog.len)
		return false;
	ssize_t put = send(viewer->socket, viewer->backlog.data, viewer->backlog.len, MSG_NOSIGNAL);
	if (put >= 0)
		buf_drop_front(&viewer->backlog, (size_t)put);
	else if (errno != EAGAIN && errno != EINTR)
		viewer_free(viewer);
	if (!viewer->is_behind || viewer->backlog.len)
		return false;
	rejoin(viewer, replay);
	return true;
}

int viewer_finish(struct viewer *viewer, const struct replay *replay)
{
	if (viewer->is_behind)
		rejoin(viewer, replay);
	viewer_flush(viewer, replay);
	int rest = viewer->backlog.len ? memfd_create("output", MFD_CLOEXEC) : -1;
	if (rest >= 0 && (fs_write_fd(rest, viewer->backlog.data, viewer->backlog.len) < 0 ||
			  lseek(rest, 0, SEEK_SET) < 0))
		fd_close(&rest);
	viewer_free(viewer);
	return rest;
}

void viewer_free(struct viewer *viewer)
{
	fd_close(&viewer->socket);
	buf_free(&viewer->backlog);
	viewer->is_behind = false;
}
