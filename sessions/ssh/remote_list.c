#include "sessions/ssh/remote_list.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/ssh/ssh.h"

enum {
	LIST_LIMIT_MIB = 16,
	MOST_SESSIONS = 50 * 1000,
	DIAGNOSTICS_LIMIT = 2048,
	CHUNK = 64 * 1024,
	TICK_MS = 250,
	RETRY_MS = 3000,
	EVENTS_PER_HOST = 3,
};

static bool is_running(const struct remote_list_host *host)
{
	return host->child.done_fd >= 0;
}

/* Returns its status. */
static int hang_up(struct remote_list_host *host, bool kill_first)
{
	int status = 0;

	if (is_running(host))
		proc_finish(&host->child, kill_first, &status, NULL);
	fd_close(&host->output);
	fd_close(&host->errors);
	buf_free(&host->partial);
	return status;
}

/* On one line, so that a host cannot write what looks like a message about another. */
static char *take_diagnostics(struct remote_list_host *host)
{
	auto_free char *text = buf_steal(&host->diagnostics);
	auto_strv lines = { 0 };

	for (char *cursor = text, *line; (line = str_next(&cursor, '\n'));) {
		line = str_trim(line);
		if (*line)
			strv_add_owned(&lines,
				       text_printable(str_or(str_after(line, "sessions: "), line)));
	}
	return lines.len ? strv_join(&lines, "; ") : NULL;
}

static void give_up(struct remote_list_host *host, const char *cause)
{
	hang_up(host, true);
	json_free_at(&host->sessions);
	str_set(&host->fault, cause);
	host->due_ms = clock_ms() + RETRY_MS;
}

static int launch(const struct remote_list *remotes, struct remote_list_host *host,
		  const int stdio[3], struct error *err)
{
	struct ssh_call call = { .host = host->name,
				 .words = remotes->words,
				 .style = SSH_UNATTENDED,
				 .missing_status = EXIT_FAILURE };
	auto_strv argv = { 0 };

	if (!str_eq(host->name, REMOTE_LIST_LOCAL))
		return ssh_start(&call, stdio, &host->child, err);
	strv_add(&argv, "/proc/self/exe");
	strv_add_all(&argv, remotes->words);
	return proc_start(&(struct proc_spec){ .argv = strv_argv(&argv), .env = proc_environ() },
			  stdio, &host->child, err);
}

/* Returns the end to write to, or -1. */
static int open_pipe(int *ours)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*ours = ends[0];
	fcntl(*ours, F_SETFL, O_NONBLOCK);
	return ends[1];
}

static void start(const struct remote_list *remotes, struct remote_list_host *host)
{
	auto_close int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_close int output = open_pipe(&host->output);
	auto_close int errors = open_pipe(&host->errors);
	auto_error err = { 0 };

	buf_free(&host->diagnostics);
	host->due_ms = clock_ms() + remotes->timeout_s * 1000;
	if (input < 0 || output < 0 || errors < 0)
		give_up(host, strerror(errno));
	else if (launch(remotes, host, (int[]){ input, output, errors }, &err) < 0)
		give_up(host, err.message);
}

static bool is_list(const cJSON *list)
{
	const cJSON *session = NULL;

	if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > MOST_SESSIONS)
		return false;
	cJSON_ArrayForEach(session, list)
		if (!json_get_int(session, "id", &(int64_t){ 0 }) ||
		    !json_get_string(session, "name") || !json_get_string(session, "status"))
			return false;
	return true;
}

static int take_list(struct remote_list_host *host, size_t len, struct error *err)
{
	auto_json cJSON *list = NULL;
	cJSON *session = NULL;

	if (json_parse(host->partial.data, len, &list, NULL) < 0 || !is_list(list))
		return err_set(err, "its answer is not a list of sessions; "
				    "does a start-up file of its shell print something?");
	cJSON_ArrayForEach(session, list) {
		cJSON_DeleteItemFromObjectCaseSensitive(session, "host");
		json_add_string(session, "host", host->name);
	}
	json_free_at(&host->sessions);
	host->sessions = STEAL(list);
	str_take(&host->fault, NULL);
	buf_drop_front(&host->partial, len + 1);
	return 0;
}

