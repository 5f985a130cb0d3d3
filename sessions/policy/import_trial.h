/* Tries what `config import` is about to write on a session that does not exist. */
#pragma once

#include "sessions/config/import.h"
#include "sessions/store/scope.h"

struct import_trial {
	struct import_judge judge;
	const struct store *store;
	const struct scope *scope;
	bool allows_every_domain; /* in the user's settings so far */
};

/* It borrows the store and the scope, which may be outside any repository. */
void import_trial_open(struct import_trial *trial, const struct store *store,
		       const struct scope *scope);
