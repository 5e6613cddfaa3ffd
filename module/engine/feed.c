// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "kcompat/unloading.h"
#include "call.h"
#include "call_site.h"
#include "feed.h"
#include "state.h"

/* The most objects that are acquired in one stretch with interrupts off. */
#define MAX_BATCH 128

/* With preemption off, which keeps those profiles and their tables in memory. */
static __always_inline u8 fed_by(const struct kp_counter *counter)
{
	/* Pairs with kp_profile_feed(). */
	return smp_load_acquire(&counter->feeds);
}

/*
 * Clients report whether or not anything is hooked. While nothing is, no task
 * can be followed, and the gate may lead to calibration's core.
 */
static __always_inline bool begin(struct kp_event *event, u8 profiles, enum kp_loss loss)
{
	bool taken = kp_gate_take(event);

	if (unlikely(!kp_engine.running))
		event->cpu = kp_engine.core->cpus[event->cpu->id] + event->cpu->in_nmi;
	if (unlikely(!taken)) {
		if (in_nmi())
			kp_lose_in_each(event->cpu, profiles, loss);
		return false;
	}
	if (likely(kp_engine.running)) {
		kp_event_begin(event, kp_clock_now());
		event->blamed &= profiles;
	} else {
		event->now = kp_clock_now();
	}
	return true;
}

static __always_inline void end(struct kp_event *event)
{
	if (likely(kp_engine.running))
		kp_event_end(event, kp_engine.core->costs.event);
	else
		kp_gate_release(event);
}

static __always_inline struct kp_frame *running_top(const struct kp_event *event)
{
	return kp_engine.running && event->cpu->task ? kp_running_top(event->cpu->task) : NULL;
}

/* The path that an update of @counter belongs to in @profile, or NULL if it is to be ignored. */
static struct kp_node *path_of(const struct kp_event *event, struct kp_profile *profile,
			       const struct kp_counter *counter)
{
	struct kp_frame *top = running_top(event), *call = NULL;

	if (top && (kp_scope(event->cpu, event->covered) & kp_profile_bit(profile)))
		call = kp_frame_of(top, profile->index);
	/* Such work is followed only for the sake of the hooked calls in it. */
	if (call && unlikely(call->node->deferred) && call->node->handoff->unasked)
		call = NULL;
	if (call && !(call->flags & KP_FRAME_OUTSIDE))
		return counter->hooked_only && kp_own_allocation() ? NULL : call->node;
	return counter->hooked_only ? NULL : &profile->tree.roots[interrupt_context_level()];
}

static void count_in(struct kp_event *event, struct kp_profile *profile,
		     const struct kp_counter *counter, s64 value)
{
	struct kp_node *path = path_of(event, profile, counter);
	struct kp_site *site = path ? kp_sites_get(&profile->sites, counter, path, 0) : NULL;

	if (site)
		kp_site_count(site, value);
	else if (path)
		kp_lose(&event->cpu->shares[profile->index], KP_LOST_COUNTS);
}

void kp_feed_count(struct kp_counter *counter, s64 value)
{
	struct kp_event event;
	unsigned int index;

	if (!begin(&event, READ_ONCE(counter->feeds), KP_LOST_COUNTS))
		return;
	kp_for_each_index(index, fed_by(counter))
		count_in(&event, kp_engine.core->profiles[index], counter, value);
	end(&event);
}

/* Leaves @origin with no path if an acquisition is to be ignored in @profile. */
static void find_origin(const struct kp_event *event, struct kp_profile *profile,
			const struct kp_counter *counter, unsigned long call_site, bool bulk,
			struct kp_origin *origin)
{
	u8 bit = kp_profile_bit(profile);
	struct kp_search search = {
		.counter = counter,
		.profile = profile,
		.bulk = bulk,
		.origin = { path_of(event, profile, counter), call_site },
	};

	if (counter->locate && kp_engine.running) {
		search.top = running_top(event);
		if (search.origin.node)
			search.call = kp_frame_of(search.top, profile->index);
		search.unloading = (event->covered & bit) && kp_may_be_unloading() &&
				   (search.call || !(kp_engine.core->under & bit)) && !kp_own_allocation();
		if (search.call || search.unloading)
			counter->locate(&search);
	}
	*origin = search.origin;
}

