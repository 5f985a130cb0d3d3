#include "sessions/run/tries.h"

#include "base/str.h"
#include "sessions/lifecycle/start.h"

int tries_find(struct store *store, int64_t repo_id, const char *stem, struct sessions *tries,
	       struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (repo_id && db_sessions_find(&store->db, &(struct session_filter){ .repo_id = repo_id },
					&rows, err) < 0)
		return -1;
	VEC_EACH(row, &rows)
		if (row->state == STATE_READY && str_eq(row->try_of, stem) &&
		    session_load(store, row->id, VEC_PUSH(tries), err) < 0)
			return -1;
	return 0;
}

static int add_names(struct store *store, const struct scope *scope, const char *stem,
		     int64_t count, struct strv *names, struct error *err)
{
	AUTO(sessions) earlier = { 0 };

	strv_free(names);
	for (int64_t number = 1; number <= count; number++) {
		strv_format(names, "%s-%lld", stem, (long long)number);
		const char *name = names->items[names->len - 1];
		if (names_check(name, err) < 0 ||
		    (scope->repo_id && start_check_name_free(store, scope->repo_id, name, err) < 0))
			return -1;
	}
	if (tries_find(store, scope->repo_id, stem, &earlier, err) < 0)
		return -1;
	return earlier.len ? err_set(err, "'%s' is an earlier try of '%s': choose another name",
				     earlier.items->row.name, stem)
			   : 0;
}

int tries_name(struct store *store, const struct scope *scope, const char *name, const char *prompt,
	       int64_t count, char **stem, struct strv *names, struct error *err)
{
	auto_free char *words = name ? NULL : names_from_prompt(str_or(prompt, ""));

	*stem = str_dup(str_or(name, str_or(words, "task")));
	for (char letter = 'b';
	     !name && letter <= 'z' && add_names(store, scope, *stem, count, names, NULL) < 0;
	     letter++)
		str_take(stem, str_format("%s-%c", str_or(words, "task"), letter));
	return add_names(store, scope, *stem, count, names, err);
}
