// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "profile/resource_chain.h"
#include "call.h"
#include "engine.h"
#include "feed.h"

/*
 * Clients report whether or not anything is hooked. While nothing is, no task
 * can be followed, and the gate may lead to calibration's recording.
 */
static __always_inline bool begin(struct kp_event *event, enum kp_loss loss)
{
	bool taken = kp_gate_take(event);

	if (unlikely(!kp_engine.running))
		event->cpu = kp_engine.profile->cpus[event->cpu->id] + event->cpu->in_nmi;
	if (unlikely(!taken)) {
		if (in_nmi())
			kp_lose(event->cpu, loss);
		return false;
	}
	if (likely(kp_engine.running))
		kp_event_begin(event, kp_clock_now());
	else
		event->now = kp_clock_now();
	return true;
}

static __always_inline void end(struct kp_event *event)
{
	if (likely(kp_engine.running))
		kp_event_end(event, event->cpu->costs.event);
	else
		kp_gate_release(event);
}

/* The frame of the hooked call that is running, or NULL. */
static __always_inline const struct kp_frame *running_call(struct kp_event *event)
{
	const struct kp_task *task = event->cpu->task;
	const struct kp_frame *top;

	if (!kp_engine.running || !task)
		return NULL;
	top = task->top;
	if (top->flags & KP_FRAME_OUTSIDE)
		return NULL;
	/* An interrupt that no marker or frame stands for is not part of the call. */
	if (unlikely(kp_context() & ~top->context) &&
	    kp_frame_level(top) != (in_hardirq() ? KP_LEVEL_HARDIRQ : KP_LEVEL_SOFTIRQ))
		return NULL;
	return kp_event_in_scope(event) ? top : NULL;
}

static struct kp_node *path_of(const struct kp_event *event, const struct kp_frame *call)
{
	return call ? call->node : &event->cpu->profile->tree.roots[interrupt_context_level()];
}

static __always_inline bool ignored(const struct kp_frame *call, unsigned int flags)
{
	return (flags & KP_CLIENT_HOOKED_ONLY) && (!call || kp_own_allocation());
}

void kp_client_count(struct kp_counter *counter, s64 value, unsigned int flags)
{
	const struct kp_frame *call;
	struct kp_event event;
	struct kp_site *site;

	if (!begin(&event, KP_LOST_COUNTS))
		return;
	call = running_call(&event);
	if (!ignored(call, flags)) {
		site = kp_counters_site(&event.cpu->profile->counters, counter,
					path_of(&event, call), 0);
		if (site)
			kp_site_count(site, value);
		else
			kp_lose(event.cpu, KP_LOST_COUNTS);
	}
	end(&event);
}

/* On x86, whoever swapped a return address has left the stub's in its slot. */
static __always_inline bool is_stub(const struct kp_frame *call, unsigned long address)
{
	return kp_engine_is_stub(address) ||
	       (IS_ENABLED(CONFIG_X86) && READ_ONCE_NOCHECK(*(unsigned long *)call->slot) == address);
}

/*
 * A hooked allocator takes an exit stub for its caller. Its frame knows better;
 * after a tail call, the one below does.
 */
static unsigned long real_site(const struct kp_frame *call, unsigned long site)
{
	for (; call && kp_frame_is_call(call); call--) {
		if (kp_frame_exit(call) == KP_EXIT_REGION)
			continue;
		if (!is_stub(call, site))
			break;
		site = call->ret;
	}
	return site;
}

static noinline void acquire_slowly(struct kp_counter *counter, unsigned long key, u64 size,
				    unsigned long ip, unsigned int flags)
{
	const struct kp_frame *call;
	struct kp_event event;
	struct kp_site *site;
	struct kp_cpu *cpu;

	if (!begin(&event, KP_LOST_RESOURCES))
		return;
	cpu = event.cpu;
	call = running_call(&event);
	if (!ignored(call, flags)) {
		site = kp_counters_site(&cpu->profile->counters, counter, path_of(&event, call),
					real_site(call, ip));
		kp_resource_acquire(cpu, counter, site, key, size, event.now);
	} else if (kp_resource_may_be_live(&cpu->profile->resources, key)) {
		/* The key is in use again, so an old holder's release went unseen. */
		kp_resource_release(cpu, counter, key);
	}
	end(&event);
}

static noinline void release_slowly(struct kp_counter *counter, unsigned long key)
{
	struct kp_event event;

	if (!begin(&event, KP_LOST_RESOURCES))
		return;
	kp_resource_release(event.cpu, counter, key);
	end(&event);
}

/*
 * With track=slab, every allocation of the machine comes here. So the common
 * cases have ways of their own, taken with interrupts off. A gate that is open
 * to the current task vouches for its record, its scope and the TSC.
 */
