/*
 * Names that completion has to look up. These say nothing, create no store and repair nothing:
 * what cannot be read is simply not offered.
 */
#pragma once

#include "cmd/completion/completion_offer.h"

/* Of the repository around the working folder; outside one, of all. */
void completion_add_sessions(struct offer *offer, bool removed);
void completion_add_requests(struct offer *offer);
void completion_add_refs(struct offer *offer, bool branches_only);

void completion_add_agents(struct offer *offer, const char *suffix);
void completion_add_variables(struct offer *offer);
void completion_add_settings(struct offer *offer);
bool completion_is_switch(const char *key);
