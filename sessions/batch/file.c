#include "sessions/batch/file.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"

struct reader {
	const struct store *store;
	const struct batch *batch;
	const struct config *config;
	const char *agent;
	bool is_text;
	struct strv checked_agents;
	struct strv taken;         /* sorted: the names of the repository's sessions */
	struct batch_tasks *tasks; /* each with its line for an id */
};

static void reader_free(struct reader *reader)
{
	strv_free(&reader->checked_agents);
	strv_free(&reader->taken);
}

static int check_member(const cJSON *member, struct error *err)
{
	const char *const *keys = ARGV("name", "prompt", "agent", "command");
	const cJSON *word = NULL;

	if (!str_in(member->string, keys)) {
		const char *nearest = text_nearest(member->string, keys);

		error_set(err, ERROR_FAILURE, "unknown key '%s'", member->string);
		return nearest ? err_hint(err, "Did you mean '%s'?", nearest)
			       : err_hint(
					 err,
					 "A task has name, prompt and agent, or name and command.");
	}
	if (!str_eq(member->string, "command"))
		return cJSON_IsString(member) ? 0
					      : err_set(err, "'%s' must be a string, not %s",
							member->string, json_kind(member));
	bool is_list = cJSON_IsArray(member) && member->child;
	cJSON_ArrayForEach(word, member)
		is_list = is_list && cJSON_IsString(word);
	return is_list && *member->child->valuestring
		       ? 0
		       : err_set(err,
				 "'command' must be a list of words, such as [\"make\", \"test\"]");
}

static int check_work(const cJSON *work, struct error *err)
{
	const char *prompt = json_get_string(work, "prompt");
	const char *name = json_get_string(work, "name");
	const cJSON *member = NULL;

	if (!cJSON_IsObject(work))
		return err_set(err, "a task must be an object in braces, not %s", json_kind(work));
	cJSON_ArrayForEach(member, work)
		if (check_member(member, err) < 0)
			return -1;
	if (name && names_check(name, err) < 0)
		return -1;
	if (json_get(work, "command"))
		return prompt || json_get(work, "agent")
			       ? err_set(err,
					 "a task with a 'command' has no 'prompt' and no 'agent'")
			       : 0;
	if (!prompt)
		return err_set(err, "a task needs a 'prompt' or a 'command'");
	if (strlen(prompt) > LAUNCH_MAX_PROMPT)
		return err_set(err, "a prompt may take %d KiB", LAUNCH_MAX_PROMPT / 1024);
	return prompt[strspn(prompt, " \t\r\n")] ? 0 : err_set(err, "the prompt is empty");
}

/* Whether an agent is installed on a cluster's nodes cannot be seen from here. */
static int choose_agent(struct reader *reader, cJSON *work, struct error *err)
{
	const char *named = json_get_string(work, "agent");
	AUTO(task) task = { .asked_agent = named ? named : reader->agent,
			    .program = &(struct strv){ 0 },
			    .prompt = str_dup(json_get_string(work, "prompt")),
			    .headless = true };

	task.asked_agent = task.asked_agent ? task.asked_agent : reader->config->agent;
	if (!task.asked_agent || !strv_has(&reader->checked_agents, task.asked_agent)) {
		if (task_choose(&task, reader->config, err) < 0 ||
		    launch_check(&task.agent, task.prompt, err) < 0 ||
		    (!reader->batch->shared_folder &&
		     task_check(&task, reader->store, &reader->config->sandbox, err) < 0))
			return -1;
		strv_add(&reader->checked_agents, task.asked_agent);
	}
	if (!named)
		json_add_string(work, "agent", task.asked_agent);
	return 0;
}

static int parse_line(const struct reader *reader, const char *line, cJSON **work,
		      struct error *err)
{
	auto_free char *valid = text_valid_utf8(line);
	auto_error fault = { 0 };

	if (!str_eq(valid, line))
		return err_set(err, "this is not UTF-8: save the file in that encoding");
	if (reader->is_text) {
		*work = json_object();
		json_add_string(*work, "prompt", line);
	} else if (json_parse(line, strlen(line), work, &fault) < 0) {
		error_set(err, ERROR_FAILURE, "%s",
			  str_or(str_after(fault.message, "line 1: "), fault.message));
		return err_hint(err,
				"Each line is one JSON object. For a prompt on each line, name "
				"the file .txt.");
	}
	return check_work(*work, err);
}

static int add_task(struct reader *reader, const char *line, int64_t number, struct error *err)
{
	auto_json cJSON *work = NULL;

	if (reader->tasks->len == BATCH_MAX_TASKS)
		return err_set(err, "a batch may have %d tasks", BATCH_MAX_TASKS);
	if (parse_line(reader, line, &work, err) < 0 ||
	    (json_get(work, "prompt") && choose_agent(reader, work, err) < 0))
		return -1;
	const char *name = json_get_string(work, "name");
	if (name && strv_search(&reader->taken, name))
		return err_set(err, "there is a session called '%s', or its branch, already", name);
	*VEC_PUSH(reader->tasks) = (struct batch_task){ .id = number,
							.name = str_dup(name),
							.work = json_print(work) };
	return 0;
}

