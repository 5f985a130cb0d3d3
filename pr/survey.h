/* The repositories on forges that a git repository's remotes point at. Internal to pr/. */
#pragma once

#include "pr/driver.h"

/* Start it zeroed but for `context`. */
struct forge_survey {
	const struct forge_context *context;
	struct forge_servers own_servers; /* for a context that has none */
	struct forge_repos repos;
	char *unknown_host;      /* the first that is on no known forge */
	const char *unknown_url; /* and its remote's URL; borrowed */
};

/* Add the repository at `url`, unless it is there already or on no known forge. */
bool forge_survey_add(struct forge_survey *survey, const char *remote, const char *url);
/* Add those of every remote. */
void forge_survey_remotes(struct forge_survey *survey);
/* Move the later repositories of the forge of repos[first] up behind it, and give that slice. */
struct forge_repos forge_survey_group(struct forge_repos *repos, size_t first);
/* The driver's `identify`, with an error that names the repository. */
int forge_survey_identify(struct forge_repo *repo, struct error *err);
/* What to do when no repository was found. `probe` lets it ask the server. The caller owns it. */
char *forge_survey_explain_none(const struct forge_survey *survey, bool probe);
void forge_survey_free(struct forge_survey *survey);
