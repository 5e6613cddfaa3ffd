/* SPDX-License-Identifier: GPL-2.0 */
/* Every allocation of the module, so that memory_bytes is true. */
#ifndef PM_CORE_MEMORY_H
#define PM_CORE_MEMORY_H

#include <linux/types.h>

/* These may sleep. Memory comes zeroed, and is freed with its size. */
void *pm_alloc(size_t size);
void pm_free(const void *ptr, size_t size);
char *pm_strdup(const char *text);
void pm_strfree(const char *text);
int pm_grow(void *array_ptr, size_t *capacity, size_t needed, size_t item_size);

/* For memory that has to come from elsewhere, such as alloc_percpu(). */
void pm_memory_account(long bytes);
size_t pm_memory_bytes(void);

/*
 * What the current task allocates between these two is the module's own, and
 * is never tracked as a resource. They nest. pm_alloc() needs neither.
 */
int pm_own_begin(void);
void pm_own_end(int token);
bool pm_own_allocation(void);

/* While this is 0, as it mostly is, no allocation is the module's own. */
extern atomic_t pm_nr_owners;

#endif
