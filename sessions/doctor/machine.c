/* What sessions needs of this machine: its programs and kernel, and settings that can be read. */
#include "base/str.h"
#include "sandbox/features.h"
#include "sandbox/sandbox.h"
#include "sessions/config/settings.h"
#include "sessions/doctor/check.h"
#include "worktree/git/git.h"

enum { GIT_MAJOR = 2, GIT_MINOR = 34 };

static int check_git(struct checkup *checkup, struct error *err)
{
	auto_free char *line = NULL;
	AUTO(git) git = { 0 };
	char *rest = NULL;

	git_user_env(&git.env);
	if (git_line(&git, ARGV("version"), &line, err) < 0)
		return -1;
	long major = strtol(str_or(str_after(str_or(line, ""), "git version "), "0"), &rest, 10);
	long minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
	if (major < GIT_MAJOR || (major == GIT_MAJOR && minor < GIT_MINOR))
		finding_advise(checkup_found(checkup, "%s is too old", str_or(line, "git")),
			       "Install git 2.34 or later.", NULL);
	return 0;
}

static bool passes(struct checkup *checkup, const struct feature *feature)
{
	auto_error failure = { 0 };

	if (feature_try(feature, &failure) == 0) {
		strv_add(&checkup->findings->working, feature->name);
		return true;
	}
	auto_free char *remedy = feature_remedy_here(failure.errnum);
	finding_advise(checkup_found(checkup, "%s", failure.message), remedy, NULL);
	return false;
}

int check_machine(struct checkup *checkup, struct error *err)
{
	AUTO(sandbox) sandbox = { 0 };

	if (check_git(checkup, err) < 0)
		return -1;
	/* After the first failure, the rest would only repeat it. */
	for (const struct feature *feature = features; feature->name; feature++)
		if (!passes(checkup, feature))
			return 0;
	if (sandbox_start(&sandbox, &(struct sandbox_policy){ 0 }, err) < 0)
		return -1;
	strv_add(&checkup->findings->working, "a whole sandbox");
	return 0;
}

int check_settings(struct checkup *checkup, UNUSED struct error *err)
{
	AUTO(config) config = { 0 };
	auto_error fault = { 0 };

	if (settings_load(checkup->store, checkup->scope.repo.path, NULL, &config, &fault) < 0)
		finding_advise(checkup_found(checkup, "no session can start with these settings"),
			       fault.message, NULL);
	return 0;
}