static void acquire_in(struct kp_event *event, struct kp_profile *profile,
		       const struct kp_counter *counter, void *const *keys, size_t count, u64 size,
		       unsigned long call_site)
{
	struct kp_share *share = &event->cpu->shares[profile->index];
	struct kp_site *site = NULL;
	struct kp_origin origin;

	find_origin(event, profile, counter, call_site, count > 1, &origin);
	if (origin.node)
		site = kp_sites_get_for(&profile->sites, counter, &origin);
	while (count--) {
		unsigned long key = (unsigned long)*keys++;

		if (origin.node)
			kp_resource_acquire(&profile->resources, share, counter, site, key, size,
					    event->now);
		else if (kp_resource_may_be_live(&profile->resources, key))
			/* The key is in use again, so an old holder's release went unseen. */
			kp_resource_release(&profile->resources, share, counter, key);
	}
}

void kp_feed_acquire_many(struct kp_counter *counter, void *const *objects, size_t count, u64 size,
			  unsigned long call_site)
{
	struct kp_event event;
	unsigned int index;
	size_t batch;

	for (; count; count -= batch, objects += batch) {
		batch = min_t(size_t, count, MAX_BATCH);
		if (!begin(&event, READ_ONCE(counter->feeds), KP_LOST_RESOURCES))
			return;
		call_site = kp_real_call_site(running_top(&event), call_site);
		kp_for_each_index(index, fed_by(counter))
			acquire_in(&event, kp_engine.core->profiles[index], counter, objects, batch, size,
				   call_site);
		end(&event);
	}
}

static noinline void acquire_slowly(struct kp_counter *counter, unsigned long key, u64 size,
				    unsigned long call_site)
{
	void *object = (void *)key;

	kp_feed_acquire_many(counter, &object, 1, size, call_site);
}

void kp_feed_lose(const struct kp_counter *counter, u64 count)
{
	struct kp_event event;
	unsigned int index;

	if (!begin(&event, READ_ONCE(counter->feeds), KP_LOST_RESOURCES))
		return;
	kp_for_each_index(index, fed_by(counter))
		event.cpu->shares[index].counts.lost[KP_LOST_RESOURCES] += count;
	end(&event);
}

noinline void kp_feed_release_in(struct kp_profile *profile, const struct kp_counter *counter,
				 unsigned long key)
{
	struct kp_event event;

	if (!begin(&event, kp_profile_bit(profile), KP_LOST_RESOURCES))
		return;
	kp_resource_release(&profile->resources, &event.cpu->shares[profile->index], counter, key);
	end(&event);
}

/*
 * With track=slab, every allocation of the machine comes here. So the common
 * cases have ways of their own, taken with interrupts off. A gate that is open
 * to the current task vouches for its state and the TSC.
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

static __always_inline void end_quickly(struct kp_cpu *cpu, unsigned int index, u64 began)
{
	s64 cost = kp_clock_tsc() - began + cpu->core->costs.event;
	struct kp_task *task = cpu->task;

	task->overhead += cost;
	task->parts[index].overhead += cost;
	barrier();
	raw_cpu_write(kp_gate.open, (unsigned long)current);
}

/* Serves a known site of the top frame, if @counter feeds only that frame's profile. */
static __always_inline bool acquire_quickly(struct kp_counter *counter, unsigned long key,
					    u64 size, unsigned long call_site)
{
	struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	const struct kp_frame *top = cpu->task->top;
	unsigned int index = kp_frame_index(top);
	u8 feeds = fed_by(counter);
	struct kp_profile *profile;
	struct kp_chain chain;
	struct kp_site *site;
	u64 now;

	if (feeds != BIT(index) || !(cpu->task->want & feeds) ||
	    (kp_context() & ~top->context) || atomic_read(&kp_nr_owners))
		return false;

	now = begin_quickly();
	profile = cpu->core->profiles[index];
	/* No site has a stub's address, so a hooked allocator finds none. */
	site = kp_sites_find(&profile->sites, counter, top->node, call_site);
	if (likely(site)) {
		chain = kp_chain_of(&profile->resources, key);
		kp_lock(&chain.stripe->lock);
		kp_chain_add(&cpu->shares[index], chain, counter, site, key, size, now);
		kp_unlock(&chain.stripe->lock);
	}
	end_quickly(cpu, index, now);
	return site;
}