/* Returns whether there was anything. What comes after `limit` is passed is dropped. */
static bool collect(int *fd, struct buf *into, size_t limit)
{
	char chunk[CHUNK];
	size_t room = limit - into->len;
	ssize_t got = *fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(*fd, chunk, sizeof(chunk)));

	if (got > 0)
		buf_add(into, chunk, (size_t)got < room ? (size_t)got : room);
	else if (got == 0 || errno != EAGAIN)
		fd_close(fd);
	return got > 0;
}

static int listen_to(struct remote_list_host *host, bool *busy, struct error *err)
{
	const size_t limit = (size_t)LIST_LIMIT_MIB * 1024 * 1024;
	struct buf *partial = &host->partial;
	size_t seen = partial->len;

	*busy = collect(&host->output, partial, limit);
	*busy |= collect(&host->errors, &host->diagnostics, DIAGNOSTICS_LIMIT);
	for (const char *end; (end = memchr(buf_str(partial) + seen, '\n', partial->len - seen));
	     seen = 0)
		if (take_list(host, (size_t)(end - partial->data), err) < 0)
			return -1;
	return partial->len < limit
		       ? 0
		       : err_set(err, "its answer is longer than %d MiB", LIST_LIMIT_MIB);
}

static void settle(const struct remote_list *remotes, struct remote_list_host *host)
{
	bool whole = host->sessions && !host->partial.len;
	int status = hang_up(host, false);
	auto_free char *said = take_diagnostics(host);
	auto_free char *ending = str_format("it ended with status %d and no list", status);

	if (whole && status == 0 && !remotes->lasting)
		str_take(&host->remarks, STEAL(said));
	else
		give_up(host, str_or(said, ending));
}

static void step(const struct remote_list *remotes, struct remote_list_host *host, bool has_ended)
{
	bool awaited = !remotes->lasting || !host->sessions;
	auto_error err = { 0 };
	bool busy = false;

	if (listen_to(host, &busy, &err) < 0) {
		give_up(host, err.message);
	} else if (has_ended && !busy) {
		settle(remotes, host);
	} else if (awaited && clock_ms() > host->due_ms) {
		error_set(&err, ERROR_FAILURE, "no answer within %lld s; --timeout waits longer",
			  (long long)remotes->timeout_s);
		give_up(host, err.message);
	}
}

bool remote_list_follow(struct remote_list *remotes, int watched_fd)
{
	size_t count = remotes->hosts.len * EVENTS_PER_HOST;
	auto_free struct pollfd *events = mem_resize(NULL, count + 1, sizeof(*events));
	struct pollfd *next = events;

	VEC_EACH(host, &remotes->hosts) {
		*next++ = (struct pollfd){ .fd = host->child.done_fd, .events = POLLIN };
		*next++ = (struct pollfd){ .fd = host->output, .events = POLLIN };
		*next++ = (struct pollfd){ .fd = host->errors, .events = POLLIN };
	}
	*next = (struct pollfd){ .fd = watched_fd };
	poll(events, count + 1, TICK_MS);
	for (size_t i = 0; i < remotes->hosts.len; i++) {
		struct remote_list_host *host = &remotes->hosts.items[i];

		if (is_running(host))
			step(remotes, host, events[i * EVENTS_PER_HOST].revents != 0);
		else if (remotes->lasting && clock_ms() > host->due_ms)
			start(remotes, host);
	}
	return !next->revents;
}

static bool is_waiting(const struct remote_list *remotes)
{
	VEC_EACH(host, &remotes->hosts)
		if (remotes->lasting ? !host->sessions && !host->fault : is_running(host))
			return true;
	return false;
}

void remote_list_ask(struct remote_list *remotes, const struct strv *names)
{
	VEC_EACH(name, names) {
		struct remote_list_host *host = VEC_PUSH(&remotes->hosts);

		host->name = *name;
		host->child.done_fd = host->output = host->errors = -1;
		start(remotes, host);
	}
	while (is_waiting(remotes))
		remote_list_follow(remotes, -1);
}

void remote_list_free(struct remote_list *remotes)
{
	VEC_EACH(host, &remotes->hosts) {
		hang_up(host, true);
		json_free_at(&host->sessions);
		free(host->fault);
		free(host->remarks);
		buf_free(&host->diagnostics);
	}
	free(remotes->hosts.items);
}
