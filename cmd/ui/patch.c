#include "cmd/ui/patch.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"

enum { BAR_WIDTH = 40, NOT_FOUND = 127 };

static void format_names(const struct changes *changes, struct buf *out)
{
	static const struct table_column columns[] = { { 0 }, { 0 } };
	AUTO(table) table = TABLE(columns);

	VEC_EACH(change, changes) {
		table_add(&table, change_kind_name(change->kind));
		table_add(&table, change->path);
	}
	auto_free char *text = table_render(&table, output_width());
	buf_add_str(out, text);
}

enum style patch_line_style(const char *line)
{
	if (str_starts(line, "diff ") || str_starts(line, "+++ ") || str_starts(line, "--- "))
		return STYLE_BOLD;
	if (*line == '+' || *line == '-')
		return *line == '+' ? STYLE_GREEN : STYLE_RED;
	return *line == '@' ? STYLE_CYAN : STYLE_PLAIN;
}

static void format_patch(struct buf *patch, struct buf *out)
{
	/* A NUL would hide the rest of the patch from its reader. */
	for (size_t i = 0; i < patch->len; i++)
		if (!patch->data[i])
			patch->data[i] = '\1';
	char *cursor = patch->data;
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		auto_free char *safe = text_printable_lines(line);

		buf_format(out, "%s%s%s\n", output_style(patch_line_style(line)), safe,
			   output_style(STYLE_PLAIN));
	}
}

static char *bar(const struct change *change, int64_t most)
{
	auto_buf text = { 0 };

	for (int64_t i = 0; i * most < change->added * MIN(most, BAR_WIDTH); i++)
		buf_add_char(&text, '+');
	for (int64_t i = 0; i * most < change->removed * MIN(most, BAR_WIDTH); i++)
		buf_add_char(&text, '-');
	return buf_steal(&text);
}

static void format_stat(const struct changes *changes, struct buf *out)
{
	static const struct table_column columns[] = {
		{ .flexible = true }, { 0 }, { .right = true }, { .optional = 1 }
	};
	AUTO(table) table = TABLE(columns);
	int64_t added = 0;
	int64_t removed = 0;
	int64_t most = 1;

	VEC_EACH(change, changes)
		most = MAX(most, change->added + change->removed);
	VEC_EACH(change, changes) {
		table_add(&table, change->path);
		table_add(&table, "|");
		table_add_owned(&table, change->added < 0
						? str_dup("Bin")
						: str_format("%lld", (long long)change->added +
									     change->removed));
		table_add_owned(&table, bar(change, most));
		added += MAX(change->added, 0);
		removed += MAX(change->removed, 0);
	}
	auto_free char *text = table_render(&table, output_width());
	if (changes->len)
		buf_format(out, "%s%zu file%s changed, %lld insertion%s(+), %lld deletion%s(-)\n",
			   text, changes->len, plural(changes->len), (long long)added,
			   plural((size_t)added), (long long)removed, plural((size_t)removed));
}

/* NULL if there is none. The caller frees. */
static char *find_pager(const char *common_dir)
{
	AUTO(git) host = git_on_host(common_dir);
	auto_free char *pager = NULL;

	if (!isatty(STDOUT_FILENO))
		return NULL;
	git_line(&host, ARGV("config", "--get", "pager.diff"), &pager, NULL);
	if (!pager || getenv("GIT_PAGER") || str_in(pager, ARGV("true", "yes", "on", "1"))) {
		str_take(&pager, NULL);
		git_line(&host, ARGV("var", "GIT_PAGER"), &pager, NULL);
	}
	return !pager || str_in(pager, ARGV("", "cat", "false", "no", "off", "0")) ? NULL
										   : STEAL(pager);
}

/* As git does, the shell runs it. Returns false if it could not be started. */
static bool page(const char *pager, const struct buf *text)
{
	auto_close int file = memfd_create("patch", MFD_CLOEXEC);
	struct proc_child child;
	auto_strv env = { 0 };
	int status = 0;

	git_user_env(&env);
	strv_set_env(&env, "PWD", "/");
	strv_set_env(&env, "LESS", str_or(getenv("LESS"), "FRX"));
	strv_set_env(&env, "LV", str_or(getenv("LV"), "-c"));
	const struct proc_spec spec = { .argv = ARGV("/bin/sh", "-c", pager),
					.env = strv_argv(&env),
					.cwd = "/" };
	if (file < 0 || fs_write_fd(file, text->data, text->len) < 0 ||
	    lseek(file, 0, SEEK_SET) < 0 ||
	    proc_start(&spec, (const int[]){ file, STDOUT_FILENO, STDERR_FILENO }, &child, NULL) <
		    0)
		return false;
	/* Ctrl-C is the pager's, which must get the chance to give the terminal back. */
	sighandler_t before = signal(SIGINT, SIG_IGN);
	proc_finish(&child, false, &status, NULL);
	signal(SIGINT, before);
	return status != NOT_FOUND;
}

void patch_show(struct changes *changes, enum patch_form form, const char *common_dir)
{
	auto_free char *pager = changes->len ? find_pager(common_dir) : NULL;
	auto_buf text = { 0 };

	/* In a pipe it stays exact, so that `git apply` takes it. */
	if (form == PATCH_WHOLE && !output_is_screen())
		buf_add(&text, buf_str(&changes->patch), changes->patch.len);
	else if (form == PATCH_WHOLE)
		format_patch(&changes->patch, &text);
	else
		(form == PATCH_STAT ? format_stat : format_names)(changes, &text);
	if (!pager || !page(pager, &text))
		fwrite(buf_str(&text), 1, text.len, stdout);
}
