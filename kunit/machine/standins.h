/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Points the engine at the simulated machine of machine.h instead of the real one.
 * Kbuild includes this ahead of each of the engine's sources, which are compiled unchanged.
 *
 * The kernel's headers come first, so that their inline functions keep the real
 * definitions. Only what the engine spells out itself is replaced.
 */
#ifndef KP_KUNIT_MACHINE_STANDINS_H
#define KP_KUNIT_MACHINE_STANDINS_H

#include "kcompat/compat.h"
#include "machine.h"

/* The trampoline needs absolute addresses and no objtool, so it is built for UML only. */
#if MACHINE_HAS_TRAMPOLINE
#define KP_HAVE_FAST_BACKEND
#undef KP_HAVE_PCPU_HOT
#endif

#ifdef __ASSEMBLY__
#include "standins_asm.S"
#else

#include <linux/cgroup.h>
#include <linux/cpu.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/rculist_nulls.h>
#include <linux/rethook.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/uaccess.h>
#include <trace/events/power.h>
#include <trace/events/task.h>

/* The running task and its context. in_nmi() and the like expand to preempt_count(). */
#undef current
#define current				machine_current()
#define preempt_count()			machine_context()
#define interrupt_context_level()	(!in_task() + !!(in_nmi() | in_hardirq()) + !!in_nmi())

/* The interrupt flag. */
#undef local_irq_save
#undef local_irq_restore
#undef raw_local_irq_save
#undef raw_local_irq_restore
#define local_irq_save			raw_local_irq_save
#define local_irq_restore		raw_local_irq_restore
#define raw_local_irq_save(flags)	((flags) = machine_irq_save())
#define raw_local_irq_restore(flags)	(machine_flags = (flags))

/* The clocks. */
#undef rdtsc
#define rdtsc()				machine_rdtsc()
#define tsc_khz				machine.khz
#define check_tsc_unstable()		false
#define ktime_get_mono_fast_ns()	machine_monotonic_ns()

/* Per-CPU data. Each CPU's copy of a variable lies MACHINE_PER_CPU_BYTES after the last. */
#undef DECLARE_PER_CPU_ALIGNED
#undef DEFINE_PER_CPU_ALIGNED
#undef per_cpu_ptr
#undef raw_cpu_ptr
#undef raw_cpu_read
#undef alloc_percpu
#undef raw_cpu_write
#undef this_cpu_inc
#define DECLARE_PER_CPU_ALIGNED(type, name) extern type name
#define DEFINE_PER_CPU_ALIGNED(type, name)						\
	static_assert(sizeof(type) <= MACHINE_PER_CPU_BYTES);				\
	static char name##_copies[MACHINE_CPUS][MACHINE_PER_CPU_BYTES] __aligned(64);	\
	extern type name __alias(name##_copies)
#define per_cpu_ptr(ptr, cpu)		RELOC_HIDE(ptr, (cpu) * MACHINE_PER_CPU_BYTES)
#define raw_cpu_ptr(ptr)		per_cpu_ptr(ptr, machine.cpu)
#define raw_cpu_read(variable)		(*raw_cpu_ptr(&(variable)))
#define raw_cpu_write(variable, value)	(raw_cpu_read(variable) = (value))
#define this_cpu_inc(variable)		(raw_cpu_read(variable)++)
#define alloc_percpu(type)								\
	kcalloc(MACHINE_CPUS + BUILD_BUG_ON_ZERO(sizeof(type) > MACHINE_PER_CPU_BYTES),	\
		MACHINE_PER_CPU_BYTES, GFP_KERNEL)
#define free_percpu(ptr)		kfree(ptr)

/* The CPUs. */
#undef nr_cpu_ids
#undef num_online_cpus
#undef cpu_online
#undef for_each_possible_cpu
#define nr_cpu_ids			MACHINE_CPUS
#define num_online_cpus()		hweight_long(machine.online)
#define cpu_online(cpu)			(machine.online >> (cpu) & 1)
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < MACHINE_CPUS; (cpu)++)
#define cpuhp_setup_state_nocalls(state, name, up, dead) (machine.on_cpu_dead = (dead), (state))
#define cpuhp_remove_state_nocalls(state) (machine.on_cpu_dead = NULL)

/* Freezing. A simulated task is never preempted inside a hook, so RCU has none to wait for. */
#undef cpu_relax
#undef synchronize_rcu_tasks
#define stop_machine(work, arg, cpus)	machine_stop(work, arg)
#define cpu_relax()			machine_relax()
#define synchronize_rcu_tasks()		barrier()
#define synchronize_rcu_tasks_rude()	barrier()

/* Processes. Each has one thread, whose task_struct also stands for its struct pid. */
#undef for_each_process
#define for_each_process(task)		for ((task) = NULL; ((task) = machine_next_process(task));)
#define find_vpid(number)		((struct pid *)machine_find_process(number))
#define find_pid_ns(number, ns)		find_vpid(number)
#define pid_task(pid, type)		((struct task_struct *)(pid))
#define get_task_pid(task, type)	((struct pid *)(task))
#define pid_nr(pid)			(pid_task(pid, 0)->tgid)
#define put_pid(pid)			((void)(pid))

#endif
#endif
