// SPDX-License-Identifier: GPL-2.0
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
		event->cpu = &pm_run.rec->cpus[event->cpu - event->cpu->rec->cpus];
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
static bool is_stub(const struct pm_frame *call, unsigned long address)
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

void pm_client_acquire(struct pm_counter *counter, unsigned long key, u64 size,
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

void pm_client_release(struct pm_counter *counter, unsigned long key)
{
	struct pm_event event;

	if (!pm_resource_may_be_live(&pm_run.rec->resources, key) ||
	    !begin(&event, PM_LOST_RESOURCES))
		return;
	pm_resource_release(event.cpu, counter, key);
	end(&event);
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