static __always_inline bool gate_is_open(void)
{
	return raw_cpu_read(kp_gate.open) == (unsigned long)current && !in_nmi() && kp_engine.running;
}

static __always_inline u64 begin_quickly(void)
{
	raw_cpu_write(kp_gate.open, KP_GATE_BUSY);
	barrier();
	return kp_clock_tsc();
}

static __always_inline void end_quickly(struct kp_cpu *cpu, u64 began)
{
	struct kp_task *task = cpu->task;
	u64 now = kp_clock_tsc();

	task->overhead += now - began + cpu->costs.event;
	barrier();
	raw_cpu_write(kp_gate.open, (unsigned long)current);
}

/* Serves a call path and site that are known, in a call of the running context. */
static __always_inline bool acquire_quickly(struct kp_counter *counter, unsigned long key,
					    u64 size, unsigned long ip)
{
	struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	const struct kp_frame *top = cpu->task->top;
	struct kp_chain chain;
	struct kp_site *site;
	u64 now;

	if (!kp_frame_is_call(top) || (top->flags & KP_FRAME_OUTSIDE) ||
	    (kp_context() & ~top->context) || atomic_read(&kp_nr_owners))
		return false;

	now = begin_quickly();
	/* No site has a stub's address, so a hooked allocator finds none. */
	site = kp_counters_find(&cpu->profile->counters, counter, top->node, ip);
	if (likely(site)) {
		chain = kp_chain_of(&cpu->profile->resources, key);
		kp_lock(&chain.stripe->lock);
		kp_chain_add(cpu, chain, counter, site, key, size, now);
		kp_unlock(&chain.stripe->lock);
	}
	end_quickly(cpu, now);
	return site;
}

/* True only if running_call() would find none. */
static __always_inline bool surely_outside(void)
{
	const struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);

	if (!kp_engine.running)
		return true;
	if (in_nmi() || (raw_cpu_read(kp_gate.open) & KP_GATE_BUSY) || cpu->owner != current)
		return false;
	return !cpu->task || (cpu->task->top->flags & KP_FRAME_OUTSIDE);
}

static noinline void release_live(struct kp_counter *counter, unsigned long key)
{
	struct kp_chain chain;
	struct kp_cpu *cpu;
	unsigned long irq;
	u64 now;

	raw_local_irq_save(irq);
	if (unlikely(!gate_is_open())) {
		raw_local_irq_restore(irq);
		release_slowly(counter, key);
		return;
	}
	now = begin_quickly();
	cpu = raw_cpu_read(kp_gate.cpu);
	chain = kp_chain_of(&cpu->profile->resources, key);
	kp_lock(&chain.stripe->lock);
	kp_chain_remove(cpu, chain, counter, key);
	kp_unlock(&chain.stripe->lock);
	end_quickly(cpu, now);
	raw_local_irq_restore(irq);
}

static noinline void release_if_found(struct kp_counter *counter, unsigned long key)
{
	if (kp_resource_may_be_live(&kp_engine.profile->resources, key))
		release_live(counter, key);
}

/* Each step is a tail call, so that this saves no register. */
void kp_client_release(struct kp_counter *counter, unsigned long key)
{
	const struct kp_resource *first = kp_resource_first(&kp_engine.profile->resources, key);

	if (!first)
		return;
	if (READ_ONCE(first->key) == key)
		release_live(counter, key);
	else
		release_if_found(counter, key);
}

void kp_client_acquire(struct kp_counter *counter, unsigned long key, u64 size,
		       unsigned long ip, unsigned int flags)
{
	unsigned long irq;
	bool outside;

	raw_local_irq_save(irq);
	if (gate_is_open() && acquire_quickly(counter, key, size, ip)) {
		raw_local_irq_restore(irq);
		return;
	}
	outside = (flags & KP_CLIENT_HOOKED_ONLY) && surely_outside();
	raw_local_irq_restore(irq);

	/* If the key is live, an old holder's release went unseen. */
	if (outside)
		kp_client_release(counter, key);
	else
		acquire_slowly(counter, key, size, ip, flags);
}

/* With interrupts off, hooks cannot stop between the test and the call. */
void kp_client_region_begin(struct kp_func *scope, const void *cookie)
{
	struct kp_call call = { .slot = (unsigned long)cookie, .exit = KP_EXIT_REGION };
	unsigned long irq;

	raw_local_irq_save(irq);
	call.ip = (unsigned long)scope;
	if (kp_engine.running && READ_ONCE(scope->hooked) && !kp_call_skip(call.ip))
		kp_call_enter(&call);
	raw_local_irq_restore(irq);
}

void kp_client_region_end(const void *cookie)
{
	unsigned long irq, ret;

	raw_local_irq_save(irq);
	if (kp_engine.running)
		kp_call_exit((unsigned long)cookie, true, &ret);
	raw_local_irq_restore(irq);
}
