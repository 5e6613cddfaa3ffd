// SPDX-License-Identifier: GPL-2.0
#include "../core/bucket.h"
#include "../core/memory.h"
#include "call.h"
#include "client.h"
#include "run.h"

/*
 * Clients report whether or not anything is hooked. While nothing is, no task
 * can be followed, and the gate may lead to calibration's recording.
 */
static __always_inline bool begin(struct pm_event *event, enum pm_loss loss)
{
	bool taken = pm_gate_take(event);

	if (unlikely(!pm_run.running))
		event->cpu = pm_run.rec->cpus[event->cpu->id] + event->cpu->in_nmi;
	if (unlikely(!taken)) {
		if (in_nmi())
			pm_lose(event->cpu, loss);
		return false;
	}
	if (likely(pm_run.running))
		pm_event_begin(event, pm_clock_now());
	else
		event->now = pm_clock_now();
	return true;
}

static __always_inline void end(struct pm_event *event)
{
	if (likely(pm_run.running))
		pm_event_end(event, event->cpu->costs.event);
	else
		pm_gate_release(event);
}

/* The frame of the hooked call that is running, or NULL. */
static __always_inline const struct pm_frame *running_call(struct pm_event *event)
{
	const struct pm_task *task = event->cpu->task;
	const struct pm_frame *top;

	if (!pm_run.running || !task)
		return NULL;
	top = task->top;
	if (top->flags & PM_FRAME_OUTSIDE)
		return NULL;
	/* An interrupt that no marker or frame stands for is not part of the call. */
	if (unlikely(pm_context() & ~top->context) &&
	    pm_frame_level(top) != (in_hardirq() ? PM_LEVEL_HARDIRQ : PM_LEVEL_SOFTIRQ))
		return NULL;
	return pm_event_in_scope(event) ? top : NULL;
}

static struct pm_node *path_of(const struct pm_event *event, const struct pm_frame *call)
{
	return call ? call->node : &event->cpu->rec->tree.roots[interrupt_context_level()];
}

static __always_inline bool ignored(const struct pm_frame *call, unsigned int flags)
{
	return (flags & PM_CLIENT_HOOKED_ONLY) && (!call || pm_own_allocation());
}

void pm_client_count(struct pm_counter *counter, s64 value, unsigned int flags)
{
	const struct pm_frame *call;
	struct pm_event event;
	struct pm_site *site;

	if (!begin(&event, PM_LOST_COUNTS))
		return;
	call = running_call(&event);
	if (!ignored(call, flags)) {
		site = pm_counters_site(&event.cpu->rec->counters, counter,
					path_of(&event, call), 0);
		if (site)
			pm_site_count(site, value);
		else
			pm_lose(event.cpu, PM_LOST_COUNTS);
	}
	end(&event);
}

/* On x86, whoever swapped a return address has left the stub's in its slot. */
static __always_inline bool is_stub(const struct pm_frame *call, unsigned long address)
{
	return pm_run_is_stub(address) ||
	       (IS_ENABLED(CONFIG_X86) && READ_ONCE_NOCHECK(*(unsigned long *)call->slot) == address);
}

/*
 * A hooked allocator takes an exit stub for its caller. Its frame knows better;
 * after a tail call, the one below does.
 */
static unsigned long real_site(const struct pm_frame *call, unsigned long site)
{
	for (; call && pm_frame_is_call(call); call--) {
		if (pm_frame_exit(call) == PM_EXIT_SCOPE)
			continue;
		if (!is_stub(call, site))
			break;
		site = call->ret;
	}
	return site;
}

static noinline void acquire_slowly(struct pm_counter *counter, unsigned long key, u64 size,
				    unsigned long ip, unsigned int flags)
{
	const struct pm_frame *call;
	struct pm_event event;
	struct pm_site *site;
	struct pm_cpu *cpu;

	if (!begin(&event, PM_LOST_RESOURCES))
		return;
	cpu = event.cpu;
	call = running_call(&event);
	if (!ignored(call, flags)) {
		site = pm_counters_site(&cpu->rec->counters, counter, path_of(&event, call),
					real_site(call, ip));
		pm_resource_acquire(cpu, counter, site, key, size, event.now);
	} else if (pm_resource_may_be_live(&cpu->rec->resources, key)) {
		/* The key is in use again, so an old holder's release went unseen. */
		pm_resource_release(cpu, counter, key);
	}
	end(&event);
}

static noinline void release_slowly(struct pm_counter *counter, unsigned long key)
{
	struct pm_event event;

	if (!begin(&event, PM_LOST_RESOURCES))
		return;
	pm_resource_release(event.cpu, counter, key);
	end(&event);
}

/*
 * With track=slab, every allocation of the machine comes here. So the common
 * cases have ways of their own, taken with interrupts off. A gate that is open
 * to the current task vouches for its record, its scope and the TSC.
 */
static __always_inline bool gate_is_open(void)
{
	return raw_cpu_read(pm_gate.open) == (unsigned long)current && !in_nmi() && pm_run.running;
}

