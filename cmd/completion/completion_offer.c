#include "cmd/completion/completion_offer.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"

enum {
	MEANING_WIDTH = 100
};

static void candidate_free(struct candidate *candidate)
{
	free(candidate->word);
	free(candidate->meaning);
}

static char *first_line(const char *text)
{
	auto_free char *line = str_ndup(text, strcspn(text, "\n"));
	auto_free char *shown = text_printable(line);

	return text_truncate(shown, MEANING_WIDTH);
}

void offer_add(struct offer *offer, const char *word, const char *meaning)
{
	auto_free char *shown = text_printable(word);

	if (!*word || !str_eq(shown, word))
		return;
	*VEC_PUSH(offer) = (struct candidate){ STEAL(shown), meaning ? first_line(meaning) : NULL };
}

void offer_add_all(struct offer *offer, const char *const *words)
{
	for (; words && *words; words++)
		offer_add(offer, *words, NULL);
}

void offer_drop(struct offer *offer, const struct strv *words)
{
	size_t kept = 0;

	VEC_EACH(candidate, offer) {
		if (strv_has(words, candidate->word))
			candidate_free(candidate);
		else
			offer->items[kept++] = *candidate;
	}
	offer->len = kept;
}

const char *offer_kind_name(const struct offer *offer)
{
	static const char *const names[] = {
		[OFFER_WORDS] = "words",
		[OFFER_FILES] = "files",
		[OFFER_FOLDERS] = "folders",
		[OFFER_PROGRAM] = "program",
	};

	return names[offer->kind];
}

void offer_free(struct offer *offer)
{
	VEC_EACH(candidate, offer)
		candidate_free(candidate);
	free(offer->items);
	free(offer->lead);
	*offer = (struct offer){ 0 };
}
