#include "sessions/cleanup/sweep.h"

#include "sessions/cleanup/expire.h"
#include "sessions/cleanup/trim.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/pull_request/feedback.h"
#include "sessions/store/package_cache.h"

int sweep_take_turn(struct sweep *sweep, bool *taken, struct error *err)
{
	*taken = true;
	if (sweep->dry)
		return 0;
	if (lock_try(&sweep->turn, sweep->store, LOCK_CLEANUP, 0, taken, err) < 0)
		return -1;
	/* Before the settings are read: nobody may see this run's errors but in its record. */
	if (*taken && sweep->unattended)
		journal_begin(&sweep->journal, sweep->store, true);
	if (*taken || sweep->unattended)
		return 0;
	store_note(sweep->store, "Waiting for another cleanup to end.");
	*taken = true;
	return lock_take(&sweep->turn, sweep->store, LOCK_CLEANUP, 0, err);
}

void sweep_assess(struct sweep *sweep, bool with_plan)
{
	const struct cleanup_settings *settings = &sweep->config.cleanup;

	if (sweep->rules.min_idle == SWEEP_USUAL_IDLE)
		sweep->rules.min_idle = sweep->unattended ? settings->min_idle : 0;
	sweep->rules.landed |= settings->landed;
	if (sweep->unattended && settings->purge_after != CONFIG_NO_LIMIT)
		expire_select(
			sweep->store, &sweep->list,
			&(struct expiry){ .age = settings->purge_after, .finished_only = true },
			time(NULL), &sweep->expired);
	assess(sweep->store, &sweep->list,
	       &(struct assess_request){ .rules = sweep->rules,
					 .fetch = sweep->dry ? FETCH_PRETEND : FETCH_NOW,
					 .config = &sweep->config,
					 .with_plan = sweep->dry || with_plan,
					 .progress = sweep->progress },
	       &sweep->results);
}

static void trim(struct sweep *sweep, bool dry, int64_t wanted, struct outcomes *outcomes)
{
	trim_kept(sweep->store,
		  &(struct trim_request){ .dry = dry,
					  .min_idle = sweep->rules.min_idle,
					  .wanted = wanted,
					  .progress = sweep->progress },
		  outcomes);
}

static int trim_packages(struct sweep *sweep, bool dry, struct outcomes *outcomes,
			 struct error *err)
{
	if (sweep->named_only)
		return 0;
	int status = cache_trim(sweep->store, &sweep->list, dry, &outcomes->package_bytes, err);
	outcomes->freed_bytes += outcomes->package_bytes;
	return status;
}

void sweep_preview(struct sweep *sweep, struct outcomes *plan)
{
	VEC_EACH(result, &sweep->results)
		cleanup_preview(result, plan);
	if (sweep->trim) {
		trim(sweep, true, CONFIG_NO_LIMIT, plan);
		trim_packages(sweep, true, plan, NULL);
	}
}

static void preview(struct sweep *sweep)
{
	size_t total = 0;
	size_t done = 0;

	VEC_EACH(result, &sweep->results)
		total += verdict_removes(result->verdict);
	VEC_EACH(result, &sweep->results) {
		if (sweep->progress && verdict_removes(result->verdict))
			sweep->progress("Measuring", result->session->row.name, done++, total);
		cleanup_preview(result, &sweep->outcomes);
	}
}

static void remove_and_purge(struct sweep *sweep)
{
	struct store *store = sweep->store;

	if (sweep->dry)
		preview(sweep);
	else
		cleanup_act(store, &sweep->results, false, sweep->progress, &sweep->outcomes);
	VEC_EACH(due, &sweep->expired) {
		if (sweep->dry)
			expire_preview(due, &sweep->outcomes);
		else
			expire_act(store, due, &sweep->outcomes);
	}
}

