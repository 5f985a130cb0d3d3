#include "cmd/advice.h"

#include <ctype.h>

#include "base/str.h"
#include "cmd/describe.h"
#include "cmd/outcomes.h"

char *advice_remedy(enum verdict verdict, const char *name)
{
	switch (verdict) {
	case KEEP_DIRECT:
		return str_format("to forget the session and keep the checkout: sessions rm %s",
				  name);
	case KEEP_PINNED:
		return str_format("sessions unpin %s", name);
	case KEEP_RUNNING:
	case KEEP_NEEDS_INPUT:
		return str_format("sessions stop %s", name);
	case KEEP_ACTIVE:
		return str_format("leave its folder, or: sessions stop %s", name);
	case KEEP_RECENT:
		return str_format("sessions cleanup %s", name);
	case KEEP_UNREADABLE:
		return str_format("mend what is named, then: sessions show %s", name);
	case KEEP_UNCOMMITTED:
		return str_format("commit it, or archive it: sessions rm --force %s", name);
	case KEEP_UNFETCHED:
		return str_format("sessions fetch %s", name);
	case KEEP_FORGE_UNKNOWN:
		return str_format("mend what is named, then: sessions cleanup %s", name);
	case KEEP_PR_OPEN:
	case KEEP_NO_PR:
	case KEEP_PR_CLOSED:
	case KEEP_NEW_COMMITS:
		return str_format("to remove it unmerged: sessions rm %s", name);
	default:
		return NULL;
	}
}

/* What to type for some sessions, gathered one at a time. */
struct addressee {
	const struct session *session;
	size_t count;
};

static void address(struct addressee *to, const struct outcome *outcome)
{
	to->session = outcome->assessment->session;
	to->count++;
}

/* A name alone may be ambiguous across repositories. */
static char *operand_for(const struct addressee *to, bool with_repo)
{
	if (to->count != 1)
		return str_dup("NAME");
	return with_repo ? str_format("%lld", (long long)to->session->row.id)
			 : str_dup(to->session->row.name);
}

static void print_hint(enum verdict verdict, char *owned)
{
	if (owned)
		output_note("  %-14s %s", verdict_name(verdict), owned);
	free(owned);
}

static void print_remedies(const struct outcomes *outcomes, enum verdict verdict, bool with_repo)
{
	struct addressee all = { 0 };
	struct addressee with_commits = { 0 };
	bool unsearched = false;

	VEC_EACH(outcome, outcomes) {
		const struct facts *facts = &outcome->assessment->facts;

		if (outcome->action != ACTION_KEPT || outcome->assessment->verdict != verdict)
			continue;
		address(&all, outcome);
		if (facts->has_commits == ANSWER_YES)
			address(&with_commits, outcome);
		unsearched |= facts->has_commits == ANSWER_YES && !facts->landed;
	}
	auto_free char *operand = operand_for(&all, with_repo);
	auto_free char *proposed = operand_for(&with_commits, with_repo);
	if (verdict == KEEP_NO_PR && with_commits.count)
		print_hint(verdict, str_format("to open one: sessions pr %s", proposed));
	if (verdict == KEEP_NO_PR && unsearched)
		print_hint(verdict, str_dup("if you merged it yourself: add --landed"));
	if (all.count)
		print_hint(verdict, advice_remedy(verdict, operand));
}

static char *undo_hint(const struct outcomes *outcomes, bool with_repo)
{
	struct addressee removed = { 0 };

	VEC_EACH(outcome, outcomes)
		if (outcome->action == ACTION_REMOVED)
			address(&removed, outcome);
	auto_free char *operand = operand_for(&removed, with_repo);
	return removed.count ? str_format(" To undo: sessions restore %s", operand) : str_dup("");
}

static void add_deed(struct strv *deeds, const char *verb, size_t count)
{
	if (count)
		strv_format(deeds, "%s %zu session%s", verb, count, plural(count));
}

static void print_totals(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	auto_free char *undo = undo_hint(outcomes, with_repo);
	auto_free char *freed = outcomes_freed(outcomes);
	auto_strv deeds = { 0 };

	add_deed(&deeds, dry ? "remove" : "removed",
		 outcomes_count(outcomes, dry ? ACTION_WOULD_REMOVE : ACTION_REMOVED));
	add_deed(&deeds, dry ? "purge" : "purged",
		 outcomes_count(outcomes, dry ? ACTION_WOULD_PURGE : ACTION_PURGED));
	add_deed(&deeds, dry ? "trim" : "trimmed", outcomes_count_trimmed(outcomes));
	if (outcomes->spare_bytes)
		strv_add(&deeds, dry ? "drop spare trees" : "dropped spare trees");
	if (!deeds.len)
		return;
	auto_free char *text = strv_join(&deeds, ", ");
	if (dry)
		output_note("Would %s and free %s.", text, freed);
	else
		output_note("%c%s and freed %s.%s", toupper(*text), text + 1, freed, undo);
}

void advice_print(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	size_t kept = outcomes_count(outcomes, ACTION_KEPT);

	print_totals(outcomes, with_repo, dry);
	if (kept)
		output_note("%s %zu session%s.", dry ? "Would keep" : "Kept", kept, plural(kept));
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		print_remedies(outcomes, verdict, with_repo);
}
