#include "worktree/include.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/json_encoding.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git.h"

#define INCLUDE_FILE ".worktreeinclude"

/* Git reads patterns only from a file that has a size, and a memory file has one. */
#define MATCHING "--ignored", "--exclude-from=/dev/stdin"

static int read_patterns(const char *dir, struct buf *patterns, struct error *err)
{
	auto_free char *path = path_join(dir, INCLUDE_FILE);
	auto_buf bytes = { 0 };
	struct stat st;

	if (stat(path, &st) < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read '%s'", path);
	if (!S_ISREG(st.st_mode))
		return err_set(err, "'%s' is not a regular file", path);
	if (fs_read(AT_FDCWD, path, INCLUDE_MAX_BYTES, &bytes, err) < 0)
		return -1;
	if (json_encoding_to_utf8(buf_str(&bytes), bytes.len, patterns, err) < 0)
		return err_wrap(err, "cannot read '%s'", path);
	if (memchr(buf_str(patterns), '\0', patterns->len))
		return err_set(err, "git cannot read '%s': save it as UTF-8", path);
	/* Git knows CRLF, but would take a file with bare CRs for one long line. */
	for (char *at = patterns->data; (at = strchr(at, '\r'));)
		*at = '\n';
	return 0;
}

static int list_matching(const struct git *git, const char *which, const struct buf *patterns,
			 struct buf *paths, struct error *err)
{
	auto_close int file = memfd_create(INCLUDE_FILE, MFD_CLOEXEC);

	if (file < 0 || fs_write_fd(file, patterns->data, patterns->len) < 0)
		return err_sys(err, "cannot pass " INCLUDE_FILE " to git");
	return git_run(git, err, .args = ARGV("ls-files", "-z", which, MATCHING), .input_fd = &file,
		       .out = paths);
}

/* `check-ignore` would mix in the repository's own rules, so the paths go into a scratch index. */
static int select_by_index(const struct workspace *space, const struct buf *patterns,
			   const struct strv *paths, struct buf *matches, struct error *err)
{
	auto_free char *index = str_format("%s/include-index-%d", space->dir, gettid());
	auto_buf entries = { 0 };
	AUTO(git) git = { 0 };

	git_on_host_side(&git, space->common_dir, space->common_dir);
	strv_set_env(&git.env, "GIT_INDEX_FILE", index);
	VEC_EACH(path, paths) {
		buf_format(&entries, "100644 %s\t", space->base_commit);
		buf_add_record(&entries, *path);
	}
	int status = git_run(&git, err,
			     .args = ARGV("-c", "core.splitIndex=false", "-c", "index.sparse=false",
					  "update-index", "-z", "--index-info"),
			     .input = &entries);
	if (status == 0)
		status = list_matching(&git, "--cached", patterns, matches, err);
	unlink(index);
	return status;
}

int include_select(const struct workspace *space, const struct strv *paths, struct strv *named,
		   struct error *err)
{
	auto_buf patterns = { 0 };
	auto_buf matches = { 0 };
	size_t offset = 0;

	if (paths->len &&
	    read_patterns(space->direct ? space->dir : space->checkout, &patterns, err) < 0)
		return -1;
	if (patterns.len && select_by_index(space, &patterns, paths, &matches, err) < 0)
		return err_wrap(err, "cannot apply " INCLUDE_FILE);
	for (const char *path; (path = buf_next_record(&matches, &offset));)
		strv_add(named, path);
	return 0;
}

int include_freeze(const struct workspace *space, struct error *err)
{
	auto_free char *copy = path_join(space->dir, INCLUDE_FILE);
	auto_buf patterns = { 0 };

	if (read_patterns(space->checkout, &patterns, err) < 0)
		return -1;
	return patterns.len ? fs_create(AT_FDCWD, copy, patterns.data, patterns.len, 0600, err) : 0;
}

/* Each path starts with "./", so that git reads no magic into a leading colon. */
static int list_wanted(const struct workspace *space, const struct buf *patterns,
		       struct buf *wanted, struct error *err)
{
	auto_buf untracked = { 0 };
	auto_buf question = { 0 };
	AUTO(git) git = { 0 };
	size_t offset = 0;
	bool any = false;

	git_on_host(&git, space->common_dir);
	str_set(&git.cwd, space->checkout);
	strv_set_env(&git.env, "GIT_WORK_TREE", space->checkout);
	if (list_matching(&git, "--others", patterns, &untracked, err) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&untracked, &offset));) {
		buf_add_str(&question, "./");
		buf_add_record(&question, path);
	}
	if (!question.len)
		return 0;
	return git_run(&git, err, .args = ARGV("check-ignore", "--no-index", "-z", "--stdin"),
		       .input = &question, .out = wanted, .yes = &any);
}

