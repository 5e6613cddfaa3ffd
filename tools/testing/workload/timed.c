// SPDX-License-Identifier: GPL-2.0
/*
 * timed [-f] COMMAND...: runs it, and prints how long it took and how much CPU time it had.
 * With -f, it runs at a real-time priority, above the profiler's refill thread.
 */
#include "workload.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>

int main(int argc, char **argv)
{
	struct sched_param fifo = { .sched_priority = 10 };
	unsigned long long start;
	struct rusage usage;

	if (argc > 1 && !strcmp(argv[1], "-f")) {
		must(sched_setscheduler(0, SCHED_FIFO, &fifo), "sched_setscheduler");
		argv++;
	}
	if (!argv[1])
		errx(2, "usage: timed [-f] COMMAND...");
	start = now_ns();
	if (!must(fork(), "fork"))
		must(execvp(argv[1], argv + 1), argv[1]);
	reap(-1);
	printf("ns %llu\n", now_ns() - start);
	must(getrusage(RUSAGE_CHILDREN, &usage), "getrusage");
	timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
	printf("cpu_ns %ld000\n", usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec);
	return 0;
}
