/* The keys of a preset and the types of their values. Internal to sessions/agents/preset*.c. */
#pragma once

#include "sessions/presets/preset.h"

struct preset_type {
	/* Lay `value` over `field`, checking each text in it. */
	int (*read)(const cJSON *value, int (*check)(const char *text, struct error *err),
		    void *field, struct error *err);
	void (*release)(void *field);
};

struct preset_field {
	const char *name; /* with a dot after its group */
	const struct preset_type *type;
	int (*check)(const char *text, struct error *err);
	size_t offset; /* in struct agent_preset */
};

/* Ends with an entry that has no name. */
extern const struct preset_field preset_fields[];
