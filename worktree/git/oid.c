#include "worktree/git/oid.h"

#include <string.h>

const char *oid_parse(struct oid *oid, const char *text)
{
	size_t len = strspn(text, "0123456789abcdef");

	*oid = (struct oid){ 0 };
	if (len != OID_SHA1_HEX && len != OID_SHA256_HEX)
		return NULL;
	memcpy(oid->hex, text, len);
	return text + len;
}

bool oid_is_set(const struct oid *oid)
{
	return oid->hex[0] != '\0';
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct oid *)a)->hex, ((const struct oid *)b)->hex);
}

bool oid_eq(const struct oid *a, const struct oid *b)
{
	return compare(a, b) == 0;
}

void oids_add(struct oids *list, const struct oid *oid)
{
	if (oid_is_set(oid))
		*VEC_PUSH(list) = *oid;
}

void oids_add_all(struct oids *list, const struct oids *more)
{
	VEC_EACH(oid, more)
		oids_add(list, oid);
}

void oids_parse(struct oids *list, const char *lines)
{
	while (*lines) {
		struct oid oid;

		oid_parse(&oid, lines);
		oids_add(list, &oid);
		lines = strchrnul(lines, '\n');
		lines += *lines == '\n';
	}
}

void oids_sort(struct oids *list)
{
	size_t kept = 0;

	if (!list->len)
		return;
	qsort(list->items, list->len, sizeof(*list->items), compare);
	for (size_t i = 0; i < list->len; i++)
		if (!kept || !oid_eq(&list->items[kept - 1], &list->items[i]))
			list->items[kept++] = list->items[i];
	list->len = kept;
}

bool oids_search(const struct oids *sorted, const struct oid *oid)
{
	return sorted->len && bsearch(oid, sorted->items, sorted->len, sizeof(*oid), compare);
}

void oids_format(const struct oids *list, const char *prefix, struct buf *lines)
{
	VEC_EACH(oid, list)
		buf_format(lines, "%s%s\n", prefix, oid->hex);
}

void oids_free(struct oids *list)
{
	VEC_FREE(list);
}
