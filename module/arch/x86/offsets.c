// SPDX-License-Identifier: GPL-2.0
/* Never linked: Kbuild turns this into offsets.h, the numbers that trampoline.S needs. */
#include <linux/kbuild.h>

#include "engine/gate.h"
#include "engine/ips.h"
#include "kcompat/compat.h"
#include "profile/result.h"

static void __used offsets(void)
{
	OFFSET(GATE_OPEN, kp_gate, open);
	OFFSET(GATE_SKIPPED, kp_gate, skipped);
	OFFSET(GATE_LOOKED_UP, kp_gate, looked_up);
	OFFSET(GATE_COUNTED, kp_gate, counted);
	OFFSET(GATE_FURTHER, kp_gate, further);
	OFFSET(GATE_FIRST_DIALS, kp_gate, first_dials);
	OFFSET(GATE_DIALS, kp_gate, dials);
	OFFSET(GATE_WANT, kp_gate, want);
	OFFSET(GATE_SKIP, kp_gate, skip);
	OFFSET(GATE_TASK, kp_gate, copy.task);
	OFFSET(GATE_CHAINS, kp_gate, copy.chains);
	OFFSET(GATE_CHAIN_MASK, kp_gate, copy.chain_mask);
	OFFSET(GATE_TO_NS, kp_gate, copy.to_ns);
	OFFSET(GATE_CALL_INNER, kp_gate, copy.call.inner);
	OFFSET(GATE_CALL_OUTER, kp_gate, copy.call.outer);
	OFFSET(GATE_SWAP_INNER, kp_gate, copy.swap.inner);
	OFFSET(GATE_SWAP_OUTER, kp_gate, copy.swap.outer);
	OFFSET(GATE_TWIN_INNER, kp_gate, copy.twin.inner);
	OFFSET(GATE_TWIN_OUTER, kp_gate, copy.twin.outer);
	OFFSET(GATE_PASSED, kp_gate, copy.passed);
	OFFSET(GATE_LOGGED, kp_gate, copy.logged);
	OFFSET(GATE_LONGEST, kp_gate, copy.longest);
	OFFSET(GATE_LOGGED_LIMITS, kp_gate, copy.logged_limits);
	OFFSET(GATE_SOFTIRQS, kp_gate, copy.softirqs);
	OFFSET(GATE_FAST_LIMITS, kp_gate, copy.fast_limits);
	OFFSET(GATE_LEAST_LIMIT, kp_gate, copy.fast_limits[KP_PROFILES]);
	OFFSET(GATE_TRUE_LIMITS, kp_gate, copy.true_limits);
	OFFSET(GATE_TRUE_LEAST_LIMIT, kp_gate, copy.true_limits[KP_PROFILES]);
	OFFSET(GATE_CHECKED, kp_gate, copy.checked);

	OFFSET(TASK_TOP, kp_task, top);
	OFFSET(TASK_OVERHEAD, kp_task, overhead);
	OFFSET(TASK_WANT, kp_task, want);
	OFFSET(TASK_PASSES, kp_task, passes);
	OFFSET(TASK_HEADROOM, kp_task, headroom);
	OFFSET(TASK_SWAPS, kp_task, swaps);
	OFFSET(TASK_LOGS, kp_task, logs);
	OFFSET(TASK_STACK, kp_task, id.stack);

	OFFSET(FRAME_SLOT, kp_frame, slot);
	OFFSET(FRAME_RET, kp_frame, ret);
	OFFSET(FRAME_NODE, kp_frame, node);
	OFFSET(FRAME_TALLY, kp_frame, tally);
	OFFSET(FRAME_START, kp_frame, start);
	OFFSET(FRAME_ENTERED, kp_frame, entered);
	OFFSET(FRAME_CHILDREN, kp_frame, children);
	OFFSET(FRAME_CONTEXT, kp_frame, context);
	OFFSET(FRAME_FLAGS, kp_frame, flags);

	OFFSET(TALLY_TWIN, kp_tally, key.twin);
	OFFSET(TALLY_NEXT, kp_tally, key.next);
	OFFSET(TALLY_IP, kp_tally, key.ip);
	OFFSET(TALLY_PARENT, kp_tally, key.parent);
	OFFSET(TALLY_NODE, kp_tally, node);
	OFFSET(TALLY_BINS, kp_tally, bins);
	OFFSET(TALLY_ENTERED, kp_tally, entered);
	OFFSET(TALLY_CREDIT, kp_tally, credit);
	OFFSET(TALLY_INDEX, kp_tally, index);
	OFFSET(TALLY_EXIT, kp_tally, exit);
	OFFSET(STAT_CALLS, kp_tally, stat.calls);
	OFFSET(STAT_TOTAL, kp_tally, stat.total);
	OFFSET(STAT_SELF, kp_tally, stat.self);
	OFFSET(STAT_SPAN, kp_tally, stat.span);
	OFFSET(STAT_MIN_FAST, kp_tally, stat.min_fast);
	OFFSET(STAT_MAX_TOTAL, kp_tally, stat.max_total);
	OFFSET(STAT_MIN_SELF, kp_tally, stat.min_self);
	OFFSET(STAT_MAX_SELF, kp_tally, stat.max_self);

	OFFSET(DIAL_TAG, kp_dial, tag);
	OFFSET(DIAL_LEFT, kp_dial, left);
	OFFSET(DIALS_TABLES, kp_dials, tables);

	OFFSET(NODE_FUNC, kp_node, func);
	OFFSET(FUNC_RESULT, kp_func, result);

	OFFSET(LOG_NEXT, kp_log, next);
	OFFSET(LOG_END, kp_log, end);
	OFFSET(ENTRY_NODE, kp_log_entry, node);
	OFFSET(ENTRY_START, kp_log_entry, start);
	OFFSET(ENTRY_TOTAL, kp_log_entry, total);
	OFFSET(ENTRY_RESULT, kp_log_entry, result);
	DEFINE(ENTRY_BYTES, sizeof(struct kp_log_entry));

	OFFSET(IPS_MASK, kp_ips, mask);
	OFFSET(IPS_TAG, kp_ips, slots[0].tag);
	OFFSET(IPS_PROFILES, kp_ips, slots[0].profiles);

	DEFINE(FRAME_BYTES, sizeof(struct kp_frame));
	OFFSET(CLOCK_TSC_OFFSET, kp_clock, tsc_offset);
	DEFINE(ASM_EXIT_CALL, KP_EXIT_CALL);
	DEFINE(ASM_EXIT_SWAP, KP_EXIT_SWAP);
	DEFINE(ASM_TALLY_TWINS, KP_TALLY_TWINS);
	DEFINE(ASM_TALLY_SPLIT, KP_TALLY_SPLIT);
	DEFINE(ASM_FRAME_SLOW, KP_FRAME_SLOW);
	DEFINE(ASM_TALLY_LOGGED, KP_TALLY_LOGGED);
	DEFINE(ASM_FRAME_LOGGED, KP_FRAME_LOGGED);
	DEFINE(ASM_FRAME_TWIN, KP_FRAME_TWIN);
	DEFINE(ASM_MAX_ERRNO, MAX_ERRNO);
	DEFINE(ASM_RESULT_VOID, KP_RESULT_VOID);
	DEFINE(ASM_SKIP_ALL, KP_SKIP_ALL);
	DEFINE(ASM_IP_BIAS, KP_IP_BIAS);
	DEFINE(ASM_DIAL_BITS, KP_DIAL_BITS);
	DEFINE(ASM_DIAL_TABLES, KP_DIAL_TABLES);
	DEFINE(ASM_IPS_BITS, KP_IPS_BITS);
	DEFINE(ASM_SHARD_BITS, KP_SHARD_BITS);
	DEFINE(ASM_GOLDEN_RATIO, GOLDEN_RATIO_32);
	DEFINE(ASM_TIMEBASE_SHIFT, KP_TIMEBASE_SHIFT);
	DEFINE(ASM_SOFTIRQ_OFFSET, SOFTIRQ_OFFSET);
	DEFINE(ASM_CONTEXT_MASK, KP_CONTEXT_MASK);
#ifdef KP_HAVE_PCPU_HOT
	OFFSET(KP_HOT_CURRENT, pcpu_hot, current_task);
	OFFSET(KP_HOT_PREEMPT_COUNT, pcpu_hot, preempt_count);
#endif
}
