/*
 * What a sandbox needs in the private home: the folders and files that it mounts over, and links.
 * They are made at a start and taken away at the end, so that the home holds only the agent's own.
 * The home is the agent's to write, so no link in it is followed.
 */
#pragma once

#include "worktree/private/workspace.h"

enum point_kind {
	POINT_FOLDER,
	POINT_FILE,
	POINT_LINK,
	POINT_WEAK_LINK, /* it gives way to whatever the agent has put there */
};

/* Start it with home_points_open. */
struct home_points {
	int home;
	int record;
	struct strv moved; /* the new names of what was in the way */
};

int home_points_open(struct home_points *points, const struct workspace *space, struct error *err);
/* `path` is relative to the home. `text` is what a link points to. */
int home_points_add(struct home_points *points, const char *path, enum point_kind kind,
		    const char *text, struct error *err);
void home_points_free(struct home_points *points);

/* Delete those that are still as we made them. The session must not be live. */
void home_points_clear(const struct workspace *space);
