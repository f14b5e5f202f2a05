/* Time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
enum { SECONDS_PER_DAY = 86400 };

/* Nanoseconds since the epoch. */
int64_t clock_wall_ns(void);
int64_t clock_wall_seconds(void);
/* Seconds from an arbitrary start, for measuring. */
double clock_elapsed(void);
/* Seconds of processor time that the calling thread has used. */
double clock_thread_cpu(void);
/* The same for all threads together. */
double clock_process_cpu(void);
/* Returns early if a signal is caught. */
void clock_sleep(double seconds);
/* True if less than a day lies between `seconds` and now, even should the clock have jumped. */
bool clock_within_a_day(int64_t seconds);
