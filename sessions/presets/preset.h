/*
 * What it takes to run one coding agent. The built-in presets are the files in agents/, and the
 * user's `agents` setting is laid over them field by field. Each member's JSON key is beside it.
 *
 * Arguments, variables and files may hold the placeholders of struct agent_values, as ${NAME}.
 * What a preset leaves out is NULL or empty.
 */
#pragma once

#include "base/json.h"
#include "base/strv.h"

struct agent_file {
	char *path; /* absolute, as the sandbox sees it */
	char *content;
};

struct agent_files {
	struct agent_file *items;
	size_t len, cap;
};

/* How the agent reaches its model with a key that stays outside. */
struct agent_api {
	struct strv key_from; /* api.keyFrom: variables on the host; the first that is set wins */
	char *key_env;        /* api.keyEnv: the variable inside, which holds a stand-in */
	char *url_env;        /* api.urlEnv: the variable inside that names the broker */
	char *header;         /* api.header: what comes before the key, "Authorization: Bearer " */
	char *kind_from;   /* api.kindFrom: a variable on the host that names another kind of API */
	struct strv kinds; /* api.kinds: KIND=HEADER; `url` is not for these */
	char *url;         /* api.url: the upstream */
	struct strv url_from; /* api.urlFrom: variables on the host; the first that is set overrides
				 it */
	struct strv pass;     /* api.pass: variables of the host that go in with the broker */
	struct strv args;     /* api.args: added while the broker is in use */
	struct strv env;      /* api.env: NAME=VALUE, likewise */
	struct strv
		domains; /* api.domains: where a login reaches the model; all that --review gets */
};

/* A command line is: command, interactive or headless, confined.*, api.args, the user's, start or
 * resume, prompt. */
struct agent_preset {
	char *name;
	char *install;               /* install: the command that installs it, for messages */
	struct strv command;         /* command */
	struct strv interactive;     /* interactive */
	struct strv headless;        /* headless */
	struct strv start;           /* start: with ${conversation} in it, we choose the id */
	struct strv resume;          /* resume: else it is learnt from a hook's payload */
	struct strv prompt;          /* prompt */
	struct strv headless_prompt; /* headlessPrompt: if it differs */
	bool resume_types_prompt;    /* resumeTypesPrompt: on a terminal */
	struct strv at_prompt;       /* atPrompt: text that its screen has only at its prompt */
	struct strv env;             /* env: NAME=VALUE */
	struct strv domains;         /* domains: besides api.domains */
	/* These are read-only inside. Their hooks run `sessions notify STATUS` with JSON input. */
	struct agent_files files;
	char *state_dir;     /* state.dir: below the home, inside and on the host */
	char *state_env;     /* state.env: the variable that moves that folder on the host */
	char *state_env_dir; /* state.envDir: where state.dir lies below it, if not right there */
	struct strv state_copy; /* state.copy: what to copy from the user's own state folder */
	struct strv home_copy;  /* state.copyHome: the same, from the top of the user's home */
	struct strv left_out;   /* state.leftOut: below the user's home; not copied, and so named */
	struct strv login;      /* login.command */
	struct strv login_files; /* login.files: below the state folder */
	bool login_is_copied;    /* login.copy: each run gets a copy, in place of a mount */
	char *login_power;       /* login.power: what else it can do, which rules out --review */
	/* Only inside our sandbox: what turns the agent's own guards off, or needs `files`. */
	struct strv confined_args;     /* confined.args */
	struct strv confined_headless; /* confined.headless */
	struct strv confined_env;      /* confined.env */
	struct agent_api api;
};

/* NULL stands for nothing. */
struct agent_values {
	const char *prompt;
	const char *conversation;
	const char *tree;
	const char *folder; /* where the agent starts: the tree, or a folder in it */
	const char *home;
	const char *state; /* the state folder inside */
	const char *api;   /* the broker's URL */
};

/* Fill a zeroed preset. `own` is the `agents` setting, or NULL. A bad name is a usage error. */
int agent_preset_find(const cJSON *own, const char *name, struct agent_preset *preset,
		      struct error *err);
/* Add the names of the built-in presets and of those in `own`, sorted. */
void agent_preset_names(const cJSON *own, struct strv *names);
/*
 * The built-in preset of that name, if any, with `json` laid over it, if that is not NULL. On
 * failure *culprit is the value at fault.
 */
int agent_preset_read(const char *name, const cJSON *json, struct agent_preset *preset,
		      const cJSON **culprit, struct error *err);
void agent_preset_free(struct agent_preset *preset);

/* Values are put in once, and never looked at again. The caller frees. */
char *agent_expand(const char *text, const struct agent_values *values);
/* The same, with values escaped for the inside of a JSON or TOML string. */
char *agent_expand_quoted(const char *text, const struct agent_values *values);
void agent_expand_all(const struct strv *texts, const struct agent_values *values,
		      struct strv *out);
/* Whether any of them holds `placeholder`, which is given with its braces. */
bool agent_mentions(const struct strv *texts, const char *placeholder);
