/* Finishes or undoes what a killed command left half done. */
#pragma once

#include "sessions/store.h"

/* A session that cannot be settled is reported with store_note, and does not stop the others. */
int store_recover(struct store *store, struct error *err);
