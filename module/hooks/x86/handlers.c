// SPDX-License-Identifier: GPL-2.0
/* Where the trampoline sends the calls that it cannot serve itself. */
#include "../../compat.h"
#include "../call.h"
#include "../run.h"
#include "layout.h"
#include "trampoline.h"

#ifdef PM_HAVE_FAST_BACKEND

#define CHECK(number, type, member) static_assert((number) == offsetof(struct type, member))

CHECK(GATE_OPEN, pm_gate, open);
CHECK(GATE_CPU, pm_gate, cpu);
CHECK(GATE_SKIPPED, pm_gate, skipped);
CHECK(GATE_SKIP, pm_gate, skip);
CHECK(GATE_TASK, pm_gate, copy.task);
CHECK(GATE_CHAINS, pm_gate, copy.chains);
CHECK(GATE_CHAIN_MASK, pm_gate, copy.chain_mask);
CHECK(GATE_FAST_LIMIT, pm_gate, copy.fast_limit);
CHECK(GATE_TO_NS, pm_gate, copy.to_ns);
CHECK(GATE_CALL_INNER, pm_gate, copy.call.inner);
CHECK(GATE_CALL_OUTER, pm_gate, copy.call.outer);
CHECK(GATE_SWAP_INNER, pm_gate, copy.swap.inner);
CHECK(GATE_SWAP_OUTER, pm_gate, copy.swap.outer);
CHECK(GATE_SOFTIRQS, pm_gate, copy.softirqs);
CHECK(CPU_ENTERED, pm_cpu, counts.entered);
CHECK(TASK_TOP, pm_task, top);
CHECK(TASK_DEEPEST, pm_task, deepest);
CHECK(TASK_OVERHEAD, pm_task, overhead);
CHECK(TASK_CALLS, pm_task, calls);
CHECK(TASK_HEADROOM, pm_task, headroom);
CHECK(TASK_STACK, pm_task, id.stack);
CHECK(FRAME_SLOT, pm_frame, slot);
CHECK(FRAME_RET, pm_frame, ret);
CHECK(FRAME_NODE, pm_frame, node);
CHECK(FRAME_TALLY, pm_frame, tally);
CHECK(FRAME_START, pm_frame, start);
CHECK(FRAME_ENTERED, pm_frame, entered);
CHECK(FRAME_CHILDREN, pm_frame, children);
CHECK(FRAME_CONTEXT, pm_frame, context);
CHECK(FRAME_CONTEXT, pm_frame, state);
CHECK(FRAME_FLAGS, pm_frame, flags);
CHECK(TALLY_NEXT, pm_tally, key.next);
CHECK(TALLY_IP, pm_tally, key.ip);
CHECK(TALLY_PARENT, pm_tally, key.parent);
CHECK(TALLY_NODE, pm_tally, node);
CHECK(TALLY_BINS, pm_tally, bins);
CHECK(TALLY_EXIT, pm_tally, exit);
CHECK(STAT_CALLS, pm_tally, stat.calls);
CHECK(STAT_TOTAL, pm_tally, stat.total);
CHECK(STAT_SELF, pm_tally, stat.self);
CHECK(STAT_SPAN, pm_tally, stat.span);
CHECK(STAT_MIN_FAST, pm_tally, stat.min_fast);
CHECK(STAT_MAX_TOTAL, pm_tally, stat.max_total);
CHECK(STAT_MIN_SELF, pm_tally, stat.min_self);
CHECK(STAT_MAX_SELF, pm_tally, stat.max_self);
CHECK(0, pm_clock, tsc_offset);
static_assert(sizeof(struct pm_frame) == FRAME_BYTES);
static_assert(ASM_EXIT_CALL == PM_EXIT_CALL);
static_assert(ASM_SHARD_BITS == PM_SHARD_BITS);
static_assert(ASM_GOLDEN_RATIO == GOLDEN_RATIO_32);
static_assert(ASM_TIMEBASE_SHIFT == PM_TIMEBASE_SHIFT);
static_assert(ASM_SOFTIRQ_OFFSET == SOFTIRQ_OFFSET);
static_assert(PM_CONTEXT_MASK <= U32_MAX);
#ifdef PM_HAVE_PCPU_HOT
CHECK(PM_HOT_CURRENT, pcpu_hot, current_task);
CHECK(PM_HOT_PREEMPT_COUNT, pcpu_hot, preempt_count);
#endif

const u32 pm_x86_context_mask = PM_CONTEXT_MASK;

asmlinkage unsigned int pm_x86_enter(unsigned long ip, unsigned long *slot)
{
	struct pm_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.ret = *slot,
		.floor = (unsigned long)slot,
	};
	enum pm_exit exit = pm_call_enter(&call);

	if (exit == PM_EXIT_SWAP)
		*slot = (unsigned long)pm_swap_return;
	return exit;
}

/* Returns the call's real return address. */
asmlinkage unsigned long pm_x86_exit(unsigned long slot)
{
	unsigned long ret = (unsigned long)pm_lost_return;

	if (!pm_call_exit(slot, false, &ret))
		pm_recording_fault(pm_run.rec, "a call returned that had no frame");
	return ret;
}

#endif
