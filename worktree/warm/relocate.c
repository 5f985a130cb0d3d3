#include "worktree/warm/relocate.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"

enum {
	SCRIPT_LIMIT = 4 * 1024 * 1024,
	MAX_FIRST_LINE = 255, /* all that the kernel reads of a script */
};

/* The files that name the checkout, by their paths. Here `*` matches a slash too. */
static const char *const naming_files[] = {
	[KIND_NODE] = "*/.bin/* *node_modules/.modules.yaml *node_modules/.pnpm-workspace-state*",
	[KIND_PYTHON] = "*/bin/* */pyvenv.cfg *.pth *.egg-link */__editable__*.py "
			"*/_*_editable*.py */direct_url.json",
	[KIND_COMPOSER] = "*vendor/bin/* *vendor/composer/autoload_*.php",
	[KIND_BUILD] = "",
};

struct move {
	const struct workspace *space;
	const struct workspace *sibling;
	int tree;
	struct strv old_tops; /* the checkout's path, and any other by which an installer knew it */
	struct strv patterns;
	char *store; /* pnpm's, as it will be */
};

static void move_free(struct move *move)
{
	strv_free(&move->old_tops);
	strv_free(&move->patterns);
	free(move->store);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("._-+@~", c)) || (unsigned char)c > '~';
}

/* Returns whether the text names the checkout at all. */
static bool replace_tops(const struct move *move, const char *text, struct buf *out)
{
	bool changed = false;

	for (const char *at = text; *at;) {
		const char *rest = NULL;

		VEC_EACH(top, &move->old_tops) {
			const char *after = *at == '/' ? str_after(at, *top) : NULL;

			if (after && !is_in_name(*after) && (at == text || !is_in_name(at[-1])))
				rest = after;
		}
		if (rest)
			buf_add_str(out, move->space->tree);
		else
			buf_add_char(out, *at);
		changed = changed || rest;
		at = rest ? rest : at + 1;
	}
	return changed;
}

/* pnpm refuses to add to a folder that another store has filled, and the user's is not there. */
static bool replace_store(const struct move *move, struct buf *text)
{
	const char *key = strstr(buf_str(text), "storeDir");
	const char *start = key ? strchr(key, '/') : NULL;
	auto_free char *old = start ? str_ndup(start, strcspn(start, "\"'\r\n")) : NULL;
	auto_buf out = { 0 };

	if (!old || path_within(old, move->space->tree))
		return false;
	buf_format(&out, "%.*s%s/%s%s", (int)(start - text->data), text->data, move->store,
		   path_basename(old), start + strlen(old));
	buf_truncate(text, 0);
	buf_add_str(text, out.data);
	return true;
}

static int relocate_file(const struct move *move, const struct listed_file *item, struct error *err)
{
	auto_buf before = { 0 };
	auto_buf after = { 0 };

	if (fs_read_beneath(move->tree, item->path, SCRIPT_LIMIT, &before, NULL) < 0 ||
	    strlen(buf_str(&before)) != before.len)
		return 0;
	bool changed = replace_tops(move, before.data, &after);
	if (move->store && str_ends(item->path, "/.modules.yaml"))
		changed = replace_store(move, &after) || changed;
	if (!changed)
		return 0;
	if (str_starts(after.data, "#!") && strcspn(after.data, "\n") > MAX_FIRST_LINE)
		return err_set(err, "the tree's path is too long for the first line of a script");
	if (unlinkat(move->tree, item->path, 0) < 0)
		return err_sys(err, "cannot replace '%s'", item->path);
	return fs_create(move->tree, item->path, after.data, after.len, item->mode & ACCESSPERMS,
			 err);
}

static int relocate_link(const struct move *move, const struct listed_file *item, struct error *err)
{
	auto_free char *text = fs_read_link(move->tree, item->path);
	auto_buf moved = { 0 };

	if (!text || *text != '/' || !replace_tops(move, text, &moved))
		return 0;
	if (unlinkat(move->tree, item->path, 0) < 0 ||
	    symlinkat(moved.data, move->tree, item->path) < 0)
		return err_sys(err, "cannot replace the link '%s'", item->path);
	return 0;
}

/* The rest of the first line that holds `key`, from its first slash on; or NULL. */
static char *path_in_file(int tree, const char *folder, const char *name, const char *key)
{
	auto_free char *path = path_join(folder, name);
	auto_buf text = { 0 };

	fs_read_beneath(tree, path, SCRIPT_LIMIT, &text, NULL);
	for (char *rest = buf_str(&text), *line; (line = str_next(&rest, '\n'));)
		if (strstr(line, key) && strchr(line, '/'))
			return str_dup(str_trim(strchr(line, '/')));
	return NULL;
}

