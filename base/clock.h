/* Deadlines, on a clock that never jumps. */
#pragma once

#include <stdint.h>

/* The time of something that is not going to happen. */
#define NEVER INT64_MAX

int64_t clock_ms(void);
void clock_sleep_ms(int64_t duration);
