// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/wait.h>

#include "memory.h"

#define NOT_TAKEN (-1)

static atomic_long_t held_bytes;

/* The tasks that are allocating for the module; rarely more than two. */
static struct task_struct *owners[8];
atomic_t pm_nr_owners;
static DECLARE_WAIT_QUEUE_HEAD(owners_wait);

void pm_memory_account(long bytes)
{
	atomic_long_add(bytes, &held_bytes);
}

size_t pm_memory_bytes(void)
{
	return atomic_long_read(&held_bytes);
}

bool pm_own_allocation(void)
{
	int i;

	if (!atomic_read(&pm_nr_owners) || !in_task())
		return false;
	for (i = 0; i < ARRAY_SIZE(owners); i++)
		if (READ_ONCE(owners[i]) == current)
			return true;
	return false;
}

static int claim_owner(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(owners); i++)
		if (!cmpxchg(&owners[i], NULL, current))
			return i;
	return NOT_TAKEN;
}

/*
 * A task that holds a place must not wait for one that wants a place, or it
 * could wait for ever: take a lock first, and call this inside it.
 */
int pm_own_begin(void)
{
	int token;

	if (pm_own_allocation())
		return NOT_TAKEN;
	wait_event(owners_wait, (token = claim_owner()) != NOT_TAKEN);
	atomic_inc(&pm_nr_owners);
	return token;
}

void pm_own_end(int token)
{
	if (token == NOT_TAKEN)
		return;
	atomic_dec(&pm_nr_owners);
	WRITE_ONCE(owners[token], NULL);
	if (wq_has_sleeper(&owners_wait))
		wake_up(&owners_wait);
}

/* What the allocator really sets aside; kvmalloc() sizes above this are pages. */
static size_t footprint(size_t size)
{
	return size > SZ_2M ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

void *pm_alloc(size_t size)
{
	void *ptr;
	int token;

	if (!size || size > INT_MAX)
		return NULL;
	/* A profiler fails rather than make the kernel kill something. */
	token = pm_own_begin();
	ptr = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	pm_own_end(token);
	if (ptr)
		pm_memory_account(footprint(size));
	return ptr;
}

void pm_free(const void *ptr, size_t size)
{
	if (!ptr)
		return;
	kvfree(ptr);
	pm_memory_account(-footprint(size));
}

char *pm_strdup(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = pm_alloc(size);

	return copy ? memcpy(copy, text, size) : NULL;
}

void pm_strfree(const char *text)
{
	if (text)
		pm_free(text, strlen(text) + 1);
}

/* Makes room for @needed items in the array that @array_ptr points to. */
int pm_grow(void *array_ptr, size_t *capacity, size_t needed, size_t item_size)
{
	void **array = array_ptr;
	size_t wanted;
	void *larger;

	if (needed <= *capacity)
		return 0;
	wanted = max3(needed, *capacity * 2, (size_t)16);
	larger = pm_alloc(size_mul(wanted, item_size));
	if (!larger)
		return -ENOMEM;
	if (*array)
		memcpy(larger, *array, *capacity * item_size);
	pm_free(*array, *capacity * item_size);
	*array = larger;
	*capacity = wanted;
	return 0;
}
