#include "sessions/cleanup/rm.h"

#include "sessions/cleanup/expire.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/work/work_summary.h"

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

int remove_if_safe(struct store *store, struct session *session, struct removal *removal,
		   struct drops *dropped, struct error *err)
{
	struct sessions list = { .items = session, .len = 1 };
	AUTO(assessments) results = { 0 };
	AUTO(config) config = { 0 };

	if (config_load(&config, err) < 0)
		return -1;
	assess(store, &list,
	       &(struct assess_request){ .rules = { .unmerged = true, .retire = true },
					 .config = &config,
					 .no_forge = true },
	       &results);
	if (!results.len || results.items->gone)
		return 0;
	if (!verdict_removes(results.items->verdict))
		return err_refuse(err, "%s", assessment_detail(results.items));
	if (oid_is_set(&removal->tip) && !oid_eq(&removal->tip, &results.items->tip))
		return err_refuse(err, "it has new commits");
	results.items->merged_branch = removal->merged_branch;
	if (cleanup_remove(store, results.items, removal, err) < 0)
		return -1;
	*dropped = results.items->plan.drops;
	results.items->plan.drops = (struct drops){ 0 };
	return 0;
}

int unused_remove(struct store *store, struct session *session, struct drops *dropped,
		  struct error *err)
{
	return remove_if_safe(store, session, &(struct removal){ .reason = "unchanged" }, dropped,
			      err);
}

bool unused_purge(struct store *store, struct session *session)
{
	AUTO(work_summary) work = { 0 };
	AUTO(drops) dropped = { 0 };

	return work_summary_take(store, session, false, &work, NULL) == 0 && work.untouched &&
	       (session->space.direct || !work.has_ignored) &&
	       unused_remove(store, session, &dropped, NULL) == 0 &&
	       session_purge(store, session, NULL) == 0;
}
