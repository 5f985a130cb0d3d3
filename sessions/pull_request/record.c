#include "sessions/pull_request/record.h"

#include <string.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/pull_request/remotes.h"

enum { RECORD_MAX_BYTES = 1024 * 1024 };

static char *record_path(const struct session *session)
{
	return path_join(session->space.dir, "pull.json");
}

int pull_record_load(const struct session *session, struct pull_record *record, struct error *err)
{
	auto_free char *path = record_path(session);
	auto_json cJSON *json = NULL;
	auto_buf text = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, RECORD_MAX_BYTES, &text, err) < 0)
		return -1;
	if (json_parse(buf_str(&text), text.len, &json, err) < 0)
		return err_wrap(err, "'%s' is damaged, and can be deleted", path);
	json_get_int(json, "number", &record->number);
	record->remote = str_dup(json_get_string(json, "remote"));
	record->local_branch = str_dup(json_get_string(json, "local_branch"));
	oid_parse(&record->tip, str_or(json_get_string(json, "tip"), ""));
	const cJSON *pushed = json_get_array(json, "pushed");
	for (const cJSON *item = pushed ? pushed->child : NULL; item; item = item->next)
		if (cJSON_IsString(item))
			strv_add(&record->pushed, item->valuestring);
	return 0;
}

int pull_record_save(const struct session *session, const struct pull_record *record,
		     struct error *err)
{
	auto_free char *path = record_path(session);
	auto_json cJSON *json = json_object();

	json_add_int(json, "number", record->number);
	json_add_string(json, "remote", record->remote);
	json_add_string(json, "local_branch", record->local_branch);
	json_add_string(json, "tip", record->tip.hex);
	cJSON *pushed = json_add_array(json, "pushed");
	VEC_EACH(entry, &record->pushed)
		json_add_string(pushed, NULL, *entry);
	auto_free char *text = json_print(json);
	return fs_replace(AT_FDCWD, path, text, strlen(text), 0600, err);
}

void pull_record_free(struct pull_record *record)
{
	free(record->remote);
	free(record->local_branch);
	strv_free(&record->pushed);
	*record = (struct pull_record){ 0 };
}

static char **find_pushed(const struct pull_record *record, const char *remote, const char *ref)
{
	auto_free char *place = str_format(" %s %s", remote, ref);

	VEC_EACH(entry, &record->pushed)
		if (str_eq(strchr(*entry, ' '), place))
			return entry;
	return NULL;
}

struct oid pull_record_pushed(const struct pull_record *record, const char *remote, const char *ref)
{
	char **entry = find_pushed(record, remote, ref);
	struct oid commit = { 0 };

	if (entry)
		oid_parse(&commit, *entry);
	return commit;
}

void pull_record_set_pushed(struct pull_record *record, const char *remote, const char *ref,
			    const struct oid *commit)
{
	char **entry = find_pushed(record, remote, ref);
	char *text = str_format("%s %s %s", commit->hex, remote, ref);

	if (entry)
		str_take(entry, text);
	else
		strv_add_owned(&record->pushed, text);
}

int pull_record_branches(const struct session *session, struct strv *branches, struct error *err)
{
	AUTO(pull_record) record = { 0 };

	if (pull_record_load(session, &record, err) < 0)
		return -1;
	VEC_EACH(entry, &record.pushed) {
		const char *branch = str_after(str_or(strrchr(*entry, ' '), ""), " refs/heads/");

		if (branch)
			strv_add_unique(branches, branch);
	}
	return 0;
}

int pull_record_adopt(struct store *store, struct session *session, struct pull_record *record,
		      const struct pull_request *pull, struct error *err)
{
	struct pr_row *row = &session->row.pr;

	record->number = row->number = pull->number;
	str_set(&record->remote, pull->remote);
	str_set(&row->state, pr_state_name(pull->state));
	str_set(&row->url, pull->url);
	str_set(&row->checks, NULL);
	str_set(&row->review, NULL);
	if (pull_record_save(session, record, err) < 0)
		return -1;
	return db_session_set_pr(&store->db, session->row.id, row, err);
}

void pull_record_standing(struct store *store, struct session *session,
			  const struct pr_feedback *feedback)
{
	struct pr_row *row = &session->row.pr;

	str_set(&row->checks, pr_checks_name(feedback->checks));
	str_set(&row->review, pr_review_name(feedback->review));
	db_session_set_pr(&store->db, session->row.id, row, NULL);
}

void pull_record_refresh(struct store *store, const struct forge_context *context,
			 struct session *session, const struct pull_request *pull)
{
	AUTO(pr_feedback) feedback = { 0 };
	auto_error failure = { 0 };

	if (forge_read_feedback(context, pull, FEEDBACK_STATES, &feedback, &failure) < 0) {
		store_note(store, "%s: %s", session->row.name, failure.message);
		pr_feedback_free(&feedback);
	}
	pull_record_standing(store, session, &feedback);
}

static int complete(const struct forge_context *context, const struct session *session,
		    struct forge_query *query, struct error *err)
{
	AUTO(pull_record) record = { 0 };
	AUTO(pull_request) pull = { 0 };

	if (pull_record_load(session, &record, err) < 0)
		return -1;
	if (!record.number || !remotes_reach(context, record.remote))
		return 0;
	VEC_EACH(found, &query->found)
		if (found->number == record.number && str_eq(found->remote, record.remote))
			return 0;
	if (forge_read(context, record.remote, record.number, &pull, err) < 0)
		return -1;
	*VEC_PUSH(&query->found) = pull;
	pull = (struct pull_request){ 0 };
	return 0;
}

void pull_record_complete(const struct forge_context *context, const struct session *session,
			  struct forge_query *query)
{
	auto_error failure = { 0 };

	if (query->outcome != FORGE_ANSWERED || complete(context, session, query, &failure) == 0)
		return;
	query->outcome = FORGE_UNKNOWN;
	str_take(&query->detail, text_printable(failure.message));
}
