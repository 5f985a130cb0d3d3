#include "base/move.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/str.h"

static int copy_durably(const char *from, const char *to, struct error *err)
{
	if (erase(AT_FDCWD, to, err) < 0 || copy_tree(AT_FDCWD, from, AT_FDCWD, to, err) < 0)
		return -1;
	return flush_path(to, err) < 0 ? -1 : flush_parent(to, err);
}

int move_folder(const char *from, const char *to, struct error *err)
{
	auto_free char *arriving = str_format("%s.sessions-arriving", to);
	auto_free char *copied = str_format("%s.sessions-copied", from);
	struct stat st;

	if (lstat(from, &st) == 0) {
		/* Moving a folder rewrites its "..", which takes the right to write in it. */
		if (S_ISDIR(st.st_mode) && (st.st_mode & S_IRWXU) != S_IRWXU)
			chmod(from, st.st_mode | S_IRWXU);
		if (fs_rename(AT_FDCWD, from, AT_FDCWD, to, NULL) == 0)
			return 0;
		if (errno != EXDEV)
			return err_sys(err, "cannot move '%s' to '%s'", from, to);
		if (copy_durably(from, arriving, err) < 0 ||
		    fs_rename(AT_FDCWD, from, AT_FDCWD, copied, err) < 0)
			return -1;
	}
	if (fs_exists(AT_FDCWD, arriving) && fs_rename(AT_FDCWD, arriving, AT_FDCWD, to, err) < 0)
		return -1;
	return erase_permitted(AT_FDCWD, copied, err);
}
