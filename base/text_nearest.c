/* Which of several names a mistyped one stands for. */
#include <ctype.h>
#include <string.h>

#include "base/str.h"
#include "base/text.h"

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a) + 1;
	size_t columns = strlen(b) + 1;
	auto_free size_t *costs = mem_alloc(3 * columns * sizeof(*costs));

	for (size_t i = 0; i < rows; i++) {
		size_t *row = costs + i % 3 * columns;
		const size_t *above = costs + (i + 2) % 3 * columns;
		const size_t *two_above = costs + (i + 1) % 3 * columns;

		for (size_t j = 0; j < columns; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
					 above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = smaller(row[j], two_above[j - 2] + 1);
		}
	}
	return costs[(rows - 1) % 3 * columns + columns - 1];
}

const char *text_nearest(const char *text, const char *const *candidates)
{
	size_t len = strlen(text);
	size_t best = smaller((len + 1) / 3, 3) + 1;
	const char *nearest = NULL;
	const char *completion = NULL;

	for (; len && *candidates; candidates++) {
		size_t distance = edit_distance(text, *candidates);

		if (distance < best) {
			best = distance;
			nearest = *candidates;
		}
		if (!completion && str_starts(*candidates, text))
			completion = *candidates;
	}
	return nearest ? nearest : completion;
}
