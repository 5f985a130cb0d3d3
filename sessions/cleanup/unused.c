#include "sessions/cleanup/unused.h"

#include "sessions/cleanup/act.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/work/work_summary.h"

int unused_remove(struct store *store, struct session *session, struct drops *dropped,
		  struct error *err)
{
	struct sessions list = { .items = session, .len = 1 };
	struct removal removal = { .reason = "unchanged" };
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
	if (cleanup_remove(store, results.items, &removal, err) < 0)
		return -1;
	*dropped = results.items->plan.drops;
	results.items->plan.drops = (struct drops){ 0 };
	return 0;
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
