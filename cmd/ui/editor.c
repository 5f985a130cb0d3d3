#include "cmd/ui/editor.h"

#include <signal.h>
#include <unistd.h>

#include "base/str.h"
#include "sessions/store/session.h"

int editor_open(const char *folder, const char *common_dir, int *status, struct error *err)
{
	auto_free char *editor = str_dup(str_or(getenv("VISUAL"), str_or(getenv("EDITOR"), NULL)));
	AUTO(git) host = git_on_host(common_dir);
	struct proc_child child;
	auto_strv env = { 0 };

	if (!editor)
		git_line(&host, ARGV("config", "--get", "core.editor"), &editor, NULL);
	if (!editor)
		return err_set(err, "no editor is set: export VISUAL or EDITOR, as in VISUAL=code");
	git_user_env(&env);
	strv_set_env(&env, "PWD", "/");
	/* As with git, the setting is a shell command. The path is only an argument of it. */
	auto_free char *script = str_format("%s \"$@\"", editor);
	const struct proc_spec spec = { .argv = ARGV("/bin/sh", "-c", script, "sh", folder),
					.env = strv_argv(&env),
					.cwd = "/" };
	if (proc_start(&spec, (const int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, &child,
		       err) < 0)
		return -1;
	sighandler_t before = signal(SIGINT, SIG_IGN);
	int result = proc_finish(&child, false, status, err);
	signal(SIGINT, before);
	return result;
}
