/* Deadlines, on a clock that never jumps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* The time of something that is not going to happen. */
#define NEVER INT64_MAX

int64_t clock_ms(void);
void clock_sleep_ms(int64_t duration);

/*
 * Whether a file that last changed at `changed` would get another change time if it changed after
 * `now`, which is on CLOCK_REALTIME_COARSE. Only then can that time stand for its content.
 */
bool clock_has_settled(struct timespec changed, struct timespec now);
