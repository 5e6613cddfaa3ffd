// SPDX-License-Identifier: GPL-2.0
/*
 * Carries out the plan that rig.py has written, line by line, and powers off:
 *
 *	function ADDRESS SIZE EXIT NAME		EXIT is 0 if it is not to be hooked
 *	start NET_RX_ACTION RCU_PROCESS_CALLBACKS
 *	batch LOAD MODE COLD MICROSECONDS [ADDRESS...]	with no address, hooks all functions
 *
 * MODE is a value of "timing", or "bare", "roots" (bare, with the stopwatch) or "floor".
 */
#include "live.h"

#include <linux/reboot.h>

/* What an application is taken to write between two rounds of a cold batch. */
#define COLD_BYTES		SZ_2M
#define WARM_UP_ROUNDS		32
#define GRACE_PERIOD_ROUNDS	16
/* A batch is run again, so many times at most, if the host took one part in so many of its time. */
#define RETRIES			2
#define DISTURBED		50
/* Or if the host's speed changed by one part in so many. */
#define UNSTEADY		6
#define GAUGE_ROUNDS		32

static KP_DECLARE_ARRAY(struct live_func, funcs);
static char *application;

/**
 * struct batch - Rounds of one load, all measured in one way.
 * @load: The load.
 * @mode: See above.
 * @cold: Empty the caches before each round.
 * @microseconds: How long to go on.
 * @filter: What to hook.
 * @recorded: The engine has hooks.
 * @disturbed: The host ran something else for a part of it, or changed its speed.
 * @gauge: The mean of gauge() before and after it.
 * @rounds: How many were done.
 * @ticks: Their time, without what was done in between.
 * @early_rounds: @rounds when half of the time had passed.
 * @early_ticks: @ticks then.
 */
struct batch {
	const struct live_load *load;
	char mode[16];
	u32 cold;
	u32 microseconds;
	const struct live_filter *filter;
	bool recorded;
	bool disturbed;
	u64 gauge;
	u64 rounds;
	u64 ticks;
	u64 early_rounds;
	u64 early_ticks;
};

static void run_rounds(struct batch *batch)
{
	u64 start = live_clock();
	int i, at;

	for (i = 0; i < GRACE_PERIOD_ROUNDS; i++) {
		if (batch->cold) {
			batch->ticks += live_clock() - start;
			for (at = 0; at < COLD_BYTES; at += 64)
				WRITE_ONCE(application[at], application[at] + 1);
			start = live_clock();
		}
		batch->load->round();
	}
	live_loads_end_grace_period();
	batch->ticks += live_clock() - start;
	batch->rounds += GRACE_PERIOD_ROUNDS;
}

/* Jiffies pass, and the pools are refilled at each, which is the refill thread's calm pace. */
static void run_for_a_while(struct batch *batch)
{
	u64 descheduled = live_descheduled_ns(), start = live_clock(), jiffy = 0, ns;

	do {
		run_rounds(batch);
		ns = live_ns(live_clock() - start);
		if (2 * ns < batch->microseconds * NSEC_PER_USEC) {
			batch->early_rounds = batch->rounds;
			batch->early_ticks = batch->ticks;
		}
		if (ns / TICK_NSEC > jiffy) {
			jiffy++;
			jiffies_64++;
			if (batch->recorded)
				live_recording_refill();
		}
	} while (ns < batch->microseconds * NSEC_PER_USEC);
	batch->disturbed = (s64)(live_descheduled_ns() - descheduled) > (s64)ns / DISTURBED;
}

/* Warms up, and returns the ticks of an unhooked round, which show how fast the host is now. */
static u64 gauge(const struct batch *batch)
{
	struct batch warm_up = { .load = batch->load };
	struct batch bare = { .load = batch->load, .cold = batch->cold };

	while (warm_up.rounds < WARM_UP_ROUNDS)
		run_rounds(&warm_up);
	while (bare.rounds < GAUGE_ROUNDS * (batch->cold ? 1 : 4))
		run_rounds(&bare);
	return bare.ticks / bare.rounds;
}

