#include "cmd/ui/advice.h"

#include <ctype.h>

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/outcomes.h"
#include "cmd/ui/output.h"
#include "sessions/cleanup/trim.h"

/* A session's name follows the command. */
static const struct remedy {
	const char *lead, *command;
} remedies[VERDICT_COUNT] = {
	[KEEP_DIRECT] = { "to forget the session only", "sessions rm" },
	[KEEP_PINNED] = { "to let it go", "sessions unpin" },
	[KEEP_RUNNING] = { "to end it", "sessions stop" },
	[KEEP_NEEDS_INPUT] = { "to end it", "sessions stop" },
	[KEEP_ACTIVE] = { "leave its folder, or", "sessions stop" },
	[KEEP_RECENT] = { "not to wait", "sessions cleanup" },
	[KEEP_UNREADABLE] = { "mend what is named, then", "sessions show" },
	[KEEP_UNCOMMITTED] = { "commit it, or archive it", "sessions rm --force" },
	[KEEP_UNFETCHED] = { "to get its commits", "sessions fetch" },
	[KEEP_FORGE_UNKNOWN] = { "mend what is named, then", "sessions cleanup" },
	[KEEP_PR_OPEN] = { "to remove it unmerged", "sessions rm" },
	[KEEP_NO_PR] = { "to remove it unmerged", "sessions rm" },
	[KEEP_PR_CLOSED] = { "to remove it unmerged", "sessions rm" },
	[KEEP_NEW_COMMITS] = { "to remove it unmerged", "sessions rm" },
};

static const struct remedy open_pr = { "to open one", "sessions pr" };
static const struct remedy land_it = { "to merge it here", "sessions land" };
static const struct remedy seek_proof = { "if you merged it yourself",
					  "sessions cleanup --landed" };

char *advice_remedy(enum verdict verdict, const char *name)
{
	const struct remedy *remedy = &remedies[verdict];

	return remedy->lead ? str_format("%s: %s %s", remedy->lead, remedy->command, name) : NULL;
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

static void print_remedy(enum verdict verdict, const struct remedy *remedy,
			 const struct addressee *to, bool with_repo)
{
	if (!to->count || !remedy->lead)
		return;
	auto_free char *lead = str_format("  %s, %s:", verdict_name(verdict), remedy->lead);
	auto_free char *operand = operand_for(to, with_repo);
	output_hint(lead, "%s %s", remedy->command, operand);
}

static void print_remedies(const struct outcomes *outcomes, enum verdict verdict, bool with_repo)
{
	struct addressee all = { 0 };
	struct addressee unproposed = { 0 };
	struct addressee forgeless = { 0 };
	struct addressee unsearched = { 0 };

	VEC_EACH(outcome, outcomes) {
		const struct facts *facts = &outcome->assessment->facts;

		if (outcome->action != ACTION_KEPT || outcome->assessment->verdict != verdict)
			continue;
		address(&all, outcome);
		if (verdict != KEEP_NO_PR || facts->has_commits != ANSWER_YES)
			continue;
		address(outcome->assessment->lacks_forge ? &forgeless : &unproposed, outcome);
		if (facts->landed == ANSWER_UNKNOWN)
			address(&unsearched, outcome);
	}
	print_remedy(verdict, &open_pr, &unproposed, with_repo);
	print_remedy(verdict, &land_it, &forgeless, with_repo);
	print_remedy(verdict, &seek_proof, &unsearched, with_repo);
	print_remedy(verdict, &remedies[verdict], &all, with_repo);
}

void advice_print_undo(const struct outcomes *outcomes, bool with_repo)
{
	struct addressee removed = { 0 };

	VEC_EACH(outcome, outcomes)
		if (outcome->action == ACTION_REMOVED)
			address(&removed, outcome);
	auto_free char *operand = operand_for(&removed, with_repo);
	if (removed.count)
		output_hint("To undo:", "sessions restore %s", operand);
}

static void add_deed(struct strv *deeds, const char *verb, size_t count)
{
	if (count)
		strv_format(deeds, "%s %zu session%s", verb, count, plural(count));
}

static void print_totals(const struct outcomes *outcomes, bool dry)
{
	auto_free char *freed = outcomes_freed(outcomes);
	auto_strv deeds = { 0 };

	add_deed(&deeds, dry ? "remove" : "removed",
		 outcomes_count(outcomes, dry ? ACTION_WOULD_REMOVE : ACTION_REMOVED));
	add_deed(&deeds, dry ? "purge" : "purged",
		 outcomes_count(outcomes, dry ? ACTION_WOULD_PURGE : ACTION_PURGED));
	add_deed(&deeds, dry ? "trim" : "trimmed", outcomes_count_trimmed(outcomes));
	if (outcomes->spare_bytes)
		strv_add(&deeds, dry ? "drop spare trees" : "dropped spare trees");
	if (outcomes->package_bytes)
		strv_add(&deeds, dry ? "empty the package cache" : "emptied the package cache");
	if (!deeds.len)
		return;
	auto_free char *text = strv_join(&deeds, ", ");
	if (dry)
		output_note("Would %s and free %s.", text, freed);
	else
		output_note("%c%s and freed %s.", toupper(*text), text + 1, freed);
}

void advice_print(const struct outcomes *outcomes, bool with_repo, bool dry)
{
	size_t kept = outcomes_count(outcomes, ACTION_KEPT);

	print_totals(outcomes, dry);
	advice_print_undo(outcomes, with_repo);
	if (kept)
		output_note("%s %zu session%s.", dry ? "Would keep" : "Kept", kept, plural(kept));
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		print_remedies(outcomes, verdict, with_repo);
}

void suggest_cleanup(struct store *store)
{
	AUTO(config) config = { 0 };
	int64_t bytes = 0;

	if (store->reserve.borrowed)
		output_note(
			"The store's disk is nearly full. 'sessions doctor' says what is large.");
	/* Advice is no reason to fail: the commands that need the settings report their faults. */
	if (config_load(&config, NULL) < 0 || config.cleanup.suggest_above == CONFIG_NO_LIMIT ||
	    trim_stored_total(store, &bytes, NULL) < 0 || bytes <= config.cleanup.suggest_above)
		return;
	auto_free char *total = units_size(bytes);
	output_note("Sessions take %s. 'sessions du --all' shows where, and "
		    "'sessions cleanup --all --pick' frees it.",
		    total);
}
