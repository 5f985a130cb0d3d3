#include "cmd/ui/suggest.h"

#include "base/units.h"
#include "cmd/ui/output.h"
#include "sessions/cleanup/trim.h"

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
