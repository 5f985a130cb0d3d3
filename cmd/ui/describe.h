/* A session in words and in JSON, the same for every command. */
#pragma once

#include "cmd/ui/output.h"
#include "sessions/cleanup/assess.h"
#include "sessions/store/consumption.h"
#include "sessions/work/work_summary.h"

/* Add the fields of `list --json` to an object. */
void describe_json(cJSON *object, const struct session *session, enum status status);
/* The same with the status as it is now, and that as an object on standard output. */
void describe_json_now(cJSON *object, const struct store *store, const struct session *session);
void describe_print_json(const struct store *store, const struct session *session);

/* Whether its agent is at its prompt or asks, as it has since row->wait.since. */
bool describe_is_waiting(const struct session_row *row, enum status status);
/* NULL unless it asks, and the question is known. */
const char *describe_question(const struct session_row *row, enum status status);
/* What it uses, its first prompt as one short line, and the ports that lead into it now. NULL for
 * none. The caller frees. */
char *describe_consumption(struct consumption used);
char *describe_task(const struct session_row *row);
char *describe_ports(const struct session *session, enum status status, bool as_urls);

/* Add the base, if it would conflict with that, and the other sessions that it would. */
void describe_conflicts(const struct session_row *row, struct strv *names);

enum style describe_status_style(enum status status);
enum style describe_verdict_style(enum verdict verdict);
/* "fix-login", or with its repository "app/fix-login". The caller frees. */
char *describe_name(const struct session *session, bool with_repo);
/* The first few, made printable: "a, b and 3 more". The caller frees. */
char *describe_paths(const struct strv *paths);
/* The largest few, with their sizes: "a (2.0 MiB), b (4.0 KiB) and 3 more (1.0 KiB)". */
char *describe_drops(const struct drops *drops);
void describe_add_drops(cJSON *object, const struct drops *drops);
/* "#12 merged", or NULL. The caller frees. */
char *describe_pr(int64_t number, const char *state);
/* "2 commits, 3 files changed, 1 uncommitted". The caller frees. */
char *describe_changes(const struct work_summary *review);

/* "12M", or as an upper bound "up to 12M". The caller frees. */
char *describe_size(int64_t bytes, bool upper_bound);
/* Say whether the sizes are upper bounds: on standard error, or as a member of an object. */
void describe_note_bound(bool upper_bound);
void describe_add_bound(cJSON *object, bool upper_bound);

/* What in the tree could run on the host: on standard error, or as members of an object. */
void describe_warn_of_risks(const struct work_summary *review);
void describe_add_risks(cJSON *object, const struct work_summary *review);

/* If its branch on the host cannot follow its commits, or some were refused, say so. */
void describe_warn_of_hold(const struct session *session);

/* The end of a failed command's output, which may be NULL, on standard error. */
void describe_print_output(const char *output);

/* After --ask-agent: say whether an agent is there to get the message. */
void describe_note_asked(const struct session *session);

const char *plural(size_t count);
