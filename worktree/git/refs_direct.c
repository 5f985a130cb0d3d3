#include "worktree/git/refs_direct.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"

enum {
	REF_FILE_LIMIT = 4096,
	PACKED_REFS_LIMIT = 16 * 1024 * 1024,
};

/* Without its line feed. NULL unless the file is there and holds one line. */
static char *read_line(int dir, const char *name, struct error *err)
{
	auto_buf text = { 0 };

	if (fs_read_beneath(dir, name, REF_FILE_LIMIT, &text, err) < 0 ||
	    strcspn(buf_str(&text), "\n") + 1 != text.len || !str_ends(text.data, "\n"))
		return NULL;
	buf_truncate(&text, text.len - 1);
	return buf_steal(&text);
}

static bool parse_value(struct oid *oid, const char *text, char end)
{
	const char *rest = oid_parse(oid, text);

	return rest && *rest == end && oid->hex[strspn(oid->hex, "0")];
}

static bool read_packed(int common, const char *branch, struct oid *oid)
{
	auto_free char *ending = str_format(" %s\n", branch);
	auto_buf text = { 0 };

	if (fs_read_beneath(common, "packed-refs", PACKED_REFS_LIMIT, &text, NULL) < 0)
		return false;
	const char *found = strstr(buf_str(&text), ending);
	const char *before = found ? memrchr(text.data, '\n', (size_t)(found - text.data)) : NULL;
	return before && parse_value(oid, before + 1, ' ') &&
	       before + 1 + strlen(oid->hex) == found;
}

static bool read_branch(const char *common_dir, const char *branch, struct oid *oid)
{
	auto_close int common = fs_open_dir(AT_FDCWD, common_dir, NULL);
	auto_error failure = { 0 };

	if (common < 0 || !str_starts(branch, "refs/heads/") || !ref_name_valid(branch))
		return false;
	auto_free char *line = read_line(common, branch, &failure);
	/* In this order, as git does: packing writes a ref there before it deletes its file. */
	return line ? parse_value(oid, line, '\0')
		    : failure.errnum == ENOENT && read_packed(common, branch, oid);
}

bool refs_direct_has_head(int dir)
{
	auto_free char *line = read_line(dir, "HEAD", NULL);

	return line &&
	       (str_starts(line, "ref: refs/") || parse_value(&(struct oid){ 0 }, line, '\0'));
}

bool refs_direct_try_head(const char *common_dir, const char *git_dir, struct git_head *head)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	bool plain = dir >= 0 && (common_dir || !fs_exists(dir, "commondir"));
	auto_free char *line = plain ? read_line(dir, "HEAD", NULL) : NULL;
	const char *branch = line ? str_after(line, "ref: ") : NULL;

	if (!branch || !read_branch(str_or(common_dir, git_dir), branch, &head->oid))
		return false;
	str_set(&head->ref, branch);
	return true;
}

int refs_direct_head(const struct git *git, const char *git_dir, struct git_head *head,
		     struct error *err)
{
	return refs_direct_try_head(git->common_dir, git_dir, head) ? 0
								    : git_head_read(git, head, err);
}

int refs_direct_branch(const struct git *host, const char *branch, struct oid *oid,
		       struct error *err)
{
	return read_branch(host->common_dir, branch, oid) ? 0 : git_resolve(host, branch, oid, err);
}

bool refs_direct_head_names(int common, const char *head_file, char **branch)
{
	auto_free char *line = read_line(common, head_file, NULL);
	const char *named = line ? str_after(line, "ref: ") : NULL;
	auto_error failure = { 0 };
	struct oid oid;

	str_set(branch, named);
	if (!named)
		return line && parse_value(&oid, line, '\0');
	if (!ref_name_valid(named))
		return false;
	/* The branch must not be symbolic itself. A packed one never is. */
	auto_free char *value = read_line(common, named, &failure);
	return value ? parse_value(&oid, value, '\0') : failure.errnum == ENOENT;
}
