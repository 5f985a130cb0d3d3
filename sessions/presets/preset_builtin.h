/* The files in agents/, which the build turns into this table. */
#pragma once

struct builtin_preset {
	const char *name;
	const char *json;
};

/* Ends with an entry that has no name. */
extern const struct builtin_preset builtin_presets[];
