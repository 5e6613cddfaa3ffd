/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Profiles User Mode Linux's own code while it boots, on the host's CPU.
 *
 * The engine sees no context switch and no interrupt here. So functions are hooked only
 * during a batch, in which the timer is off and one task runs without sleeping.
 */
#ifndef KP_BENCH_LIVE_H
#define KP_BENCH_LIVE_H

#include "machine/standins.h"

#include "engine/backend.h"
#include "lib/array.h"

/**
 * struct live_func - A function that may be hooked.
 * @ip: Its site, which is its first instruction.
 * @size: Its length.
 * @exit: Its &enum kp_exit.
 * @name: Its name.
 */
struct live_func {
	unsigned long ip;
	u32 size;
	u32 exit;
	const char *name;
};

/**
 * struct live_load - Work for the kernel.
 * @name: As the plan calls it.
 * @set_up: Called once, before anything is hooked. Optional.
 * @round: Does the work once.
 */
struct live_load {
	const char *name;
	int (*set_up)(void);
	void (*round)(void);
};

/**
 * struct live_filter - The functions to hook.
 * @count: How many there are, or 0 for all.
 * @ips: Their addresses.
 */
struct live_filter {
	u32 count;
	unsigned long ips[128];
};

/* host.c */
int live_host_run(int (*work)(void));
char *live_read_plan(void);
__printf(1, 2) void live_print(const char *format, ...);
u64 live_ns(s64 ticks);
u64 live_descheduled_ns(void);

/* sites.c */
extern const struct kp_backend live_backend;
bool live_site_prepare(unsigned long ip);
void live_site_patch(unsigned long ip, const void *hook);

/* stack.S */
int live_call_on_stack(int (*work)(void), void *top);

/* floor.S */
extern const char live_floor_call[], live_floor_entry[];

/* recording.c */
int live_recording_init(const struct live_func *funcs, size_t count);
int live_recording_start(const char *timing, const struct live_filter *filter);
int live_recording_hook(void);
void live_recording_refill(void);
int live_recording_finish(void);

/* loads.c */
int live_loads_init(unsigned long net_rx_action, unsigned long rcu_process_callbacks);
const struct live_load *live_load_find(const char *name);
void live_loads_trace_softirqs(bool on);
void live_loads_end_grace_period(void);
void live_roots_start(void);
void live_roots_finish(void);

/* The TSC, after all that precedes and before all that follows. */
static __always_inline u64 live_clock(void)
{
	u64 now;

	asm volatile("lfence" : : : "memory");
	now = __builtin_ia32_rdtsc();
	asm volatile("lfence" : : : "memory");
	return now;
}

#endif
