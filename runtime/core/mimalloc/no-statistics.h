// mimalloc keeps some statistics whatever its options say. Nobody reads them,
// and they would be half of the records of each heap and of each thread's part.
// So they get an empty type, and counting does nothing.

#ifndef STOCKADE_NO_STATISTICS_H
#define STOCKADE_NO_STATISTICS_H

#define mi_stats_s unused_statistics
#define mi_stats_t unused_statistics_t
#include "mimalloc-stats.h"
#undef mi_stats_s
#undef mi_stats_t

typedef struct mi_stats_s {
  size_t size, version;
} mi_stats_t;
// One initialiser lists the fields that are gone.
#pragma clang diagnostic ignored "-Wexcess-initializers"

#include "mimalloc/util/stats.h"

#define mi_stats_header_init(statistics) ((void)0)
#define _mi_stats_init() ((void)0)
#define _mi_stats_merge_into(to, from) ((void)0)
#define __mi_stat_increase(counter, amount) ((void)(amount))
#define __mi_stat_decrease __mi_stat_increase
#define __mi_stat_increase_mt __mi_stat_increase
#define __mi_stat_decrease_mt __mi_stat_increase
#define __mi_stat_adjust_increase __mi_stat_increase
#define __mi_stat_adjust_decrease __mi_stat_increase
#define __mi_stat_adjust_increase_mt __mi_stat_increase
#define __mi_stat_adjust_decrease_mt __mi_stat_increase
#define __mi_stat_counter_increase __mi_stat_increase
#define __mi_stat_counter_decrease __mi_stat_increase
#define __mi_stat_counter_increase_mt __mi_stat_increase

#endif
