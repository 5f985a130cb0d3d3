#include "sessions/policy/launch_policy.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/agents/launch.h"

int launch_check_installed(const struct agent_preset *preset, struct error *err)
{
	const char *name = preset->command.items[0];
	auto_free char *path = path_find_program(NULL, name);
	auto_free char *shown = text_printable(name);

	/* A path in the session's own folders can only be tried. */
	if ((path && access(path, X_OK) == 0) || (*name != '/' && strchr(name, '/')))
		return 0;
	error_set(err, ERROR_FAILURE, "the agent '%s' is not installed: there is no program '%s'%s",
		  preset->name, shown, *name == '/' ? "" : " on PATH");
	if (preset->install)
		return err_hint(err, "To install it: %s", preset->install);
	return err_hint(err, "Install it, or mend its command in the setting `agents`.");
}

void launch_grant(const struct access *access)
{
	const struct workspace *space = &access->session->space;
	AUTO(agent) agent = { 0 };

	if (!space->dir || agent_load(access->session, &agent, NULL) < 0 || !agent.record.agent)
		return;
	auto_free char *state = path_join(space->home, str_or(agent.preset.state_dir, "."));
	const struct agent_values values = { .tree = space->tree,
					     .home = space->home,
					     .state = state };

	VEC_EACH(file, &agent.preset.files) {
		auto_free char *content = agent_expand_quoted(file->content, &values);

		sandbox_policy_file(access->policy, file->path, content);
	}
}