static int by_name_then_line(const void *left, const void *right)
{
	const struct batch_task *a = left;
	const struct batch_task *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* Adds the given names to those that are taken. */
static int check_repeats(struct reader *reader, struct error *err)
{
	auto_free struct batch_task *named = mem_resize(NULL, reader->tasks->len, sizeof(*named));
	size_t count = 0;

	VEC_EACH(task, reader->tasks)
		if (task->name)
			named[count++] = *task;
	qsort(named, count, sizeof(*named), by_name_then_line);
	for (size_t i = 0; i < count; i++) {
		if (i && str_eq(named[i].name, named[i - 1].name))
			return err_set(err, "line %lld: the name '%s' is already used on line %lld",
				       (long long)named[i].id, named[i].name,
				       (long long)named[i - 1].id);
		strv_add(&reader->taken, named[i].name);
	}
	strv_sort(&reader->taken);
	return 0;
}

/* It ends with the task's line or, if that is taken, with a number that no other line can get. */
static char *make_up_name(const struct reader *reader, const struct batch_task *task)
{
	enum { ROOM_FOR_NUMBER = 20 };
	auto_json cJSON *work = NULL;
	char *name = NULL;

	json_parse(task->work, strlen(task->work), &work, NULL);
	auto_free char *stem = names_from_prompt(str_or(json_get_string(work, "prompt"), ""));
	for (int64_t number = task->id; !name || strv_search(&reader->taken, name);
	     number += reader->tasks->items[reader->tasks->len - 1].id)
		str_take(&name, str_format("%.*s-%lld", SESSION_NAME_MAX - ROOM_FOR_NUMBER,
					   str_or(stem, "task"), (long long)number));
	return name;
}

static int read_lines(struct reader *reader, struct buf *text, struct error *err)
{
	int64_t number = 0;

	if (strlen(buf_str(text)) != text->len)
		return err_set(err, "it holds a NUL byte: save it as UTF-8");
	for (char *end = text->data; (end = strchr(end, '\r'));)
		*end = end[1] == '\n' ? ' ' : '\n';
	for (char *rest = text->data, *line; (line = str_next(&rest, '\n'));) {
		number++;
		line = str_trim(line);
		if (*line && add_task(reader, line, number, err) < 0)
			return err_wrap(err, "line %lld", (long long)number);
	}
	if (!reader->tasks->len)
		return err_set(err, "it has no task");
	if (check_repeats(reader, err) < 0)
		return -1;
	VEC_EACH(task, reader->tasks)
		if (!task->name)
			task->name = make_up_name(reader, task);
	return 0;
}

/* A branch that an earlier session has left is no obstacle: the new one gets another. */
static int find_taken(struct store *store, struct reader *reader, struct error *err)
{
	const struct scope *scope = &reader->batch->scope;
	AUTO(session_rows) rows = { 0 };
	auto_strv of_sessions = { 0 };
	auto_strv branches = { 0 };

	if ((scope->repo_id &&
	     db_sessions_find(&store->db, &(struct session_filter){ .repo_id = scope->repo_id },
			      &rows, err) < 0) ||
	    scope_ref_names(scope, true, &branches, err) < 0)
		return -1;
	VEC_EACH(row, &rows) {
		strv_add(&of_sessions, str_or(row->branch, ""));
		if (session_is_present(row))
			strv_add(&reader->taken, row->name);
	}
	strv_sort(&of_sessions);
	VEC_EACH(branch, &branches) {
		const char *name = str_after(*branch, reader->config->branch_prefix);

		if (name && !strv_search(&of_sessions, *branch))
			strv_add(&reader->taken, name);
	}
	strv_sort(&reader->taken);
	return 0;
}

int batch_file_read(struct store *store, const struct batch *batch, const struct config *config,
		    const char *path, const char *agent, struct batch_tasks *tasks,
		    struct error *err)
{
	const char *ending = strrchr(path, '.');
	AUTO(reader) reader = { .store = store,
				.batch = batch,
				.config = config,
				.agent = agent,
				.is_text = ending && strcasecmp(ending, ".txt") == 0,
				.tasks = tasks };
	auto_close int file =
		str_eq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	auto_buf bytes = { 0 };
	auto_buf text = { 0 };

	if (file < 0)
		return err_sys(err, "cannot open '%s'", path);
	if (find_taken(store, &reader, err) < 0)
		return -1;
	if (fs_read_fd(file, BATCH_MAX_BYTES, &bytes, err) == 0 &&
	    encoding_to_utf8(buf_str(&bytes), bytes.len, &text, err) == 0 &&
	    read_lines(&reader, &text, err) == 0)
		return 0;
	/* It is the file that is wrong, and not the command line. */
	err->kind = ERROR_FAILURE;
	return err_wrap(err, "%s", path);
}
