#include "sessions/policy/scan.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

static unsigned char type_of(DIR *folder, const struct dirent *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN ||
	    fstatat(dirfd(folder), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return entry->d_type;
	return (unsigned char)IFTODT(st.st_mode);
}

/* Opening "." in it fails for a folder that can be listed but not entered, too. */
static DIR *open_folder(int top, const char *path, struct scanner *scanner)
{
	auto_free char *itself = path_join(path, ".");
	auto_close int fd = fs_open_beneath(top, itself + 1, O_RDONLY | O_DIRECTORY, NULL);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct stat st;

	if (folder)
		fd_steal(&fd);
	else if (errno == EACCES && lstat(path, &st) == 0 && st.st_uid == geteuid())
		strv_add(&scanner->unreadable, path);
	return folder;
}

static bool scan_folder(DIR *folder, const char *root, const char *path, struct scanner *scanner,
			struct strv *queue)
{
	for (const struct dirent *found; (found = readdir(folder));) {
		if (str_in(found->d_name, ARGV(".", "..")))
			continue;
		if (!scanner->budget)
			return false;
		scanner->budget--;
		auto_free char *child = path_join(path, found->d_name);
		const char *rest = str_after(child, root);
		struct scan_entry entry = { child, rest + (*rest == '/'), found->d_name,
					    type_of(folder, found) };
		if (scanner->visit(scanner, &entry) && entry.type == DT_DIR)
			strv_add_owned(queue, STEAL(child));
	}
	return true;
}

bool scan(const char *root, struct scanner *scanner)
{
	auto_close int top = open("/", O_PATH | O_CLOEXEC);
	auto_strv queue = { 0 };
	bool complete = top >= 0;

	strv_add(&queue, root);
	for (size_t i = 0; complete && i < queue.len; i++) {
		DIR *folder = open_folder(top, queue.items[i], scanner);

		if (!folder)
			continue;
		complete = scan_folder(folder, root, queue.items[i], scanner, &queue);
		closedir(folder);
	}
	return complete;
}
