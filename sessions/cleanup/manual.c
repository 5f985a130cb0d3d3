#include "sessions/cleanup/manual.h"

#include "sessions/cleanup/expire.h"

int manual_removal_assess(struct store *store, struct sessions *list,
			  struct manual_removal *removal, struct error *err)
{
	const struct assess_request request = { .rules = { .unmerged = true, .retire = true },
						.fetch = removal->force ? FETCH_NOW : FETCH_NEVER,
						.config = removal->config,
						.progress = removal->progress,
						.no_forge = true };

	VEC_EACH(session, list)
		if (!removal->removed_only &&
		    !(removal->purge && session->row.state == STATE_REMOVED) &&
		    session_require_ready(session, err) < 0)
			return -1;
	if (removal->purge)
		expire_select(store, list, &(struct expiry){ .age = removal->purge_age },
			      time(NULL), &removal->removed);
	if (!removal->removed_only)
		assess(store, list, &request, &removal->present);
	return 0;
}

static void show_purging(const struct manual_removal *removal, const struct assessments *list,
			 const struct assessment *item)
{
	if (removal->progress)
		removal->progress("Purging", item->session->row.name, (size_t)(item - list->items),
				  list->len);
}

void manual_removal_act(struct store *store, struct manual_removal *removal,
			struct outcomes *outcomes)
{
	/* Force saves what is unsaved; it does not override protection. */
	VEC_EACH(result, &removal->present)
		if (removal->force &&
		    (result->verdict == KEEP_UNCOMMITTED || result->verdict == KEEP_UNFETCHED))
			result->verdict = REMOVE_UNMERGED;
	if (!removal->purge) {
		cleanup_act(store, &removal->present, removal->force, removal->progress, outcomes);
		return;
	}
	VEC_EACH(result, &removal->present) {
		show_purging(removal, &removal->present, result);
		cleanup_purge(store, result, removal->force, outcomes);
	}
	VEC_EACH(due, &removal->removed) {
		show_purging(removal, &removal->removed, due);
		expire_act(store, due, outcomes);
	}
}

void manual_removal_free(struct manual_removal *removal)
{
	assessments_free(&removal->present);
	assessments_free(&removal->removed);
}