static int prepare_python(struct move *move, const char *folder, struct error *err)
{
	const struct workspace *space = move->space;
	auto_free char *made_at = path_in_file(move->tree, folder, "bin/activate", "VIRTUAL_ENV=");
	auto_free char *home = path_in_file(move->tree, folder, "pyvenv.cfg", "home =");
	auto_free char *record = path_join(space->dir, WARM_INTERPRETERS);
	auto_free char *word = text_shell_word(space->tree);
	auto_free char *end = str_format("/%s", folder);
	auto_strv homes = { 0 };

	if (!str_eq(word, space->tree) || strpbrk(space->checkout, "'\"\\$`\n"))
		return err_set(err, "its scripts would need quotes around the path of the tree or "
				    "the checkout");
	/* It may have been made through a link to the checkout, or before the checkout moved. */
	if (made_at)
		made_at[strcspn(made_at, "\"')")] = '\0';
	if (made_at && str_ends(made_at, end) && !str_eq(made_at, end))
		strv_add_owned(&move->old_tops, str_ndup(made_at, strlen(made_at) - strlen(end)));
	/* An agent must not choose what the next sandbox shows. */
	if (move->sibling) {
		auto_free char *theirs = path_join(move->sibling->dir, WARM_INTERPRETERS);

		return fs_load_list(AT_FDCWD, theirs, &homes, err) < 0
			       ? -1
			       : fs_save_list(AT_FDCWD, record, &homes, err);
	}
	if (!home || fs_load_list(AT_FDCWD, record, &homes, err) < 0)
		return home ? -1 : 0;
	strv_add_unique(&homes, home);
	return str_starts(home, "/usr/") ? 0 : fs_save_list(AT_FDCWD, record, &homes, err);
}

/* One store serves the whole tree. Older versions read the first file, and newer ones the second.
 */
static int prepare_pnpm(struct move *move, const char *folder, struct error *err)
{
	auto_close int home = fs_mkdirs(AT_FDCWD, move->space->home, 0700, err) < 0
				      ? -1
				      : fs_open_dir(AT_FDCWD, move->space->home, err);

	if (home < 0)
		return -1;
	mkdirat(home, ".config", 0700);
	auto_close int settings = fs_open_beneath(home, ".config", O_DIRECTORY, err);
	if (settings < 0)
		return -1;
	mkdirat(settings, "pnpm", 0700);
	auto_close int dir = fs_open_beneath(settings, "pnpm", O_DIRECTORY, err);
	if (dir < 0)
		return -1;
	move->store = path_in_file(dir, ".", "rc", "store-dir=");
	if (move->store)
		return 0;
	move->store = str_format("%s/%s/.pnpm-store", move->space->tree, folder);
	auto_free char *older = str_format("store-dir=%s\n", move->store);
	auto_free char *newer = str_format("storeDir: %s\n", move->store);
	if (fs_create(dir, "rc", older, strlen(older), 0600, err) < 0)
		return -1;
	return fs_create(dir, "config.yaml", newer, strlen(newer), 0600, err);
}

static bool names_checkout(const struct move *move, const char *path)
{
	VEC_EACH(pattern, &move->patterns)
		if (fnmatch(*pattern, path, 0) == 0)
			return true;
	return false;
}

int relocate(const struct workspace *space, const struct workspace *sibling, int tree,
	     enum warm_kind kind, const struct file_list *files, struct error *err)
{
	const char *folder = files->items->path;
	auto_free char *pnpm_record = path_join(folder, ".modules.yaml");
	AUTO(move) move = { .space = space, .sibling = sibling, .tree = tree };
	bool is_pnpm = kind == KIND_NODE && fs_exists(tree, pnpm_record);

	strv_add_all(&move.old_tops, ARGV(space->checkout, sibling ? sibling->tree : NULL));
	strv_split(&move.patterns, naming_files[kind], ' ');
	if ((kind == KIND_PYTHON && prepare_python(&move, folder, err) < 0) ||
	    (is_pnpm && space->confined && prepare_pnpm(&move, folder, err) < 0))
		return -1;
	VEC_EACH(item, files) {
		if (S_ISLNK(item->mode) && relocate_link(&move, item, err) < 0)
			return -1;
		if (S_ISREG(item->mode) && names_checkout(&move, item->path) &&
		    relocate_file(&move, item, err) < 0)
			return -1;
	}
	return 0;
}
