#include "sessions/work/check_record.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* A list, of these fields. */
#define RECORD "check"

enum field { RESULT, TESTED_TREE, OWN_TREE, FIRST_COMMAND };

const char *check_state_name(enum check_state state)
{
	static const char *const names[] = {
		[CHECK_STALE] = "stale", [CHECK_FAILED] = "failed", [CHECK_PASSED] = "passed"
	};

	return names[state];
}

static void add_commands(const struct config *config, struct strv *record)
{
	VEC_EACH(command, &config->setup)
		strv_format(record, "setup %s", *command);
	VEC_EACH(command, &config->check)
		strv_format(record, "check %s", *command);
}

int check_record_save(const struct session *session, const struct config *config,
		      const struct oid *own, const struct oid *tree, bool passed, struct error *err)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_strv record = { 0 };

	strv_add_all(&record, ARGV(check_state_name(passed ? CHECK_PASSED : CHECK_FAILED),
				   tree->hex, own->hex));
	add_commands(config, &record);
	return fs_save_list(AT_FDCWD, path, &record, err);
}

enum check_state check_record_for(const struct session *session, const struct config *config,
				  const struct oid *tree, bool or_rebased)
{
	auto_free char *path = path_join(session->space.dir, RECORD);
	auto_strv commands = { 0 };
	auto_strv record = { 0 };

	if (fs_load_list(AT_FDCWD, path, &record, NULL) < 0 || record.len < FIRST_COMMAND)
		return CHECK_NONE;
	add_commands(config, &commands);
	bool holds = record.len == FIRST_COMMAND + commands.len &&
		     (str_eq(record.items[TESTED_TREE], tree->hex) ||
		      (or_rebased && str_eq(record.items[OWN_TREE], tree->hex)));
	for (size_t i = 0; holds && i < commands.len; i++)
		holds = str_eq(commands.items[i], record.items[FIRST_COMMAND + i]);
	if (!holds)
		return CHECK_STALE;
	return str_eq(record.items[RESULT], check_state_name(CHECK_PASSED)) ? CHECK_PASSED
									    : CHECK_FAILED;
}
