// SPDX-License-Identifier: GPL-2.0
/*
 * A round of the load sends many datagrams through a socket pair with one system call, and
 * receives them with another. It never sleeps, and spends so long in those two calls that
 * entering the kernel hardly counts. So a stopwatch gives the time that a profile should report.
 */
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/numeral.h"
#include "live/control.h"
#include "live/trial.h"

#define DATAGRAMS 64
#define MIN_ROUNDS 21
/* The load's system calls, and much of what they call. Kretprobes can take this many. */
#define RULES "*_sys_*msg *unix_dgram_* skb_* *alloc_skb* sock_* kmem_cache_*"

struct load {
	int ends[2];
	u64 duration_ns;
	char data[64];
	struct iovec buffer;
	struct mmsghdr messages[DATAGRAMS];
};

struct timing {
	u64 rounds;
	double median_ns;
};

static int compare_times(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

/* The median leaves out the rounds that were interrupted, as a profile leaves out interrupts. */
static int time_load(struct load *load, struct timing *timing)
{
	u64 now = monotonic_ns(), end = sat_add(now, load->duration_ns);
	VEC(u64) times = {};

	while (times.count < MIN_ROUNDS || now < end) {
		u64 start = monotonic_ns();

		errno = ENOBUFS;
		if (sendmmsg(load->ends[0], load->messages, DATAGRAMS, MSG_DONTWAIT) != DATAGRAMS ||
		    recvmmsg(load->ends[1], load->messages, DATAGRAMS, MSG_DONTWAIT, NULL) != DATAGRAMS) {
			free(times.at);
			return fail("cannot pass %d datagrams through a socket pair: %s", DATAGRAMS,
				    strerror(errno));
		}
		now = monotonic_ns();
		vec_push(&times, now - start);
	}
	vec_sort(&times, compare_times);
	*timing = (struct timing){ times.count, times.at[times.count / 2] };
	free(times.at);
	return 0;
}

/* Adds the outermost function of the system call whose name ends in @suffix. False if it has none. */
static bool add_system_call(struct trial_mode *mode, const struct profile *profile,
			    const char *suffix, u64 rounds)
{
	const struct times *longest = NULL;
	struct function *function;

	vec_for_each(function, &profile->functions) {
		const char *found = strstr(function->name, suffix);

		if (found && streq(found, suffix) && function->times.calls == rounds &&
		    (!longest || function->times.total_ns > longest->total_ns))
			longest = &function->times;
	}
	if (!longest)
		return false;
	mode->reported_ns += (double)longest->total_ns / rounds;
	mode->low_ns += (double)sat_sub(longest->total_ns, longest->range.below_ns) / rounds;
	mode->high_ns += (double)sat_add(longest->total_ns, longest->range.above_ns) / rounds;
	return true;
}

static int try_mode(struct trial *trial, struct trial_mode *mode, struct control *control,
		    struct load *load)
{
	struct function *function;
	struct profile *profile;
	struct timing timing;
	bool seen;

	if (control_set(control, "timing", mode->timing) || control_set(control, "reset", "1") ||
	    time_load(load, &timing))
		return EXIT_FAILURE;
	profile = control_snapshot(control);
	if (!profile)
		return EXIT_FAILURE;
	mode->hooked_ns = timing.median_ns;
	vec_for_each(function, &profile->functions)
		mode->calls += (double)function->times.calls / timing.rounds;
	seen = add_system_call(mode, profile, "_sys_sendmmsg", timing.rounds) &&
	       add_system_call(mode, profile, "_sys_recvmmsg", timing.rounds);
	if (streq(mode->timing, "off"))
		mode->reported_ns = mode->low_ns = mode->high_ns = NAN;
	snprintf(trial->backend, sizeof(trial->backend), "%s", profile->system.backend);
	snprintf(trial->clock, sizeof(trial->clock), "%s", profile->system.clock);
	profile_free(profile);
	return seen ? 0 : fail("with timing %s, the profile does not have the load's %llu calls of sendmmsg() and recvmmsg()",
			       mode->timing, timing.rounds);
}

static int try_modes(struct trial *trial, struct load *load)
{
	struct control *control = control_claim(false);
	int status;

	if (!control)
		return EXIT_FAILURE;
	status = control_set(control, "pids", format_number(getpid()).text) ?:
		 control_set(control, "filter", RULES) ?: control_set(control, "enable", "1");
	for (int i = 0; i < TRIAL_MODES && !status; i++)
		status = try_mode(trial, &trial->modes[i], control, load);
	control_close(control);
	return status;
}

static int stay_on_this_cpu(struct trial *trial)
{
	cpu_set_t *set;
	size_t size;
	int error;

	trial->cpu = sched_getcpu();
	if (trial->cpu < 0)
		return fail("cannot tell which CPU this is: %s", strerror(errno));
	size = CPU_ALLOC_SIZE(trial->cpu + 1);
	set = xzalloc(size);
	CPU_SET_S(trial->cpu, size, set);
	error = sched_setaffinity(0, size, set) ? errno : 0;
	free(set);
	return error ? fail("cannot stay on CPU %d: %s", trial->cpu, strerror(error)) : 0;
}

int trial_run(struct trial *trial, u64 duration_ns)
{
	struct load load = { .duration_ns = duration_ns };
	struct timing before, after;
	int status;

	*trial = (struct trial){ .modes = { { "all" }, { "rotate" }, { "off" } } };
	load.buffer = (struct iovec){ load.data, sizeof(load.data) };
	for (int i = 0; i < DATAGRAMS; i++)
		load.messages[i].msg_hdr = (struct msghdr){ .msg_iov = &load.buffer, .msg_iovlen = 1 };
	if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, load.ends))
		return fail("cannot make a socket pair: %s", strerror(errno));

	status = stay_on_this_cpu(trial) ?: time_load(&load, &before) ?: try_modes(trial, &load) ?:
		 time_load(&load, &after);
	close(load.ends[0]);
	close(load.ends[1]);
	if (status)
		return status;
	trial->true_ns = (before.median_ns + after.median_ns) / 2;
	trial->drift = fabs(before.median_ns - after.median_ns) / trial->true_ns;
	return 0;
}
