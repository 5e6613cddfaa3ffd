// SPDX-License-Identifier: GPL-2.0
/* The trampoline's handlers: the fast path if the gate is open, else the slow. */
#include "../../compat.h"
#include "../../core/fast.h"
#include "../call.h"
#include "../run.h"
#include "trampoline.h"

#ifdef PM_HAVE_FAST_BACKEND

static_assert(PM_ASM_EXIT_CALL == PM_EXIT_CALL);

static __always_inline unsigned long mask_interrupts(void)
{
	unsigned long flags = native_save_fl();

	native_irq_disable();
	return flags;
}

static __always_inline void restore_interrupts(unsigned long flags)
{
	if (flags & X86_EFLAGS_IF)
		native_irq_enable();
}

static __always_inline void set_gate(unsigned long open)
{
	barrier();
	raw_cpu_write(pm_gate.open, open);
	barrier();
}

static __always_inline unsigned int finish_entry(enum pm_exit exit, unsigned long *slot,
						 unsigned long flags)
{
	if (exit == PM_EXIT_SWAP)
		*slot = (unsigned long)pm_swap_return;
	restore_interrupts(flags);
	return exit;
}

static noinline unsigned int enter_slowly(unsigned long ip, unsigned long *slot,
					  unsigned long flags, u64 now)
{
	struct pm_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.ret = *slot,
		.floor = (unsigned long)slot,
	};

	return finish_entry(pm_call_enter(&call, now), slot, flags);
}

asmlinkage unsigned int pm_x86_enter(unsigned long ip, unsigned long *slot)
{
	unsigned long flags = mask_interrupts();
	u64 now = pm_clock_tsc();
	enum pm_exit exit;

	if (unlikely(raw_cpu_read(pm_gate.open) != (unsigned long)current ||
		     pm_call_paused(current)))
		return enter_slowly(ip, slot, flags, now);
	set_gate(PM_GATE_BUSY);
	exit = pm_fast_enter(raw_cpu_read(pm_gate.cpu), ip, (unsigned long)slot, *slot,
			     pm_context(), now);
	set_gate((unsigned long)current);
	if (unlikely(!exit))
		return enter_slowly(ip, slot, flags, now);
	return finish_entry(exit, slot, flags);
}

static noinline unsigned long exit_slowly(unsigned long slot, unsigned long flags, u64 now)
{
	unsigned long ret = (unsigned long)pm_x86_lost_return;

	if (!pm_call_exit(slot, false, now, &ret))
		pm_recording_fault(pm_run.rec, "a call returned that had no frame");
	restore_interrupts(flags);
	return ret;
}

static __always_inline unsigned long exit_call(unsigned long slot, enum pm_exit exit)
{
	unsigned long ret, flags = mask_interrupts();
	const struct pm_frame *frame;
	u64 now = pm_clock_tsc();

	if (unlikely(raw_cpu_read(pm_gate.open) != (unsigned long)current))
		return exit_slowly(slot, flags, now);
	set_gate(PM_GATE_BUSY);
	frame = pm_fast_exit(raw_cpu_read(pm_gate.cpu), slot, exit, now);
	if (unlikely(!frame)) {
		set_gate((unsigned long)current);
		return exit_slowly(slot, flags, now);
	}
	ret = frame->ret;
	set_gate((unsigned long)current);
	restore_interrupts(flags);
	return ret;
}

asmlinkage void pm_x86_exit_call(unsigned long slot)
{
	exit_call(slot, PM_EXIT_CALL);
}

asmlinkage unsigned long pm_x86_exit_swap(unsigned long slot)
{
	return exit_call(slot, PM_EXIT_SWAP);
}

#endif
