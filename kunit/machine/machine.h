/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A simulated machine for the engine to run on: its CPUs, tasks, clock and tracepoints.
 * The engine exists once, so there is one machine. Only one of its CPUs runs at a time.
 *
 * With MACHINE_NATIVE, which the benchmark defines, it has one CPU and the real TSC.
 */
#ifndef KP_KUNIT_MACHINE_H
#define KP_KUNIT_MACHINE_H

#if defined(CONFIG_UML) && defined(CONFIG_X86_64)
#define MACHINE_HAS_TRAMPOLINE	1
#else
#define MACHINE_HAS_TRAMPOLINE	0
#endif

#ifdef MACHINE_NATIVE
#define MACHINE_CPUS		1
#else
#define MACHINE_CPUS		3
#endif

#define MACHINE_PER_CPU_BYTES	32768
/* X86_EFLAGS_IF */
#define MACHINE_IRQS_ON		0x200

#ifndef __ASSEMBLY__

#include <linux/sched.h>

struct kp_costs;

/**
 * struct machine_clock - The clock. It stands still, but for the costs of a hook.
 * @now: The time, in ticks.
 * @lead: Passes before the next reading. This is the part of a hook that precedes it.
 * @c_lead: Passes before the next reading by C.
 * @timed: Passes before the second reading by C, with which a slow event times itself.
 * @first: What C's first reading showed, or failing that the trampoline's.
 * @c_reads: Readings by C.
 * @asm_reads: Readings by the trampoline.
 * @exposed: The trampoline read it with interrupts on.
 */
struct machine_clock {
	u64 now;
	s64 lead;
	s64 c_lead;
	s64 timed;
	u64 first;
	u32 c_reads;
	u32 asm_reads;
	bool exposed;
};

/**
 * struct machine - The machine.
 * @host: The real task that is playing a CPU, from machine_enter() to machine_leave().
 * @host_flags: Its real interrupt state before that.
 * @cpu: The CPU that it plays.
 * @online: A bit for each CPU that is online.
 * @running: Each CPU's current task.
 * @tasks: Every task, ended by NULL.
 * @clock: See &struct machine_clock.
 * @khz: The TSC's rate.
 * @tsc_behind: The TSC reads this much less than @clock.now.
 * @costs: What calibration is to find.
 * @on_cpu_dead: The engine's hotplug callback.
 */
struct machine {
	struct task_struct *host;
	unsigned long host_flags;
	u32 cpu;
	unsigned long online;
	struct task_struct *running[MACHINE_CPUS];
	struct task_struct *const *tasks;
	struct machine_clock clock;
	u32 khz;
	u64 tsc_behind;
	const struct kp_costs *costs;
	int (*on_cpu_dead)(unsigned int cpu);
};

extern struct machine machine;

/* The state of the CPU that is running. The trampoline reads these by name. */
extern struct task_struct *machine_task;
extern u32 machine_preempt_count;
extern unsigned long machine_flags;

/* The caller plays @cpu in between, with real interrupts off, and must not sleep. */
void machine_enter(u32 cpu, u32 preempt_count);
void machine_leave(void);

/* The handler that the engine has attached to a tracepoint, or NULL. */
void *machine_probe(const char *name);

/* The rest stands behind standins.h. */
u64 machine_read_clock(bool by_trampoline);
u64 machine_trampoline_rdtsc(void);
u64 machine_monotonic_ns(void);
int machine_stop(int (*work)(void *arg), void *arg);
void machine_relax(void);
struct task_struct *machine_next_process(struct task_struct *task);
struct task_struct *machine_find_process(pid_t pid);

/* Other real tasks, such as one that takes a snapshot, still see themselves. */
static __always_inline struct task_struct *machine_current(void)
{
	return READ_ONCE(machine.host) == current ? machine_task : current;
}

static __always_inline int machine_context(void)
{
	return READ_ONCE(machine.host) == current ? machine_preempt_count : preempt_count();
}

static __always_inline unsigned long machine_irq_save(void)
{
	unsigned long flags = machine_flags;

	machine_flags = 0;
	return flags;
}

static __always_inline u64 machine_rdtsc(void)
{
#ifdef MACHINE_NATIVE
	machine.clock.c_reads++;
	return __builtin_ia32_rdtsc();
#else
	return machine_read_clock(false) - machine.tsc_behind;
#endif
}

#endif
#endif