/* Those in the run's reach if `wanted`, and otherwise only those that nothing will take. */
static int drop_spares(struct sweep *sweep, bool wanted, struct error *err)
{
	struct store *store = sweep->store;
	int64_t bytes = 0;

	if (sweep->named_only)
		return 0;
	if (sweep->dry)
		bytes = wanted ? spares_bytes(store, sweep->repo_id) : spares_useless_bytes(store);
	else if ((wanted ? spares_drop(store, sweep->repo_id, &bytes, err)
			 : spares_drop_useless(store, &bytes, err)) < 0)
		return -1;
	sweep->outcomes.spare_bytes = bytes;
	sweep->outcomes.freed_bytes += bytes;
	return 0;
}

static int trim_as_asked(struct sweep *sweep, struct error *err)
{
	int64_t budget = sweep->unattended ? sweep->config.cleanup.budget : CONFIG_NO_LIMIT;
	int64_t freed = sweep->outcomes.freed_bytes;
	int64_t excess = 0;

	if (budget != CONFIG_NO_LIMIT) {
		if (trim_measure_total(sweep->store, &excess, err) < 0)
			return -1;
		excess -= budget + (sweep->dry ? freed : 0);
	}
	if (drop_spares(sweep, sweep->trim || excess > 0, err) < 0)
		return -1;
	if (sweep->trim)
		trim(sweep, sweep->dry, CONFIG_NO_LIMIT, &sweep->outcomes);
	else if (excess > sweep->outcomes.spare_bytes)
		trim(sweep, sweep->dry, excess - sweep->outcomes.spare_bytes, &sweep->outcomes);
	sweep->over_budget = excess - (sweep->outcomes.freed_bytes - freed);
	return sweep->trim ? trim_packages(sweep, sweep->dry, &sweep->outcomes, err) : 0;
}

/* A session that is recent or has a waiting agent was not asked about, and may have feedback too.
 */
static int pass_on_feedback(struct sweep *sweep, const struct assessment *kept, struct error *err)
{
	struct session *session = kept->session;
	struct feedback_delivery delivery = { 0 };
	AUTO(pr_feedback) feedback = { 0 };
	AUTO(pull_request) found = { 0 };
	const struct pull_request *pull = kept->forge_answered ? &kept->open : &found;

	if ((kept->forge_answered && !pull->number) ||
	    !feedback_is_wanted(sweep->store, session, NULL))
		return 0;
	if (!kept->forge_answered &&
	    assess_open_pull(sweep->store, &sweep->config, session, &found, err) < 0)
		return -1;
	if (!pull->number || !feedback_is_wanted(sweep->store, session, pull))
		return 0;
	if (feedback_read(sweep->store, &sweep->config, session, pull, &feedback, err) < 0)
		return -1;
	return feedback_send_new(sweep->store, session, pull, &feedback, &delivery, err);
}

static void pass_on_all_feedback(struct sweep *sweep)
{
	VEC_EACH(result, &sweep->results) {
		auto_error failure = { 0 };

		if (!result->gone && !result->lacks_forge && !verdict_removes(result->verdict) &&
		    !verdict_is_fault(result->verdict) &&
		    pass_on_feedback(sweep, result, &failure) < 0)
			store_note(sweep->store, "No feedback was sent to '%s': %s",
				   result->session->row.name, failure.message);
	}
}

int sweep_carry_out(struct sweep *sweep, struct error *err)
{
	if (!sweep->dry && !sweep->unattended)
		journal_begin(&sweep->journal, sweep->store, false);
	sweep->outcomes.journal = &sweep->journal;
	remove_and_purge(sweep);
	int status = trim_as_asked(sweep, err);
	journal_add_kept(&sweep->journal, &sweep->outcomes);
	if (sweep->unattended && !sweep->dry)
		pass_on_all_feedback(sweep);
	return status;
}

void sweep_end(struct sweep *sweep, const char *error)
{
	journal_end(&sweep->journal, error);
}

void sweep_free(struct sweep *sweep)
{
	outcomes_free(&sweep->outcomes);
	assessments_free(&sweep->expired);
	assessments_free(&sweep->results);
	sessions_free(&sweep->list);
	lock_free(&sweep->turn);
	config_free(&sweep->config);
}
