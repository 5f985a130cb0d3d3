/* Sizes, ages and times, as people write and read them. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* `500M`, `20GB`, `1.5 GiB`, in either letter case. Every unit is a power of 1024. */
int units_parse_size(const char *text, int64_t *bytes, struct error *err);
/* `30s`, `90m`, `12h`, `7d`, `2w`, in either letter case. */
int units_parse_age(const char *text, int64_t *seconds, struct error *err);

/* The caller owns the results. */
char *units_size(int64_t bytes);  /* "96.6 MiB" */
char *units_age(int64_t seconds); /* "3d" */
char *units_time(time_t when);    /* RFC 3339, in UTC */
