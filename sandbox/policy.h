/* What a confined process may see and change. Anything not named here is absent. */
#pragma once

#include <stdint.h>

#include "base/strv.h"

/* Where this program appears inside; it is put first on PATH. */
#define SANDBOX_BIN_DIR "/run/sessions/bin"

/* A private XDG_RUNTIME_DIR. It takes the user's id. */
#define SANDBOX_RUNTIME_DIR "/run/user/%u"

enum sandbox_access {
	SANDBOX_READ,
	SANDBOX_WRITE,
};

struct sandbox_grant {
	char *source; /* a file or folder on the host: absolute, with no symbolic link in it */
	char *target; /* where it appears inside */
	enum sandbox_access access;
};

struct sandbox_grants {
	struct sandbox_grant *items;
	size_t len, cap;
};

/*
 * Denied beats read-only, and that beats read-write, whichever is deeper. A rule about a folder
 * above a grant leaves the grant as it is.
 */
enum sandbox_effect {
	SANDBOX_TOOL,      /* readable, unless something else shows it already */
	SANDBOX_READWRITE, /* shown */
	SANDBOX_READONLY,  /* shown, and writable by no other rule */
	SANDBOX_PROTECTED, /* not writable, if anything shows it */
	SANDBOX_DENIED,    /* masked, if anything shows it */
	SANDBOX_LINK,      /* a symbolic link that is there inside too */
	SANDBOX_FIXED,     /* a symbolic link that cannot be replaced, if anything shows it */
};

/* About a path of the host, which has the same name inside. */
struct sandbox_rule {
	char *path; /* absolute, with no symbolic link on the way to it */
	enum sandbox_effect effect;
	bool folder;
	char *link;   /* what a SANDBOX_LINK points to */
	char *origin; /* who asked for it, in words */
};

struct sandbox_rules {
	struct sandbox_rule *items;
	size_t len, cap;
};

/* A read-only file below /etc that exists only inside, in place of the host's of that name. */
struct sandbox_file {
	char *path;
	char *text;
};

struct sandbox_files {
	struct sandbox_file *items;
	size_t len, cap;
};

/* A symbolic link that exists only inside. */
struct sandbox_link {
	char *path;
	char *text;
};

struct sandbox_links {
	struct sandbox_link *items;
	size_t len, cap;
};

/* All strings are owned. */
struct sandbox_policy {
	struct sandbox_grants grants; /* in any order: a deeper target lies over a shallower one */
	struct sandbox_rules rules;   /* in any order */
	struct sandbox_files files;
	struct sandbox_links links;
	char *git_excludes; /* patterns that git ignores in this sandbox alone, or NULL */
	struct strv hidden; /* host folders that stay absent, even in a system folder */
	char *home;         /* the home inside, and every job's HOME; NULL for none */
	char *home_source;  /* the folder to show there, with rules over it; NULL if a grant does */
	char *shield; /* a folder in that home which can be entered, but not listed; or NULL */
	char *tmp;    /* the host folder to show as /tmp; NULL for an empty one in memory */
	char *path;   /* the PATH that a login shell must keep; NULL for the system's */
	int64_t memory_folder_bytes; /* the most that /dev/shm and its like may hold, if less than
					usual; or 0 */
	struct strv notes;           /* for the user who starts it */
	bool fixed_etc; /* an entry that the host adds to /etc later must stay absent */
	bool helper;    /* for our own short git commands: only the little of /etc they need */
};

void sandbox_policy_grant(struct sandbox_policy *policy, const char *source, const char *target,
			  enum sandbox_access access);
void sandbox_policy_link(struct sandbox_policy *policy, const char *path, const char *text);
void sandbox_policy_file(struct sandbox_policy *policy, const char *path, const char *text);
/* The result is valid until the next rule is added. */
struct sandbox_rule *sandbox_policy_rule(struct sandbox_policy *policy, const char *path,
					 enum sandbox_effect effect, bool folder,
					 const char *origin);
/* Whether the rule is a person's grant of its path. */
bool sandbox_rule_grants(const struct sandbox_rule *rule);
/* The first rule with that effect about `path` or a folder above it, or NULL. */
const struct sandbox_rule *sandbox_rule_over(const struct sandbox_policy *policy, const char *path,
					     enum sandbox_effect effect);
void sandbox_policy_free(struct sandbox_policy *policy);
