// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmstat.h>
#include <linux/wait.h>

#include "memory.h"

static atomic_long_t held_bytes;

#define OWNERS		64
/* Only kp_own_begin() takes the last places, so that it never waits for ever. */
#define TRYING_OWNERS	(OWNERS - 8)

/* The tasks that are working for the module; rarely more than two. */
static struct task_struct *owners[OWNERS];
/* The places that have ever been taken are below this. */
static int owners_end;
atomic_t kp_nr_owners;
static DECLARE_WAIT_QUEUE_HEAD(owners_wait);

void kp_memory_account(long bytes)
{
	atomic_long_add(bytes, &held_bytes);
}

size_t kp_memory_bytes(void)
{
	return atomic_long_read(&held_bytes);
}

bool kp_own_task(void)
{
	int i;

	for (i = 0; i < READ_ONCE(owners_end); i++)
		if (READ_ONCE(owners[i]) == current)
			return true;
	return false;
}

bool kp_own_allocation(void)
{
	return atomic_read(&kp_nr_owners) && in_task() && kp_own_task();
}

static int claim_owner(int places)
{
	int i, end;

	for (i = 0; i < places; i++) {
		if (cmpxchg(&owners[i], NULL, current))
			continue;
		do {
			end = READ_ONCE(owners_end);
		} while (end <= i && cmpxchg(&owners_end, end, i + 1) != end);
		atomic_inc(&kp_nr_owners);
		return i;
	}
	return KP_OWN_NOT_TAKEN;
}

/* May wait for a place, so the task must not wait for a lock until kp_own_end(). */
int kp_own_begin(void)
{
	int token;

	if (kp_own_allocation())
		return KP_OWN_NOT_TAKEN;
	wait_event(owners_wait, (token = claim_owner(OWNERS)) != KP_OWN_NOT_TAKEN);
	return token;
}

/* For a task that may wait for locks. If dozens do, the later ones go unmarked. */
int kp_own_try_begin(void)
{
	return kp_own_allocation() ? KP_OWN_NOT_TAKEN : claim_owner(TRYING_OWNERS);
}

void kp_own_end(int token)
{
	if (token == KP_OWN_NOT_TAKEN)
		return;
	atomic_dec(&kp_nr_owners);
	WRITE_ONCE(owners[token], NULL);
	if (wq_has_sleeper(&owners_wait))
		wake_up(&owners_wait);
}

/* What the allocator really sets aside; kvmalloc() sizes above this are pages. */
static size_t footprint(size_t size)
{
	return size > SZ_2M ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

static size_t reserve_bytes(void)
{
	return clamp_t(size_t, totalram_pages() * (PAGE_SIZE / 64), SZ_16M, SZ_256M);
}

/* MemAvailable of /proc/meminfo, less CmaFree: the kernel's own allocations cannot use those pages. */
static size_t available_bytes(void)
{
	long pages = si_mem_available() - global_zone_page_state(NR_FREE_CMA_PAGES);

	return max(pages, 0L) * PAGE_SIZE;
}

int kp_memory_check(size_t bytes, const char *what, struct kp_error *err)
{
	size_t available = available_bytes();

	if (!bytes || bytes + reserve_bytes() <= available)
		return 0;
	return kp_fail(err, -ENOMEM,
		       "not enough memory for %s: that needs %zu MiB, and %zu MiB are available, of which %zu are left to the rest of the machine",
		       what, DIV_ROUND_UP(bytes, SZ_1M), available / SZ_1M,
		       min(available, reserve_bytes()) / SZ_1M);
}

void *kp_alloc_node(size_t size, int nid)
{
	void *ptr;
	int token;

	if (!size || size > INT_MAX)
		return NULL;
	if (size >= PAGE_SIZE && size + reserve_bytes() / 2 > available_bytes())
		return NULL;
	/* __GFP_RETRY_MAYFAIL fails rather than make the kernel kill something. */
	token = kp_own_begin();
	ptr = kvzalloc_node(size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL, nid);
	kp_own_end(token);
	if (ptr)
		kp_memory_account(footprint(size));
	return ptr;
}

void *kp_alloc(size_t size)
{
	return kp_alloc_node(size, NUMA_NO_NODE);
}

void *kp_alloc_spare(size_t size, int nid)
{
	return size + reserve_bytes() > available_bytes() ? NULL : kp_alloc_node(size, nid);
}

void kp_free(const void *ptr, size_t size)
{
	if (!ptr)
		return;
	kvfree(ptr);
	kp_memory_account(-footprint(size));
}

char *kp_strdup(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = kp_alloc(size);

	return copy ? memcpy(copy, text, size) : NULL;
}

void kp_strfree(const char *text)
{
	if (text)
		kp_free(text, strlen(text) + 1);
}

/* Makes room for @needed items in the array that @array_ptr points to. */
int kp_grow(void *array_ptr, size_t *capacity, size_t needed, size_t item_size)
{
	void **array = array_ptr;
	size_t wanted;
	void *larger;

	if (needed <= *capacity)
		return 0;
	wanted = max3(needed, *capacity * 2, (size_t)16);
	larger = kp_alloc(size_mul(wanted, item_size));
	if (!larger)
		return -ENOMEM;
	if (*array)
		memcpy(larger, *array, *capacity * item_size);
	kp_free(*array, *capacity * item_size);
	*array = larger;
	*capacity = wanted;
	return 0;
}
