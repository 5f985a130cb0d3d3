/* Whether git's checkout would write anything but the plain bytes of each blob. */
#pragma once

#include "worktree/git/index.h"
#include "worktree/private/confined_git.h"

enum convert_need {
	CONVERT_ALL,  /* a setting changes the whole checkout, or is not understood */
	CONVERT_SOME, /* perhaps: it takes convert_find to tell */
	CONVERT_NONE,
};

/* What the settings and the attribute files outside the commit call for. */
enum convert_need convert_need_of_setup(const struct workspace *space, const struct git *host);
/* Whether the commit's attribute files so much as mention a conversion. */
int convert_is_mentioned(const struct git *host, const struct index *index, bool *mentioned,
			 struct error *err);

/*
 * Ask git, whose index must already have these entries, which files it would convert. Sets their
 * places in `converted`, and lists them in `paths` for checkout_paths.
 */
int convert_find(const struct confined_git *confined, const struct index *index, bool *converted,
		 struct buf *paths, struct error *err);