/* True only if no profile that @counter feeds has a call open in the task, or an exit function. */
static __always_inline bool surely_outside(const struct kp_counter *counter)
{
	const struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	unsigned int index;

	if (!kp_engine.running)
		return true;
	if (in_nmi() || (raw_cpu_read(kp_gate.open) & KP_GATE_BUSY) || cpu->owner != current ||
	    (counter->locate && kp_may_be_unloading()))
		return false;
	if (cpu->task)
		kp_for_each_index(index, fed_by(counter))
			if (kp_task_depth(cpu->task, index))
				return false;
	return true;
}

bool kp_feed_may_charge(const struct kp_counter *counter)
{
	unsigned long irq;
	bool outside;

	raw_local_irq_save(irq);
	outside = counter->hooked_only && surely_outside(counter);
	raw_local_irq_restore(irq);
	return !outside;
}

static __always_inline void release_live(struct kp_profile *profile, unsigned int index,
					 struct kp_counter *counter, unsigned long key)
{
	struct kp_chain chain;
	struct kp_cpu *cpu;
	unsigned long irq;
	u64 now;

	raw_local_irq_save(irq);
	if (unlikely(!gate_is_open())) {
		raw_local_irq_restore(irq);
		kp_feed_release_in(profile, counter, key);
		return;
	}
	now = begin_quickly();
	cpu = raw_cpu_read(kp_gate.cpu);
	chain = kp_chain_of(&profile->resources, key);
	kp_lock(&chain.stripe->lock);
	kp_chain_remove(&cpu->shares[index], chain, counter, key);
	kp_unlock(&chain.stripe->lock);
	end_quickly(cpu, index, now);
	raw_local_irq_restore(irq);
}

static __always_inline void release_for(unsigned int index, struct kp_counter *counter,
					unsigned long key)
{
	struct kp_profile *profile = kp_engine.core->profiles[index];
	const struct kp_resource *first = kp_resource_first(&profile->resources, key);

	if (first && (READ_ONCE(first->key) == key ||
		      kp_resource_may_be_live(&profile->resources, key)))
		release_live(profile, index, counter, key);
}

static noinline void release_for_each(u8 profiles, struct kp_counter *counter, unsigned long key)
{
	unsigned int index;

	kp_for_each_index(index, profiles)
		release_for(index, counter, key);
}

void kp_feed_release(struct kp_counter *counter, unsigned long key)
{
	unsigned long feeds;

	preempt_disable_notrace();
	feeds = fed_by(counter);
	if (likely(is_power_of_2(feeds)))
		release_for(__ffs(feeds), counter, key);
	else
		release_for_each(feeds, counter, key);
	preempt_enable_notrace();
}

void kp_feed_acquire(struct kp_counter *counter, unsigned long key, u64 size,
		     unsigned long call_site)
{
	unsigned long irq;
	bool outside;

	raw_local_irq_save(irq);
	if (gate_is_open() && acquire_quickly(counter, key, size, call_site)) {
		raw_local_irq_restore(irq);
		return;
	}
	outside = counter->hooked_only && surely_outside(counter);
	raw_local_irq_restore(irq);

	/* If the key is live, an old holder's release went unseen. */
	if (outside)
		kp_feed_release(counter, key);
	else
		acquire_slowly(counter, key, size, call_site);
}

/* With interrupts off, hooks cannot stop between the test and the call. */
void kp_feed_region_begin(const void *region, const void *cookie)
{
	struct kp_call call = {
		.ip = (unsigned long)region,
		.slot = (unsigned long)cookie,
		.exit = KP_EXIT_REGION,
	};
	unsigned long irq;

	raw_local_irq_save(irq);
	if (kp_engine.running)
		kp_call_enter(&call);
	raw_local_irq_restore(irq);
}

void kp_feed_region_end(const void *cookie)
{
	unsigned long irq, ret;

	raw_local_irq_save(irq);
	if (kp_engine.running)
		kp_call_exit((unsigned long)cookie, true, 0, &ret);
	raw_local_irq_restore(irq);
}
