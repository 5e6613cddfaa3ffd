// SPDX-License-Identifier: GPL-2.0
/* Runs a command whose processes share one CPU, and preempt nobody when they wake. */
#include "workload.h"

#include <sched.h>

int main(int argc, char **argv)
{
	struct sched_param no_priority = {};
	cpu_set_t cpus;

	if (argc < 2)
		errx(2, "usage: in_turns COMMAND [ARGUMENT...]");
	CPU_ZERO(&cpus);
	CPU_SET(must(sched_getcpu(), "sched_getcpu"), &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
	must(sched_setscheduler(0, SCHED_BATCH, &no_priority), "sched_setscheduler");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
