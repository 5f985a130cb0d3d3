#include "sessions/store/names.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "worktree/git/refs.h"

enum {
	/* Leaves room for a prefix and a number. */
	STEM_MAX = SESSION_NAME_MAX - 16
};

int names_check(const char *name, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", name);
	size_t len = strlen(name);
	bool plain = isalnum((unsigned char)name[0]) && ref_name_valid(ref);

	for (size_t i = 0; i < len; i++)
		plain = plain && (isalnum((unsigned char)name[i]) || strchr("._-", name[i]));
	if (len > SESSION_NAME_MAX)
		return err_usage(err, "a session's name may have at most %d characters",
				 SESSION_NAME_MAX);
	if (!plain)
		return err_usage(
			err,
			"'%s' cannot name a session: use ASCII letters, digits, '.', '_' and "
			"'-' as in a branch's name, starting with a letter or digit",
			name);
	if (strspn(name, "0123456789") == len)
		return err_usage(err, "'%s' cannot name a session, since a number means an id",
				 name);
	return 0;
}

char *names_from(const char *text)
{
	auto_buf name = { 0 };

	if (names_check(text, NULL) == 0)
		return str_dup(text);
	for (; *text && name.len < STEM_MAX; text++) {
		if (isalnum((unsigned char)*text))
			buf_add_char(&name, *text);
		else if (name.len && !str_ends(name.data, "-"))
			buf_add_char(&name, '-');
	}
	if (str_ends(buf_str(&name), "-"))
		buf_truncate(&name, name.len - 1);
	if (names_check(buf_str(&name), NULL) == 0)
		return buf_steal(&name);
	return str_format("tree%s%s", name.len ? "-" : "", buf_str(&name));
}

static bool is_taken(const struct session_rows *rows, const struct session_row *row)
{
	VEC_EACH(other, rows)
		if (other->id != row->id && session_is_present(other) &&
		    str_eq(other->name, row->name))
			return true;
	return false;
}

int names_make_unique(struct store *store, struct session_row *row, struct error *err)
{
	auto_free char *stem = str_format("%.*s", STEM_MAX, row->name);
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .repo_id = row->repo_id }, &rows,
			     err) < 0)
		return -1;
	for (int number = 2; is_taken(&rows, row); number++)
		str_take(&row->name, str_format("%s-%d", stem, number));
	return 0;
}
