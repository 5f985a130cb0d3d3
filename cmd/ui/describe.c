#include "cmd/ui/describe.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "sessions/cleanup/act.h"
#include "sessions/messages/dialog.h"
#include "sessions/store/port_record.h"
#include "sessions/terminal/message.h"
#include "sessions/work/sync.h"

enum { MAX_NAMED_PATHS = 5 };

const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void add_optional_int(cJSON *object, const char *key, bool known, int64_t value)
{
	if (known)
		json_add_int(object, key, value);
	else
		json_add_null(object, key);
}

char *describe_size(int64_t bytes, bool upper_bound)
{
	auto_free char *size = units_size(bytes);

	return str_format("%s%s", upper_bound && bytes ? "up to " : "", size);
}

void describe_note_bound(bool upper_bound)
{
	if (upper_bound)
		output_note("Sizes are upper bounds: on this filesystem, files can share blocks.");
}

void describe_add_bound(cJSON *object, bool upper_bound)
{
	json_add_bool(object, "bytes_are_upper_bounds", upper_bound);
}

void describe_conflicts(const struct session_row *row, struct strv *names)
{
	if (row->outlook.base_conflict)
		strv_add(names, row->base);
	strv_split(names, str_or(row->outlook.rivals, ""), '\n');
}

static void add_outlook(cJSON *object, const struct session_row *row)
{
	const struct outlook_row *outlook = &row->outlook;
	bool known = outlook->is_known && row->state == STATE_READY;
	auto_strv conflicts = { 0 };

	json_add_int(object, "checkpoint_bytes", row->checkpoint_bytes);
	json_add_bool(object, "parked", row->parked);
	add_optional_int(object, "ahead", known, outlook->ahead);
	add_optional_int(object, "behind", known, outlook->behind);
	add_optional_int(object, "uncommitted", known, outlook->uncommitted);
	json_add_string(object, "check", known ? outlook->check : NULL);
	describe_conflicts(row, &conflicts);
	if (known && outlook->knows_conflicts)
		json_add_strings(object, "conflicts_with", &conflicts);
	else
		json_add_null(object, "conflicts_with");
}

bool describe_is_waiting(const struct session_row *row, enum status status)
{
	return row->wait.since && (status == SESSION_NEEDS_INPUT ||
				   (status == SESSION_ACTIVE && row->run == RUN_STARTED));
}

const char *describe_question(const struct session_row *row, enum status status)
{
	return status == SESSION_NEEDS_INPUT ? row->wait.question : NULL;
}

static void load_ports(const struct session *session, enum status status, struct port_pairs *ports)
{
	if (status_protects(status) && fs_has(session->space.dir, SUPERVISOR_SOCKET))
		port_record_load(session, ports);
}

char *describe_ports(const struct session *session, enum status status, bool as_urls)
{
	AUTO(port_pairs) ports = { 0 };
	auto_strv parts = { 0 };

	load_ports(session, status, &ports);
	VEC_EACH(pair, &ports)
		strv_format(&parts, as_urls ? "http://127.0.0.1:%d leads to %d" : "%d:%d",
			    pair->host, pair->inside);
	return parts.len ? strv_join(&parts, as_urls ? ", " : " ") : NULL;
}

char *describe_consumption(struct consumption used)
{
	auto_free char *memory = units_size(used.memory_bytes);
	auto_free char *cpu = units_age(used.cpu_ms / 1000);

	if (used.memory_bytes)
		return str_format("%s of memory, %s of CPU", memory, cpu);
	return used.cpu_ms ? str_format("%s of CPU", cpu) : NULL;
}

char *describe_task(const struct session_row *row)
{
	return dialog_tidy(str_or(row->prompt, ""));
}

