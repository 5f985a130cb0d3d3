#include "worktree/checkpoint/state.h"

#include <string.h>

#include "base/str.h"

static bool repo_same(const struct repo_state *a, const struct repo_state *b)
{
	bool same = b && oid_eq(&a->files, &b->files) && oid_eq(&a->index, &b->index) &&
		    oid_eq(&a->head.oid, &b->head.oid) && str_eq(a->head.ref, b->head.ref) &&
		    a->unusual.len == b->unusual.len;

	for (size_t i = 0; same && i < a->unusual.len; i++)
		same = str_eq(a->unusual.items[i], b->unusual.items[i]);
	return same;
}

const struct repo_state *tree_state_find(const struct tree_state *state, const char *path)
{
	VEC_EACH(repo, state)
		if (str_eq(repo->path, path))
			return repo;
	return NULL;
}

bool tree_state_same(const struct tree_state *a, const struct tree_state *b)
{
	VEC_EACH(repo, a)
		if (!repo_same(repo, tree_state_find(b, repo->path)))
			return false;
	return a->len == b->len;
}

void tree_state_roots(const struct tree_state *state, struct oids *roots)
{
	VEC_EACH(repo, state) {
		oids_add(roots, &repo->files);
		oids_add(roots, &repo->index);
		oids_add(roots, &repo->head.oid);
		VEC_EACH(line, &repo->unusual)
			if (str_starts(*line, "10") || str_starts(*line, "12"))
				oids_parse(roots, *line + strlen("100644 "));
	}
}

void tree_state_format(const struct tree_state *state, struct strv *records)
{
	VEC_EACH(repo, state) {
		strv_format(records, "repo %s", repo->path);
		strv_format(records, "files %s", repo->files.hex);
		strv_format(records, "index %s", repo->index.hex);
		strv_format(records, "head %s", repo->head.oid.hex);
		if (repo->head.ref)
			strv_format(records, "ref %s", repo->head.ref);
		if (repo->operation)
			strv_format(records, "operation %s", repo->operation);
		VEC_EACH(line, &repo->unusual)
			strv_format(records, "unusual %s", *line);
	}
	VEC_EACH(path, &state->left_out)
		strv_format(records, "left-out %s", *path);
}

void tree_state_take(struct tree_state *state, const char *record)
{
	const char *space = strchr(record, ' ');
	const char *value = space ? space + 1 : "";

	if (str_starts(record, "repo "))
		*VEC_PUSH(state) = (struct repo_state){ .path = str_dup(value) };
	if (!state->len)
		return;
	struct repo_state *repo = &state->items[state->len - 1];
	if (str_starts(record, "files "))
		oid_parse(&repo->files, value);
	else if (str_starts(record, "index "))
		oid_parse(&repo->index, value);
	else if (str_starts(record, "head "))
		oid_parse(&repo->head.oid, value);
	else if (str_starts(record, "ref "))
		str_set(&repo->head.ref, value);
	else if (str_starts(record, "operation "))
		str_set(&repo->operation, value);
	else if (str_starts(record, "unusual "))
		strv_add(&repo->unusual, value);
	else if (str_starts(record, "left-out "))
		strv_add(&state->left_out, value);
}

void tree_state_copy(const struct tree_state *from, struct tree_state *to)
{
	auto_strv records = { 0 };

	tree_state_format(from, &records);
	VEC_EACH(record, &records)
		tree_state_take(to, *record);
}

void tree_state_free(struct tree_state *state)
{
	VEC_EACH(repo, state) {
		free(repo->path);
		free(repo->operation);
		strv_free(&repo->unusual);
		git_head_free(&repo->head);
	}
	VEC_FREE(state);
	strv_free(&state->left_out);
}
