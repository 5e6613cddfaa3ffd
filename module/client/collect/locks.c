// SPDX-License-Identifier: GPL-2.0
/* track=locks: how often and how long the kernel's locks make someone wait. */
#include <linux/hash.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/semaphore.h>
#include <trace/events/lock.h>

#include "engine/lock_waits.h"
#include "instance/waiting.h"
#include "collector.h"

/* Those before KIND_MUTEX spin, and the others can sleep. */
enum lock_kind {
	KIND_SPINLOCK,
	KIND_RWLOCK_READ,
	KIND_RWLOCK_WRITE,
	KIND_MUTEX,
	KIND_RWSEM_READ,
	KIND_RWSEM_WRITE,
	KIND_PERCPU_READ,
	KIND_PERCPU_WRITE,
	KIND_SEMAPHORE,
	KIND_RT_MUTEX,
	KIND_RT_READ,
	KIND_RT_WRITE,
	KIND_UNKNOWN,
};

static const char *const kind_names[] = {
	[KIND_SPINLOCK]		= "spinlock",
	[KIND_RWLOCK_READ]	= "rwlock_read",
	[KIND_RWLOCK_WRITE]	= "rwlock_write",
	[KIND_MUTEX]		= "mutex",
	[KIND_RWSEM_READ]	= "rwsem_read",
	[KIND_RWSEM_WRITE]	= "rwsem_write",
	[KIND_PERCPU_READ]	= "percpu_rwsem_read",
	[KIND_PERCPU_WRITE]	= "percpu_rwsem_write",
	[KIND_SEMAPHORE]	= "semaphore",
	[KIND_RT_MUTEX]		= "rt_mutex",
	[KIND_RT_READ]		= "rt_read",
	[KIND_RT_WRITE]		= "rt_write",
};

/* The tracepoint's flags for each kind, and how far such a lock extends. */
static const struct {
	unsigned int flags;
	unsigned int size;
} kinds[] = {
	[KIND_SPINLOCK]		= { LCB_F_SPIN, sizeof(arch_spinlock_t) },
	[KIND_RWLOCK_READ]	= { LCB_F_SPIN | LCB_F_READ, sizeof(arch_rwlock_t) },
	[KIND_RWLOCK_WRITE]	= { LCB_F_SPIN | LCB_F_WRITE, sizeof(arch_rwlock_t) },
	[KIND_MUTEX]		= { LCB_F_MUTEX, sizeof(struct mutex) },
	[KIND_RWSEM_READ]	= { LCB_F_READ, sizeof(struct rw_semaphore) },
	[KIND_RWSEM_WRITE]	= { LCB_F_WRITE, sizeof(struct rw_semaphore) },
	[KIND_PERCPU_READ]	= { LCB_F_PERCPU | LCB_F_READ, sizeof(struct percpu_rw_semaphore) },
	[KIND_PERCPU_WRITE]	= { LCB_F_PERCPU | LCB_F_WRITE, sizeof(struct percpu_rw_semaphore) },
	[KIND_SEMAPHORE]	= { 0, sizeof(struct semaphore) },
	[KIND_RT_MUTEX]		= { LCB_F_RT, sizeof(struct rt_mutex_base) },
	[KIND_RT_READ]		= { LCB_F_RT | LCB_F_READ, sizeof(struct rw_semaphore) },
	[KIND_RT_WRITE]		= { LCB_F_RT | LCB_F_WRITE, sizeof(struct rw_semaphore) },
	[KIND_UNKNOWN]		= { 0, 1 },
};