static void add_live(cJSON *object, const struct session *session, enum status status)
{
	const struct session_row *row = &session->row;
	AUTO(port_pairs) ports = { 0 };

	json_add_string(object, "question", describe_question(row, status));
	json_add_time(object, "waiting_since",
		      describe_is_waiting(row, status) ? row->wait.since : 0);
	json_add_string(object, "limit_hit", row->limit_hit);
	struct consumption used = consumption_of(session, status_protects(status));
	cJSON *usage = used.cpu_ms || used.memory_bytes ? json_add_object(object, "usage") : NULL;
	if (usage) {
		json_add_int(usage, "memory_bytes", used.memory_bytes);
		json_add(usage, "cpu_seconds", cJSON_CreateNumber((double)used.cpu_ms / 1000));
	} else {
		json_add_null(object, "usage");
	}
	load_ports(session, status, &ports);
	cJSON *array = json_add_array(object, "ports");
	VEC_EACH(pair, &ports) {
		cJSON *entry = json_add_object(array, NULL);

		json_add_int(entry, "host", pair->host);
		json_add_int(entry, "inside", pair->inside);
	}
}

void describe_json(cJSON *object, const struct session *session, enum status status)
{
	const struct session_row *row = &session->row;

	json_add_int(object, "id", row->id);
	json_add_string(object, "name", row->name);
	json_add_string(object, "repo", row->repo_path);
	json_add_string(object, "path", row->tree);
	json_add_string(object, "mode", session_mode_name(row->mode));
	json_add_string(object, "status", status_names[status]);
	json_add_bool(object, "pinned", row->pinned);
	json_add_bool(object, "sandboxed", row->sandboxed);
	json_add_string(object, "branch", row->branch);
	json_add_string(object, "base", row->base);
	json_add_string(object, "base_commit", row->base_commit);
	add_optional_int(object, "exit_code", row->run == RUN_EXITED, row->exit_code);
	json_add_string(object, "agent", row->agent);
	json_add_string(object, "prompt", row->prompt);
	add_optional_int(object, "size_bytes", row->size_checked_at, row->size_bytes);
	describe_add_bound(object, session->shares_blocks);
	json_add_time(object, "size_checked_at", row->size_checked_at);
	json_add_time(object, "created_at", row->created_at);
	json_add_time(object, "last_active_at", row->last_active_at);
	json_add_time(object, "removed_at", row->removed_at);
	add_outlook(object, row);
	add_live(object, session, status);
	if (!row->pr.number) {
		json_add_null(object, "pr");
		return;
	}
	cJSON *pr = json_add_object(object, "pr");
	json_add_int(pr, "number", row->pr.number);
	json_add_string(pr, "state", row->pr.state);
	json_add_string(pr, "url", row->pr.url);
	json_add_string(pr, "checks", row->pr.checks);
	json_add_string(pr, "review", row->pr.review);
}

void describe_json_now(cJSON *object, const struct store *store, const struct session *session)
{
	AUTO(tree_users) users = { 0 };

	status_scan(store, &users);
	describe_json(object, session, session_status(store, session, &users, NULL));
}

void describe_print_json(const struct store *store, const struct session *session)
{
	auto_json cJSON *object = json_object();

	describe_json_now(object, store, session);
	output_json(object);
}

enum style describe_status_style(enum status status)
{
	static const enum style styles[] = {
		[SESSION_ACTIVE] = STYLE_CYAN,        [SESSION_RUNNING] = STYLE_CYAN,
		[SESSION_NEEDS_INPUT] = STYLE_YELLOW, [SESSION_IDLE] = STYLE_PLAIN,
		[SESSION_DONE] = STYLE_GREEN,         [SESSION_FAILED] = STYLE_RED,
		[SESSION_REMOVED] = STYLE_DIM,
	};

	return styles[status];
}

enum style describe_verdict_style(enum verdict verdict)
{
	if (verdict_removes(verdict))
		return STYLE_GREEN;
	return verdict_is_fault(verdict) ? STYLE_RED : STYLE_PLAIN;
}

char *describe_name(const struct session *session, bool with_repo)
{
	const struct session_row *row = &session->row;

	return with_repo ? path_join(path_basename(row->repo_path), row->name) : str_dup(row->name);
}

char *describe_pr(int64_t number, const char *state)
{
	return number ? str_format("#%lld %s", (long long)number, str_or(state, "")) : NULL;
}

