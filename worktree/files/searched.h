/*
 * Remembers a search of a tree for secret files, by folder. No name comes or goes without changing
 * its folder's stamp, so only the folders whose stamp has changed need to be read again.
 */
#pragma once

#include "base/stamp.h"
#include "base/strv.h"
#include "worktree/git/index.h"

/* In the folder of a session or a spare. */
#define SEARCHED "searched"

struct searched_folder {
	struct stamp stamp;
	const char *path; /* relative to the tree; empty for its top */
	bool has_changed;
};

struct searched {
	struct searched_folder *items;
	size_t len, cap;
	struct strv secrets; /* relative to the tree */
	struct strv paths;   /* owns those of the folders that were added */
	struct buf record;   /* owns those that were loaded */
};

/* Whether the search goes into a folder of that name. */
bool searched_enters(const char *name);

/* Add a folder of the open tree, which is yet to be read. */
void searched_add(struct searched *searched, int tree, const char *path);
/* Sets `has_changed`, and returns for how many. Without a record, `searched` stays empty. */
size_t searched_load(struct searched *searched, const char *dir, int tree);
/* A record that cannot be written costs only a search. An empty one is deleted. */
void searched_save(const struct searched *searched, const char *dir);
/* Save the search of a tree that holds nothing but what has just been written from `index`. */
void searched_save_checkout(const struct index *index, const char *dir, int tree);
void searched_free(struct searched *searched);
