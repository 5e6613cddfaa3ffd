/* SPDX-License-Identifier: GPL-2.0 */
/* The core's structures, for trampoline.S. handlers.c checks each number. */
#ifndef PM_HOOKS_X86_LAYOUT_H
#define PM_HOOKS_X86_LAYOUT_H

#define GATE_OPEN		0
#define GATE_CPU		8
#define GATE_SKIPPED		16
#define GATE_SKIP		24
#define GATE_TASK		32
#define GATE_CHAINS		40
#define GATE_CHAIN_MASK		48
#define GATE_FAST_LIMIT		56
#define GATE_TO_NS		64
#define GATE_CALL_INNER		72
#define GATE_CALL_OUTER		80
#define GATE_SWAP_INNER		96
#define GATE_SWAP_OUTER		104
#define GATE_SOFTIRQS		120

#define CPU_ENTERED		32

#define TASK_TOP		8
#define TASK_DEEPEST		16
#define TASK_OVERHEAD		24
#define TASK_CALLS		32
#define TASK_HEADROOM		40
#define TASK_STACK		64

#define FRAME_SLOT		0
#define FRAME_RET		8
#define FRAME_NODE		16
#define FRAME_TALLY		24
#define FRAME_START		32
#define FRAME_ENTERED		40
#define FRAME_CHILDREN		48
#define FRAME_CONTEXT		56
#define FRAME_FLAGS		60
#define FRAME_BYTES		112

#define TALLY_NEXT		8
#define TALLY_IP		16
#define TALLY_PARENT		24
#define TALLY_NODE		32
#define TALLY_BINS		40
#define TALLY_EXIT		48

#define STAT_CALLS		64
#define STAT_TOTAL		72
#define STAT_SELF		80
#define STAT_SPAN		88
#define STAT_MIN_FAST		96
#define STAT_MAX_TOTAL		104
#define STAT_MIN_SELF		112
#define STAT_MAX_SELF		120

#define ASM_EXIT_CALL		1
#define ASM_SHARD_BITS		18
#define ASM_GOLDEN_RATIO	0x61c88647
#define ASM_TIMEBASE_SHIFT	28
#define ASM_SOFTIRQ_OFFSET	0x100

#endif
