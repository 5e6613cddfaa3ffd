// SPDX-License-Identifier: GPL-2.0
/*
 * Prints for how many nanoseconds the CPUs together have not been idle. The
 * kernel gives idle time in hundredths of a second, so a difference of two
 * readings is exact only if no CPU was idle in between.
 */
#include "workload.h"

int main(void)
{
	unsigned long long idle, iowait, tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
	FILE *stat = fopen("/proc/stat", "r");

	if (!stat || fscanf(stat, "cpu %*u %*u %*u %llu %llu", &idle, &iowait) != 2)
		errx(1, "cannot read /proc/stat");
	printf("%lld\n", (long long)(now_ns() * sysconf(_SC_NPROCESSORS_ONLN) -
				     (idle + iowait) * tick_ns));
	return 0;
}