char *describe_changes(const struct work_summary *review)
{
	size_t commits = (size_t)review->changes.commits;
	size_t files = review->changes.len;
	auto_buf text = { 0 };

	if (!commits && !files && !review->uncommitted)
		return str_dup("no changes");
	buf_format(&text, "%zu commit%s, %zu file%s changed", commits, plural(commits), files,
		   plural(files));
	if (review->uncommitted)
		buf_format(&text, ", %zu uncommitted", review->uncommitted);
	return buf_steal(&text);
}

char *describe_paths(const struct strv *paths)
{
	auto_buf text = { 0 };

	for (size_t i = 0; i < paths->len && i < MAX_NAMED_PATHS; i++) {
		auto_free char *path = text_printable(paths->items[i]);

		buf_format(&text, "%s%s", i ? ", " : "", path);
	}
	if (paths->len > MAX_NAMED_PATHS)
		buf_format(&text, " and %zu more", paths->len - MAX_NAMED_PATHS);
	return buf_steal(&text);
}

static int largest_first(const void *left, const void *right)
{
	const struct drop *a = left;
	const struct drop *b = right;

	return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->path, b->path);
}

char *describe_drops(const struct drops *drops)
{
	auto_free struct drop *sorted = mem_resize(NULL, drops->len + 1, sizeof(*sorted));
	int64_t rest = drops_bytes(drops);
	auto_buf text = { 0 };

	for (size_t i = 0; i < drops->len; i++)
		sorted[i] = drops->items[i];
	qsort(sorted, drops->len, sizeof(*sorted), largest_first);
	for (size_t i = 0; i < drops->len && i < MAX_NAMED_PATHS; i++) {
		auto_free char *path = text_printable(sorted[i].path);
		auto_free char *size = units_size(sorted[i].bytes);

		buf_format(&text, "%s%s%s (%s)", i ? ", " : "", sorted[i].partial ? "part of " : "",
			   path, size);
		rest -= sorted[i].bytes;
	}
	auto_free char *size = units_size(rest);
	if (drops->len > MAX_NAMED_PATHS)
		buf_format(&text, " and %zu more (%s)", drops->len - MAX_NAMED_PATHS, size);
	return buf_steal(&text);
}

void describe_add_drops(cJSON *object, const struct drops *drops)
{
	cJSON *array = json_add_array(object, "dropped");

	VEC_EACH(drop, drops) {
		cJSON *entry = json_add_object(array, NULL);

		json_add_string(entry, "path", drop->path);
		json_add_int(entry, "bytes", drop->bytes);
		if (drop->partial)
			json_add_bool(entry, "partial", true);
	}
}

static void warn_of(const char *what, const struct strv *paths)
{
	auto_free char *text = describe_paths(paths);

	if (paths->len)
		output_warning("%s: %s", what, text);
}

void describe_warn_of_risks(const struct work_summary *review)
{
	warn_of("the host's tools may run these files, so read them first", &review->runnable);
	warn_of("git on the host would obey the config of these nested repositories",
		&review->repositories);
	warn_of("commits change these files, though the tree has them as they were",
		&review->changes.undone);
	if (review->operation)
		output_warning("%s has stopped half-way in the session", review->operation);
}

void describe_add_risks(cJSON *object, const struct work_summary *review)
{
	json_add_strings(object, "host_may_run", &review->runnable);
	json_add_strings(object, "nested_repositories", &review->repositories);
	json_add_strings(object, "only_in_commits", &review->changes.undone);
	json_add_string(object, "operation", review->operation);
}

void describe_warn_of_hold(const struct session *session)
{
	auto_free char *hold = session_sync_hold(session);
	auto_free char *refused = session_sync_refusals(session);

	if (hold)
		output_warning("the commits of '%s' are saved, but the branch waits: %s",
			       session->row.name, hold);
	if (refused)
		output_warning("%s", refused);
}

void describe_print_output(const char *output)
{
	auto_free char *copy = str_dup(output);

	for (char *rest = copy, *line; rest && (line = str_next(&rest, '\n'));)
		output_note("%s", line);
}

void describe_note_asked(const struct session *session)
{
	if (session->row.parked || session->row.run == RUN_STARTED)
		output_note("Its agent has been asked to see to that.");
	else
		output_note("That is queued, and waits for: sessions run %s%s", session->row.name,
			    session->row.agent ? "" : " --agent AGENT");
}
