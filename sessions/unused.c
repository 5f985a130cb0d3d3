#include "sessions/unused.h"

#include "sessions/purge.h"
#include "sessions/remove.h"
#include "sessions/review.h"

int unused_remove(struct store *store, struct session *session, struct error *err)
{
	struct sessions list = { .items = session, .len = 1 };
	struct removal removal = { .reason = "unchanged" };
	AUTO(assessments) results = { 0 };

	assess(store, &list,
	       &(struct assess_request){ .rules = { .unmerged = true, .retire = true } }, &results);
	if (!results.len || results.items->gone)
		return 0;
	if (!verdict_removes(results.items->verdict))
		return err_refuse(err, "%s", assessment_detail(results.items));
	return session_remove(store, results.items, &removal, err);
}

bool unused_purge(struct store *store, struct session *session)
{
	AUTO(review) review = { 0 };

	return session_review(store, session, false, &review, NULL) == 0 && review.untouched &&
	       (session->space.direct || !review.has_ignored) &&
	       unused_remove(store, session, NULL) == 0 && session_purge(store, session, NULL) == 0;
}
