#include "sessions/cleanup/inventory.h"

#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/pull_request/remotes.h"
#include "sessions/store/package_cache.h"
#include "worktree/archive/sidework.h"
#include "worktree/checkpoint/vault.h"
#include "worktree/files/size.h"
#include "worktree/inspect/unmoved.h"

struct stocktaking {
	struct parallel job;
	const struct inventory_request *request;
	struct inventory *inventory;
	bool *is_plain; /* for each item: it stays, and has no caches, so needs no git or forge */
	struct strv with_remote, without_remote; /* the repositories that have been looked at */
};

static void stocktaking_free(struct stocktaking *self)
{
	free(self->is_plain);
	strv_free(&self->with_remote);
	strv_free(&self->without_remote);
}

static bool lacks_remote(struct stocktaking *self, const char *common_dir)
{
	if (!strv_has(&self->with_remote, common_dir) &&
	    !strv_has(&self->without_remote, common_dir))
		strv_add(remotes_are_lacking(common_dir) ? &self->without_remote
							 : &self->with_remote,
			 common_dir);
	return strv_has(&self->without_remote, common_dir);
}

/* Cleanup takes a session only if it has commits, and a forge or git may prove them merged. */
static bool surely_stays(struct stocktaking *self, const struct session *session)
{
	return session->row.state != STATE_READY || session->space.direct || session->row.pinned ||
	       unmoved_from_base(&session->space) ||
	       (!self->request->config->cleanup.landed &&
		lacks_remote(self, session->space.common_dir));
}

static int measure_if_plain(struct parallel *job, size_t index, size_t worker,
			    UNUSED struct error *err)
{
	const struct stocktaking *self = CONTAINER_OF(job, struct stocktaking, job);
	struct inventory_item *item = &self->inventory->items[index];

	if (worker == 0)
		self->request->progress("Measuring", item->session->row.name, index,
					self->inventory->len);
	auto_free char *vault = path_join(item->session->space.dir, VAULT);
	item->checkpoints = size_unshared(AT_FDCWD, vault);
	item->records = session_record_bytes(item->session) - item->checkpoints;
	self->is_plain[index] =
		self->is_plain[index] && session_usage_cacheless(item->session, &item->usage);
	return 0;
}

static void measure_assessed(struct inventory_item *item, const struct assessment *result)
{
	if (result && result->tree_bytes && !result->caches.len)
		session_usage_beside(item->session, result->tree_bytes, &item->usage);
	else
		session_usage(item->session, result ? &result->caches : NULL, &item->usage);
	if (result && verdict_removes(result->verdict))
		item->reclaimable = assessment_would_free(result, item->usage.own);
}

/* The sessions are moved into one list for the assessment, and then back. */
static void measure_rest(struct store *store, const struct stocktaking *self)
{
	const struct inventory_request *request = self->request;
	struct inventory *inventory = self->inventory;
	AUTO(assessments) results = { 0 };
	struct sessions rest = { 0 };
	size_t done = 0;
	size_t next = 0;

	for (size_t i = 0; i < inventory->len; i++)
		if (!self->is_plain[i])
			*VEC_PUSH(&rest) = *inventory->items[i].session;
	if (!rest.len)
		return;
	assess(store, &rest,
	       &(struct assess_request){ .rules.landed = request->config->cleanup.landed,
					 .fetch = FETCH_PRETEND,
					 .progress = request->progress,
					 .config = request->config,
					 .with_plan = true,
					 .thorough = true },
	       &results);
	for (size_t i = 0; i < inventory->len; i++) {
		if (self->is_plain[i])
			continue;
		const struct session *session = &rest.items[done];
		bool assessed = next < results.len && results.items[next].session == session;

		request->progress("Measuring", session->row.name, done++, rest.len);
		*inventory->items[i].session = *session;
		measure_assessed(&inventory->items[i], assessed ? &results.items[next++] : NULL);
	}
	free(rest.items);
}

static void measure_shared(const struct store *store, const struct sessions *list, int64_t repo_id,
			   struct inventory *inventory)
{
	inventory->pools = sessions_pool_bytes(list);
	inventory->packages = cache_bytes(store, list);
	inventory->spares = spares_bytes(store, repo_id);
	inventory->total += inventory->pools + inventory->packages + inventory->spares;
	inventory->reclaimable += spares_useless_bytes(store);
}

static int largest_first(const void *left, const void *right)
{
	const struct inventory_item *a = left;
	const struct inventory_item *b = right;

	if (a->usage.total != b->usage.total)
		return a->usage.total < b->usage.total ? 1 : -1;
	return a->session->row.id < b->session->row.id ? -1 : 1;
}

static int store_sizes(struct store *store, const struct inventory *inventory, struct error *err)
{
	int outcome = 0;

	if (db_begin(&store->db, err) < 0)
		return -1;
	VEC_EACH(item, inventory)
		if (outcome == 0)
			outcome = session_store_size(store, item->session, item->usage.total, err);
	return db_end(&store->db, outcome, err);
}

int inventory_take(struct store *store, struct sessions *list,
		   const struct inventory_request *request, struct inventory *inventory,
		   struct error *err)
{
	AUTO(stocktaking)
	self = { .job.run = measure_if_plain,
		 .request = request,
		 .inventory = inventory,
		 .is_plain = mem_alloc((list->len + 1) * sizeof(bool)) };
	AUTO(abandoned) abandoned = { 0 };

	VEC_EACH(session, list) {
		self.is_plain[inventory->len] = surely_stays(&self, session);
		VEC_PUSH(inventory)->session = session;
	}
	parallel_each(&self.job, inventory->len, NULL);
	measure_rest(store, &self);
	VEC_EACH(item, inventory) {
		if (!item->session->space.direct)
			item->abandoned = abandoned_bytes(&abandoned, &item->session->space);
		inventory->abandoned += item->abandoned;
		inventory->records += item->records;
		inventory->checkpoints += item->checkpoints;
		inventory->total += item->usage.total + item->records + item->checkpoints;
		inventory->reclaimable += item->reclaimable;
	}
	if (request->with_shared)
		measure_shared(store, list, request->repo_id, inventory);
	if (inventory->len)
		qsort(inventory->items, inventory->len, sizeof(*inventory->items), largest_first);
	return store_sizes(store, inventory, err);
}

void inventory_free(struct inventory *inventory)
{
	free(inventory->items);
	*inventory = (struct inventory){ 0 };
}