/* Sets *folder to -1 if the tree has something else on the way there, such as a link. */
static int make_folder(int from, int tree, const char *path, int *folder, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int above = -1;
	struct stat st;

	*folder = fs_open_beneath(tree, path, O_PATH | O_DIRECTORY, NULL);
	if (*folder >= 0 || str_eq(parent, path))
		return 0;
	if (make_folder(from, tree, parent, &above, err) < 0)
		return -1;
	if (above < 0 || fs_exists(above, path_basename(path)))
		return 0;
	if (fstatat(from, path, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	    mkdirat(above, path_basename(path), (st.st_mode & ACCESSPERMS) | S_IRWXU) < 0)
		return err_sys(err, "cannot copy the folder '%s'", path);
	*folder = fs_open_beneath(tree, path, O_PATH | O_DIRECTORY, err);
	return *folder < 0 ? -1 : 0;
}

static int copy_one(int from, int tree, const char *path, struct strv *skipped, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	const char *name = path_basename(path);
	auto_close int source = fs_open_beneath(from, parent, O_PATH | O_DIRECTORY, err);
	auto_close int target = -1;
	struct stat st;

	if (source < 0 || make_folder(from, tree, parent, &target, err) < 0)
		return -1;
	if (target < 0 || fs_exists(target, name)) {
		strv_add(skipped, path);
		return 0;
	}
	if (fstatat(source, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return err_sys(err, "cannot read it");
	if (S_ISLNK(st.st_mode)) {
		auto_free char *text = mem_alloc(PATH_MAX + 1);

		if (readlinkat(source, name, text, PATH_MAX) < 0 ||
		    symlinkat(text, target, name) < 0)
			return err_sys(err, "cannot make the link");
		return 0;
	}
	if (fs_copy(source, name, target, name, err) < 0)
		return -1;
	if (fchmodat(target, name, st.st_mode & ACCESSPERMS, 0) < 0)
		return err_sys(err, "cannot set its mode");
	return 0;
}

int include_copy(const struct workspace *space, bool *copied, struct strv *skipped,
		 struct error *err)
{
	auto_buf patterns = { 0 };
	auto_buf wanted = { 0 };
	size_t offset = 0;

	if (read_patterns(space->checkout, &patterns, err) < 0)
		return -1;
	*copied = patterns.len;
	if (!patterns.len)
		return 0;
	if (list_wanted(space, &patterns, &wanted, err) < 0)
		return err_wrap(err, "cannot apply " INCLUDE_FILE);
	auto_close int from = fs_open_dir(AT_FDCWD, space->checkout, err);
	auto_close int tree = from < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);
	if (tree < 0)
		return -1;
	for (const char *record; (record = buf_next_record(&wanted, &offset));) {
		const char *path = str_or(str_after(record, "./"), record);

		/* With a final slash it is another repository. */
		if (str_ends(path, "/"))
			strv_add(skipped, path);
		else if (copy_one(from, tree, path, skipped, err) < 0)
			return err_wrap(err, "cannot copy '%s', which " INCLUDE_FILE " names",
					path);
	}
	return 0;
}
