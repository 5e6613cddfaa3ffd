/* SPDX-License-Identifier: GPL-2.0 */
/* Every allocation of the module, so that memory_bytes is true. */
#ifndef KP_LIB_MEMORY_H
#define KP_LIB_MEMORY_H

#include <linux/types.h>

#include "error.h"

/* These may sleep. Memory comes zeroed, and is freed with its size. */
void *kp_alloc(size_t size);
void *kp_alloc_node(size_t size, int nid);
void kp_free(const void *ptr, size_t size);
char *kp_strdup(const char *text);
void kp_strfree(const char *text);
int kp_grow(void *array_ptr, size_t *capacity, size_t needed, size_t item_size);

/*
 * The module leaves a reserve of the available memory to the rest of the machine,
 * so that it never brings on the OOM killer. Memory for figures that may never
 * come, from kp_alloc_spare(), stops at that reserve. Other allocations of a page
 * or more may take half of it, so that a profile which has stopped growing can
 * still be read. Smaller ones, which stopping needs, are not held back.
 */
void *kp_alloc_spare(size_t size, int nid);

/* Refuses @what, with both figures in @err, unless @bytes fit above the reserve. */
int kp_memory_check(size_t bytes, const char *what, struct kp_error *err);

/* For memory that has to come from elsewhere, such as alloc_percpu(). */
void kp_memory_account(long bytes);
size_t kp_memory_bytes(void);

/*
 * What the current task allocates between these two is the module's own, and
 * is never tracked as a resource. They nest. kp_alloc() needs neither.
 */
int kp_own_begin(void);
int kp_own_try_begin(void);
void kp_own_end(int token);
bool kp_own_allocation(void);

/* The token of a nested call, or of one that found no place. */
#define KP_OWN_NOT_TAKEN (-1)

/* Whether the current task is between those two, even if an interrupt is running on it. */
bool kp_own_task(void);

/* While this is 0, as it mostly is, no allocation is the module's own. */
extern atomic_t kp_nr_owners;

#endif
