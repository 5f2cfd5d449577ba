// Which processors the process may use. Linux keeps a mask only for each thread, and a host or its
// OpenMP runtime may have bound the calling thread to a single core. So this joins the masks that
// stand for the whole process, and changes none of them.
#ifndef LZ_RUNTIME_CPU_AFFINITY_H
#define LZ_RUNTIME_CPU_AFFINITY_H

#include <sched.h>

typedef struct lz_processors {
    cpu_set_t mask[8]; // Linux has at most 8,192 processors
} lz_processors;

// Each is empty if the system will not say.
lz_processors lz_thread_processors(void);
lz_processors lz_process_processors(void);

int lz_processor_count(const lz_processors *processors);

#endif
