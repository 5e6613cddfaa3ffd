// SPDX-License-Identifier: GPL-2.0
/* Opens a file up to COUNT times at once, and prints how that went and the memory it took. */
#include "workload.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

static long long free_bytes(void)
{
	struct sysinfo info;

	must(sysinfo(&info), "sysinfo");
	return (long long)info.freeram * info.mem_unit;
}

int main(int argc, char **argv)
{
	unsigned long count, opened = 0;
	struct rlimit limit;
	long long before;
	int refusal;

	if (argc != 3)
		errx(2, "usage: hold_open FILE COUNT");
	count = number(argv[2]);
	limit.rlim_cur = count + 16;
	limit.rlim_max = count + 16;
	must(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");

	before = free_bytes();
	while (opened < count && open(argv[1], O_RDONLY) >= 0)
		opened++;
	refusal = opened < count ? errno : 0;
	printf("opened %lu\nerrno %d\nbytes %lld\n", opened, refusal, before - free_bytes());
	return 0;
}
