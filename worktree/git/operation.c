#include "worktree/git/operation.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

enum { SHORTEST_NAME = 4, STATE_FILE_LIMIT = 256 * 1024 * 1024 };

static bool has_file(const char *git_dir, const char *name)
{
	return fs_has(git_dir, name);
}

const char *operation_in_progress(const char *git_dir)
{
	static const struct {
		const char *marker, *name;
	} operations[] = {
		{ "rebase-apply/applying", "a git am" },
		{ "rebase-apply", "a rebase" },
		{ "rebase-merge", "a rebase" },
		{ "MERGE_HEAD", "a merge" },
		{ "CHERRY_PICK_HEAD", "a cherry-pick" },
		{ "REVERT_HEAD", "a revert" },
		{ "sequencer", "a cherry-pick or revert" },
		{ "BISECT_LOG", "a bisect" },
		{ "NOTES_MERGE_PARTIAL", "a merge of notes" },
	};

	for (size_t i = 0; i < ARRAY_LEN(operations); i++)
		if (has_file(git_dir, operations[i].marker))
			return operations[i].name;
	/* Reftable holds CHERRY_PICK_HEAD and REVERT_HEAD as refs, but their message as a file. */
	return has_file(git_dir, "reftable") && has_file(git_dir, "MERGE_MSG")
		       ? "a cherry-pick or revert"
		       : NULL;
}

bool operation_holds_branch(const char *git_dir, const char *branch)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);

	for (const char *const *file = ARGV("rebase-merge/head-name", "rebase-merge/update-refs",
					    "rebase-apply/head-name", "BISECT_START");
	     *file && dir >= 0; file++) {
		auto_buf text = { 0 };

		fs_read_beneath(dir, *file, STATE_FILE_LIMIT, &text, NULL);
		for (char *rest = text.data, *line; (line = str_next(&rest, '\n'));)
			if (str_eq(line, branch) || str_eq(line, str_after(branch, "refs/heads/")))
				return true;
	}
	return false;
}

struct scan {
	struct walker walker;
	bool with_reflog;
	struct strv words;
};

static bool is_state(const struct scan *scan, const char *path)
{
	static const char *const places[] = {
		"ORIG_HEAD",    "MERGE_HEAD",     "CHERRY_PICK_HEAD", "REVERT_HEAD",
		"REBASE_HEAD",  "AUTO_MERGE",     "MERGE_AUTOSTASH",  "BISECT_LOG",
		"BISECT_START", "rebase-merge",   "rebase-apply",     "sequencer",
		"refs/bisect",  "refs/rewritten", "refs/worktree",
	};

	for (size_t i = 0; i < ARRAY_LEN(places); i++)
		if (path_within(path, places[i]) || path_within(places[i], path))
			return true;
	return scan->with_reflog && path_within("logs/HEAD", path);
}

/* To-do lists abbreviate, so any word in hex may be a name; git sorts them out. */
static void add_hex_words(struct strv *words, const struct buf *text)
{
	for (size_t at = 0; at < text->len;) {
		size_t len = strspn(text->data + at, "0123456789abcdef");

		if (len >= SHORTEST_NAME && len <= OID_SHA256_HEX)
			strv_add_owned(words, str_ndup(text->data + at, len));
		at += len + 1;
	}
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct scan *scan = CONTAINER_OF(self, struct scan, walker);
	auto_buf text = { 0 };

	if (!is_state(scan, entry->path))
		return WALK_SKIP;
	if (!S_ISREG(entry->stat.stx_mode))
		return WALK_ON;
	if (fs_read_beneath(entry->dir_fd, entry->name, STATE_FILE_LIMIT, &text, err) < 0)
		return WALK_FAIL;
	add_hex_words(&scan->words, &text);
	return WALK_ON;
}

/* With reftable, most of that state is in no file of its own. */
static int ask_reftable(const struct git *git, struct scan *scan, struct error *err)
{
	auto_buf out = { 0 };

	strv_add_all(&scan->words, ARGV("ORIG_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
					"REBASE_HEAD", "AUTO_MERGE", "MERGE_AUTOSTASH"));
	if (git_run(git, err,
		    .args = ARGV("for-each-ref", "--format=%(objectname)", "refs/bisect",
				 "refs/rewritten", "refs/worktree"),
		    .out = &out) < 0)
		return -1;
	add_hex_words(&scan->words, &out);
	if (!scan->with_reflog)
		return 0;
	if (git_run(git, err,
		    .args = ARGV("rev-list", "--ignore-missing", "--walk-reflogs", "HEAD", "--"),
		    .out = &out) < 0)
		return -1;
	add_hex_words(&scan->words, &out);
	return 0;
}

static int resolve(const struct git *git, const struct strv *words, struct oids *commits,
		   struct oids *others, struct error *err)
{
	auto_buf input = { 0 };
	auto_buf out = { 0 };

	if (!words->len)
		return 0;
	VEC_EACH(word, words)
		buf_format(&input, "%s\n", *word);
	if (git_run(git, err, .args = ARGV("cat-file", "--batch-check=%(objectname) %(objecttype)"),
		    .input = &input, .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		struct oid oid;
		const char *type = oid_parse(&oid, line);

		if (str_eq(type, " commit"))
			oids_add(commits, &oid);
		else if (str_in(type, ARGV(" tree", " blob", " tag")))
			oids_add(others, &oid);
	}
	return 0;
}

int operation_objects(const struct git *git, const char *git_dir, bool with_reflog,
		      struct oids *commits, struct oids *others, struct error *err)
{
	struct scan scan = { .walker.visit = visit, .with_reflog = with_reflog };
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, err);
	int outcome = dir < 0 ? -1 : walk(dir, &scan.walker, err);

	if (outcome == 0 && has_file(git_dir, "reftable"))
		outcome = ask_reftable(git, &scan, err);
	strv_sort(&scan.words);
	if (outcome == 0)
		outcome = resolve(git, &scan.words, commits, others, err);
	strv_free(&scan.words);
	return outcome;
}
