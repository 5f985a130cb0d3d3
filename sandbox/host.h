/* What the mount plan needs to know about this machine. All strings are owned. */
#pragma once

#include <sys/types.h>

#include "sandbox/policy.h"

struct host_entry {
	char *path;
	char *link; /* what it points to, or NULL if it is a file or a folder */
};

struct host_entries {
	struct host_entry *items;
	size_t len, cap;
};

struct host_facts {
	uid_t uid;
	gid_t gid;
	char *user, *full_name, *shell;
	char *program;   /* this program's file, or NULL */
	char *profile;   /* the text of /etc/profile, or NULL */
	char *gitconfig; /* the text of /etc/gitconfig, if the policy adds to it */
	/* System folders, and the parts of /etc that may be shown whole. */
	struct host_entries system;
	bool etc_whole;     /* whether those parts leave out no file or folder of /etc */
	struct strv hidden; /* those of the policy that exist, with links resolved */
	/* For root, which owns them: the machine-wide entries of /proc, by who may read them. */
	struct strv proc_public, proc_private;
};

/* Whether it lies in one of the folders of programs that every sandbox shows. */
bool host_is_system_path(const char *path);

/* What cannot be examined is left out, and so is absent inside. */
void host_facts_gather(const struct sandbox_policy *policy, struct host_facts *facts);
void host_facts_free(struct host_facts *facts);