#define LOCKS_METRICS(M)							\
	M(COUNTER, contended, "waits", "Times that a lock was not free")	\
	M(COUNTER, wait_ns, "ns", "Time waited for locks")			\
	M(ARRAY, contended_by_kind, "waits", "Times that a lock was not free",	\
	  PROF_SLOTS("kind", kind_names))					\
	M(ARRAY, wait_by_kind_ns, "ns", "Time waited for locks",		\
	  PROF_SLOTS("kind", kind_names))					\
	M(COUNTER, lost, "waits", "Waits left out because their beginning was not recorded") \
	M(TREE_SUM, path_wait_ns, "ns", "Time waited for locks inside hooked calls",	\
	  PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(locks, "locks", LOCKS_METRICS);

/**
 * struct wait - A wait that has begun.
 * @task: Who waits, or was interrupted by who waits; NULL if the entry is free.
 *	Claimed with cmpxchg(). Only that task and its interrupts touch the rest.
 * @lock: The lock's address; 0 while the entry is not complete.
 * @start: When the wait began.
 * @mark: For kp_lock_wait_end().
 * @kind: The kind of lock.
 * @inner: Open waits for locks inside this one, such as a mutex's wait_lock.
 *	They are part of this wait, and not counted again.
 */
struct wait {
	struct task_struct *task;
	unsigned long lock;
	u64 start;
	s64 mark;
	enum lock_kind kind;
	unsigned int inner;
};

/* A task's waits all lie in one set, so no look-up takes a lock or goes far. */
#define SET_BITS 11
#define SET_SIZE 8

static void *waits __read_mostly;

static struct wait *current_set(void)
{
	return (struct wait *)waits + hash_ptr(current, SET_BITS) * SET_SIZE;
}

/* Finds the current task's wait for @lock, or for a lock that contains it. */
static struct wait *find_wait(unsigned long lock)
{
	struct wait *set = current_set(), *wait;

	for (wait = set; wait < set + SET_SIZE; wait++)
		if (READ_ONCE(wait->task) == current &&
		    lock - READ_ONCE(wait->lock) < kinds[wait->kind].size)
			return wait;
	return NULL;
}

static struct wait *claim_wait(void)
{
	struct wait *set = current_set(), *wait;

	for (wait = set; wait < set + SET_SIZE; wait++)
		if (!READ_ONCE(wait->task) && !cmpxchg(&wait->task, NULL, current))
			return wait;
	return NULL;
}

static enum lock_kind kind_of(unsigned int flags)
{
	enum lock_kind kind = 0;

	/* A mutex has LCB_F_SPIN too while it spins. */
	if (flags & LCB_F_MUTEX)
		return KIND_MUTEX;
	while (kind < KIND_UNKNOWN && kinds[kind].flags != flags)
		kind++;
	return kind;
}

static const char *name_of(enum lock_kind kind)
{
	return kind == KIND_UNKNOWN ? "lock" : kind_names[kind];
}

static void on_begin(void *data, void *lock, unsigned int flags)
{
	struct wait *wait = find_wait((unsigned long)lock);
	enum lock_kind kind = kind_of(flags);

	if (wait) {
		/* A mutex begins anew whenever it changes between spinning and sleeping. */
		if (kind != KIND_MUTEX)
			wait->inner++;
		return;
	}

	/* If the set is full, on_end() counts the loss. */
	wait = claim_wait();
	if (!wait)
		return;
	wait->kind = kind;
	wait->inner = 0;
	wait->mark = kind < KIND_MUTEX ? KP_NO_SLEEP :
					 kp_lock_wait_begin((unsigned long)lock, name_of(kind));
	wait->start = prof_clock();
	barrier();
	WRITE_ONCE(wait->lock, (unsigned long)lock);
}

static void on_end(void *data, void *lock, int ret)
{
	struct wait *wait = find_wait((unsigned long)lock);
	enum lock_kind kind;
	u64 elapsed;

	if (!wait) {
		prof_counter_inc(&locks.lost);
		return;
	}
	if (wait->inner) {
		wait->inner--;
		return;
	}

	kind = wait->kind;
	elapsed = prof_since(wait->start);
	kp_lock_wait_end(wait->lock, name_of(kind), elapsed, wait->mark);
	WRITE_ONCE(wait->lock, 0);
	/* Pairs with the cmpxchg() of the entry's next owner. */
	smp_store_release(&wait->task, NULL);

	prof_counter_inc(&locks.contended);
	prof_counter_add(&locks.wait_ns, elapsed);
	prof_array_inc(&locks.contended_by_kind, kind);
	prof_array_add(&locks.wait_by_kind_ns, kind, elapsed);
	prof_tree_count(&locks.path_wait_ns, elapsed);
}

static struct kp_probe probes[] = {
	KP_PROBE(contention_end, on_end),
	KP_PROBE(contention_begin, on_begin),
};

const struct kp_collector kp_collect_locks = {
	.group = &locks.__group,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.memory = &waits,
	.memory_size = (sizeof(struct wait) * SET_SIZE) << SET_BITS,
	.track = kp_instance_track_locks,
};
