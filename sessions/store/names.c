#include "sessions/store/names.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "worktree/git/refs.h"

enum {
	/* Leaves room for a prefix and a number. */
	STEM_MAX = SESSION_NAME_MAX - 16,
	PROMPT_WORDS = 4,
	PROMPT_NAME_MAX = 28,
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

char *names_from_prompt(const char *prompt)
{
	const char *const *fillers =
		ARGV("a", "an", "and", "can", "could", "for", "i", "in", "is", "it", "me", "of",
		     "on", "please", "s", "so", "that", "the", "this", "to", "we", "with", "you");
	auto_strv words = { 0 };
	size_t length = 0;

	for (size_t len = 0; *prompt && words.len < PROMPT_WORDS;
	     prompt += len + (prompt[len] != '\0')) {
		bool is_ascii = true;

		for (len = 0; isalnum((unsigned char)prompt[len]) || !isascii(prompt[len]); len++)
			is_ascii = is_ascii && isascii(prompt[len]);
		auto_free char *word = str_ndup(prompt, len);
		for (char *at = word; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		if (!len || !is_ascii || str_in(word, fillers))
			continue;
		if ((length += len + 1) > PROMPT_NAME_MAX)
			break;
		strv_add(&words, word);
	}
	auto_free char *name = strv_join(&words, "-");
	return words.len && names_check(name, NULL) == 0 ? STEAL(name) : NULL;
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