static void patch_floor(bool on)
{
	const struct live_func *func;

	kp_array_for_each(func, &funcs)
		live_site_patch(func->ip, !on ? NULL :
				func->exit == KP_EXIT_CALL ? live_floor_call : live_floor_entry);
}

static int run_batch(struct batch *batch)
{
	bool roots = !strcmp(batch->mode, "roots"), floor = !strcmp(batch->mode, "floor");
	unsigned long switches;
	s64 before, after;
	int ret;

	batch->recorded = !roots && !floor && strcmp(batch->mode, "bare");
	ret = batch->recorded ? live_recording_start(batch->mode, batch->filter) : 0;
	if (ret)
		return ret;
	before = gauge(batch);

	switches = current->nvcsw + current->nivcsw;
	if (roots)
		live_roots_start();
	else if (floor)
		patch_floor(true);
	else if (batch->recorded && live_recording_hook())
		return -ENOMEM;
	run_for_a_while(batch);
	if (switches != current->nvcsw + current->nivcsw)
		return -EINTR;
	if (roots)
		live_roots_finish();
	else if (floor)
		patch_floor(false);
	else if (batch->recorded)
		ret = live_recording_finish();
	after = gauge(batch);
	batch->gauge = (before + after) / 2;
	batch->disturbed |= abs(after - before) > batch->gauge / UNSTEADY;
	return ret;
}

static int run_undisturbed(const struct batch *planned)
{
	struct batch batch;
	int tries, ret;

	for (tries = 0; ; tries++) {
		batch = *planned;
		ret = run_batch(&batch);
		if (ret || !batch.disturbed || tries == RETRIES)
			break;
		live_print("again\n");
	}
	live_print("batch %llu %llu %llu %llu %d %llu\n", batch.rounds, live_ns(batch.ticks),
		   batch.rounds - batch.early_rounds, live_ns(batch.ticks - batch.early_ticks),
		   batch.disturbed, live_ns(batch.gauge));
	return ret;
}

static int parse_filter(const char *text, struct live_filter *filter)
{
	int length;

	for (filter->count = 0; *text; text += length)
		if (filter->count == ARRAY_SIZE(filter->ips) ||
		    sscanf(text, " %lu%n", &filter->ips[filter->count++], &length) != 1)
			return -EINVAL;
	return 0;
}

static int add_function(const struct live_func *func)
{
	if (!live_site_prepare(func->ip) || !func->exit)
		return 0;
	if (kp_array_reserve(&funcs, 1))
		return -ENOMEM;
	funcs.at[funcs.count++] = *func;
	return 0;
}

static int run_line(const char *line)
{
	unsigned long net_rx, rcu;
	static struct live_filter filter;
	struct batch batch = { .filter = &filter };
	struct live_func func;
	char load[16];
	int length;

	if (sscanf(line, "function %lu %u %u", &func.ip, &func.size, &func.exit) == 3) {
		func.name = strrchr(line, ' ') + 1;
		return add_function(&func);
	}
	if (sscanf(line, "start %lu %lu", &net_rx, &rcu) == 2) {
		live_print("hooked %zu\n", funcs.count);
		return live_loads_init(net_rx, rcu) ?: live_recording_init(funcs.at, funcs.count);
	}
	if (sscanf(line, "batch %15s %15s %u %u%n", load, batch.mode, &batch.cold,
		   &batch.microseconds, &length) == 4)
		batch.load = live_load_find(load);
	return batch.load ? parse_filter(line + length, &filter) ?: run_undisturbed(&batch) : -EINVAL;
}

static int run_plan(void)
{
	char *line, *plan = live_read_plan();
	int ret = 0;

	application = alloc_pages_exact(COLD_BYTES, GFP_KERNEL);
	if (!plan || !application)
		return -ENOMEM;
	while (!ret && (line = strsep(&plan, "\n")) && *line)
		ret = run_line(line);
	if (ret)
		pr_err("failed: %s\n", line);
	return ret;
}

static int __init live_init(void)
{
	int ret = live_host_run(run_plan);

	if (ret)
		pr_err("the plan failed with error %d\n", ret);
	else
		live_print("done\n");
	kernel_power_off();
	return 0;
}
late_initcall_sync(live_init);
