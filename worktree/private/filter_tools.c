#include "worktree/private/filter_tools.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* A list of pairs. The first starts with one of these letters, and the second is a link's text. */
#define RECORD "filter-tools"

enum entry_kind {
	ENTRY_TOOL = 't',
	ENTRY_LINK = 'l',
	ENTRY_MASKED_FILE = 'm',
	ENTRY_MASKED_FOLDER = 'f',
	ENTRY_VARIABLE = 'v',
};

static void add(struct strv *list, enum entry_kind kind, const char *subject, const char *text)
{
	strv_format(list, "%c%s", kind, subject);
	strv_add(list, str_or(text, ""));
}

int filter_tools_save(const struct workspace *space, const struct sandbox_policy *policy,
		      const struct strv *env, struct error *err)
{
	auto_free char *path = path_join(space->dir, RECORD);
	auto_strv list = { 0 };

	VEC_EACH(rule, &policy->rules) {
		if (path_within(rule->path, space->tree) || path_within(rule->path, space->dir))
			continue;
		if (rule->effect == SANDBOX_TOOL || rule->effect == SANDBOX_LINK)
			add(&list, rule->link ? ENTRY_LINK : ENTRY_TOOL, rule->path, rule->link);
		else if (rule->effect == SANDBOX_DENIED)
			add(&list, rule->folder ? ENTRY_MASKED_FOLDER : ENTRY_MASKED_FILE,
			    rule->path, NULL);
	}
	VEC_EACH(link, &policy->links)
		add(&list, ENTRY_LINK, link->path, link->text);
	VEC_EACH(variable, env)
		add(&list, ENTRY_VARIABLE, *variable, NULL);
	return fs_save_list(AT_FDCWD, path, &list, err);
}

void filter_tools_load(const struct workspace *space, struct sandbox_policy *policy,
		       struct strv *env)
{
	auto_free char *path = path_join(workspace_session(space)->dir, RECORD);
	auto_strv list = { 0 };

	fs_load_list(AT_FDCWD, path, &list, NULL);
	for (size_t i = 0; i + 1 < list.len && *list.items[i]; i += 2) {
		const char *subject = list.items[i] + 1;
		char kind = *list.items[i];

		if (kind == ENTRY_VARIABLE)
			strv_set_all_env(env, ARGV(subject));
		else if (kind == ENTRY_LINK)
			sandbox_policy_rule(policy, subject, SANDBOX_LINK, false, RECORD)->link =
				str_dup(list.items[i + 1]);
		else
			sandbox_policy_rule(policy, subject,
					    kind == ENTRY_TOOL ? SANDBOX_TOOL : SANDBOX_DENIED,
					    kind == ENTRY_MASKED_FOLDER, RECORD);
	}
}

int filter_tools_copy(const struct workspace *from, const struct workspace *to, struct error *err)
{
	auto_free char *path = path_join(to->dir, RECORD);
	auto_free char *source = path_join(from->dir, RECORD);
	auto_strv list = { 0 };

	if (fs_load_list(AT_FDCWD, source, &list, err) < 0)
		return -1;
	/* The checkout's path leads to the tree. */
	VEC_EACH(entry, &list)
		path_move(entry, from->tree, to->tree);
	return list.len ? fs_save_list(AT_FDCWD, path, &list, err) : 0;
}
