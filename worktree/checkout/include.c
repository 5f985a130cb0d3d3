#include "worktree/checkout/include.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/encoding.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "worktree/git/git.h"

#define INCLUDE_FILE ".worktreeinclude"
#define RECORD "included"

enum { SETTLE_SECONDS = 2 };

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
	if (encoding_to_utf8(buf_str(&bytes), bytes.len, patterns, err) < 0)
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
	AUTO(git) git = git_on_host_side(space->common_dir, space->common_dir);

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
	AUTO(git) git = git_in_checkout(space->common_dir, space->checkout);
	size_t offset = 0;
	bool any = false;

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

/* What changes with any write to the copy or its source. Empty if a write could go unseen. */
static char *stamp_of(const struct stat *copy, const struct stat *source)
{
	if (source->st_ctim.tv_sec + SETTLE_SECONDS >= copy->st_ctim.tv_sec)
		return str_dup("");
	return str_format("%ju %jd.%ld %jd.%ld %ju %jd.%ld", (uintmax_t)copy->st_ino,
			  (intmax_t)copy->st_ctim.tv_sec, copy->st_ctim.tv_nsec,
			  (intmax_t)copy->st_mtim.tv_sec, copy->st_mtim.tv_nsec,
			  (uintmax_t)source->st_ino, (intmax_t)source->st_ctim.tv_sec,
			  source->st_ctim.tv_nsec);
}

struct copying {
	int from, tree;
	struct inclusion *inclusion;
	struct strv files;  /* the regular ones that were copied */
	struct strv record; /* each of them, followed by its stamp */
};

static void copying_free(struct copying *copying)
{
	fd_close(&copying->from);
	fd_close(&copying->tree);
	strv_free(&copying->files);
	strv_free(&copying->record);
}

static int copy_one(struct copying *copying, const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	const char *name = path_basename(path);
	auto_close int source = fs_open_beneath(copying->from, parent, O_PATH | O_DIRECTORY, err);
	auto_close int target = -1;
	struct stat copy;
	struct stat st;

	if (source < 0 || copy_folder_path(copying->from, copying->tree, parent, &target, err) < 0)
		return -1;
	if (target < 0 || fs_exists(target, name)) {
		strv_add(&copying->inclusion->skipped, path);
		return 0;
	}
	strv_add(&copying->inclusion->copied, path);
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
	if (fchmodat(target, name, st.st_mode & ACCESSPERMS, 0) < 0 ||
	    fstatat(target, name, &copy, AT_SYMLINK_NOFOLLOW) < 0)
		return err_sys(err, "cannot set its mode");
	strv_add(&copying->files, path);
	strv_add(&copying->record, path);
	strv_add_owned(&copying->record, stamp_of(&copy, &st));
	return 0;
}

static bool is_withheld(const struct inclusion *inclusion, const char *path)
{
	return (inclusion->no_secrets && secret_is_hidden_file(path_basename(path))) ||
	       (inclusion->denied && inclusion->denied->holds(inclusion->denied, path));
}

int include_copy(const struct workspace *space, struct inclusion *inclusion, struct error *err)
{
	auto_buf patterns = { 0 };
	AUTO(copying) copying = { .from = -1, .tree = -1, .inclusion = inclusion };
	auto_free char *record_path = path_join(space->dir, RECORD);
	auto_buf wanted = { 0 };
	size_t offset = 0;

	if (read_patterns(space->checkout, &patterns, err) < 0)
		return -1;
	if (!patterns.len)
		return 0;
	if (list_wanted(space, &patterns, &wanted, err) < 0)
		return err_wrap(err, "cannot apply " INCLUDE_FILE);
	copying.from = fs_open_dir(AT_FDCWD, space->checkout, err);
	copying.tree = copying.from < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);
	if (copying.tree < 0)
		return -1;
	for (const char *record; (record = buf_next_record(&wanted, &offset));) {
		const char *path = str_or(str_after(record, "./"), record);

		/* With a final slash it is another repository. */
		if (str_ends(path, "/"))
			strv_add(&inclusion->skipped, path);
		else if (is_withheld(inclusion, path))
			strv_add(&inclusion->withheld, path);
		else if (copy_one(&copying, path, err) < 0)
			return err_wrap(err, "cannot copy '%s', which " INCLUDE_FILE " names",
					path);
	}
	if (flush_files(space->tree, &copying.files, err) < 0)
		return -1;
	return copying.record.len ? fs_save_list(AT_FDCWD, record_path, &copying.record, err) : 0;
}

void inclusion_free(struct inclusion *inclusion)
{
	strv_free(&inclusion->copied);
	strv_free(&inclusion->withheld);
	strv_free(&inclusion->skipped);
}

bool include_is_unchanged(int checkout, int tree, const struct included *file)
{
	auto_close int source = fs_open_beneath(checkout, file->path, O_RDONLY, NULL);
	auto_close int copy = fs_open_beneath(tree, file->path, O_RDONLY, NULL);
	struct stat theirs;
	struct stat ours;

	if (source < 0 || copy < 0 || fstat(source, &theirs) < 0 || fstat(copy, &ours) < 0 ||
	    !S_ISREG(ours.st_mode) || ours.st_mode != theirs.st_mode ||
	    ours.st_size != theirs.st_size || ours.st_nlink > 1)
		return false;
	auto_free char *stamp = stamp_of(&ours, &theirs);
	return (*stamp && str_eq(stamp, file->stamp)) || fs_same_bytes(copy, source);
}

void include_list(const struct workspace *space, struct included_files *files)
{
	auto_free char *path = path_join(space->dir, RECORD);

	fs_load_list(AT_FDCWD, path, &files->record, NULL);
	for (size_t i = 0; i + 1 < files->record.len; i += 2)
		*VEC_PUSH(files) =
			(struct included){ files->record.items[i], files->record.items[i + 1] };
}

void included_files_free(struct included_files *files)
{
	strv_free(&files->record);
	free(files->items);
}

int include_copy_again(const struct workspace *space, int tree, const char *path, bool *gone,
		       struct error *err)
{
	auto_free char *arriving = path_join(space->archive, "arriving");
	auto_free char *parent = path_dirname(path);
	auto_close int checkout = fs_open_dir(AT_FDCWD, space->checkout, NULL);
	auto_close int source = fs_open_beneath(checkout, parent, O_PATH | O_DIRECTORY, NULL);
	auto_close int target = fs_open_beneath(tree, parent, O_PATH | O_DIRECTORY, err);
	const char *name = path_basename(path);
	struct stat st;

	if (target < 0 || fs_exists(target, name))
		return target < 0 ? -1 : 0;
	*gone = source < 0 || fstatat(source, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
		!S_ISREG(st.st_mode);
	if (*gone)
		return 0;
	/* Under another name, so that no crash leaves a part of it in the tree. */
	unlink(arriving);
	if (fs_copy(source, name, AT_FDCWD, arriving, err) < 0)
		return -1;
	if (chmod(arriving, st.st_mode & ACCESSPERMS) < 0)
		return err_sys(err, "cannot set the mode of '%s'", path);
	return flush_path(arriving, err) < 0 ? -1
					     : fs_rename(AT_FDCWD, arriving, target, name, err);
}