static __always_inline u64 begin_quickly(void)
{
	raw_cpu_write(pm_gate.open, PM_GATE_BUSY);
	barrier();
	return pm_clock_tsc();
}

static __always_inline void end_quickly(struct pm_cpu *cpu, u64 began)
{
	struct pm_task *task = cpu->task;
	u64 now = pm_clock_tsc();

	task->overhead += now - began + cpu->costs.event;
	barrier();
	raw_cpu_write(pm_gate.open, (unsigned long)current);
}

/* Serves a call path and site that are known, in a call of the running context. */
static __always_inline bool acquire_quickly(struct pm_counter *counter, unsigned long key,
					    u64 size, unsigned long ip)
{
	struct pm_cpu *cpu = raw_cpu_read(pm_gate.cpu);
	const struct pm_frame *top = cpu->task->top;
	struct pm_bucket bucket;
	struct pm_site *site;
	u64 now;

	if (!pm_frame_is_call(top) || (top->flags & PM_FRAME_OUTSIDE) ||
	    (pm_context() & ~top->context) || atomic_read(&pm_nr_owners))
		return false;

	now = begin_quickly();
	/* No site has a stub's address, so a hooked allocator finds none. */
	site = pm_counters_find(&cpu->rec->counters, counter, top->node, ip);
	if (likely(site)) {
		bucket = pm_bucket_of(&cpu->rec->resources, key);
		pm_lock(&bucket.stripe->lock);
		pm_bucket_add(cpu, bucket, counter, site, key, size, now);
		pm_unlock(&bucket.stripe->lock);
	}
	end_quickly(cpu, now);
	return site;
}

/* True only if running_call() would find none. */
static __always_inline bool surely_outside(void)
{
	const struct pm_cpu *cpu = raw_cpu_read(pm_gate.cpu);

	if (!pm_run.running)
		return true;
	if (in_nmi() || (raw_cpu_read(pm_gate.open) & PM_GATE_BUSY) || cpu->owner != current)
		return false;
	return !cpu->task || (cpu->task->top->flags & PM_FRAME_OUTSIDE);
}

static noinline void release_live(struct pm_counter *counter, unsigned long key)
{
	struct pm_bucket bucket;
	struct pm_cpu *cpu;
	unsigned long irq;
	u64 now;

	raw_local_irq_save(irq);
	if (unlikely(!gate_is_open())) {
		raw_local_irq_restore(irq);
		release_slowly(counter, key);
		return;
	}
	now = begin_quickly();
	cpu = raw_cpu_read(pm_gate.cpu);
	bucket = pm_bucket_of(&cpu->rec->resources, key);
	pm_lock(&bucket.stripe->lock);
	pm_bucket_remove(cpu, bucket, counter, key);
	pm_unlock(&bucket.stripe->lock);
	end_quickly(cpu, now);
	raw_local_irq_restore(irq);
}

static noinline void release_if_found(struct pm_counter *counter, unsigned long key)
{
	if (pm_resource_may_be_live(&pm_run.rec->resources, key))
		release_live(counter, key);
}

/* Each step is a tail call, so that this saves no register. */
void pm_client_release(struct pm_counter *counter, unsigned long key)
{
	const struct pm_resource *first = pm_resource_first(&pm_run.rec->resources, key);

	if (!first)
		return;
	if (READ_ONCE(first->key) == key)
		release_live(counter, key);
	else
		release_if_found(counter, key);
}

void pm_client_acquire(struct pm_counter *counter, unsigned long key, u64 size,
		       unsigned long ip, unsigned int flags)
{
	unsigned long irq;
	bool outside;

	raw_local_irq_save(irq);
	if (gate_is_open() && acquire_quickly(counter, key, size, ip)) {
		raw_local_irq_restore(irq);
		return;
	}
	outside = (flags & PM_CLIENT_HOOKED_ONLY) && surely_outside();
	raw_local_irq_restore(irq);

	/* If the key is live, an old holder's release went unseen. */
	if (outside)
		pm_client_release(counter, key);
	else
		acquire_slowly(counter, key, size, ip, flags);
}

/* With interrupts off, hooks cannot stop between the test and the call. */
void pm_client_scope_begin(struct pm_func *scope, const void *cookie)
{
	struct pm_call call = { .slot = (unsigned long)cookie, .exit = PM_EXIT_SCOPE };
	unsigned long irq;

	raw_local_irq_save(irq);
	call.ip = (unsigned long)scope;
	if (pm_run.running && READ_ONCE(scope->hooked) && !pm_call_skip(call.ip))
		pm_call_enter(&call);
	raw_local_irq_restore(irq);
}

void pm_client_scope_end(const void *cookie)
{
	unsigned long irq, ret;

	raw_local_irq_save(irq);
	if (pm_run.running)
		pm_call_exit((unsigned long)cookie, true, &ret);
	raw_local_irq_restore(irq);
}
