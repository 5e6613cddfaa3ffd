// SPDX-License-Identifier: GPL-2.0
/* Forks children that call getppid() once and exit. With -n, each has a name of its own. */
#include "workload.h"

#include <sys/prctl.h>

#define AT_ONCE 8

int main(int argc, char **argv)
{
	int named = argc == 3 && !strcmp(argv[1], "-n");
	unsigned long children;
	char name[32];

	if (argc != 2 + named)
		errx(2, "usage: fork_storm [-n] CHILDREN");
	children = number(argv[1 + named]);

	for (unsigned long i = 0; i < children + AT_ONCE; i++) {
		if (i >= AT_ONCE)
			reap(-1);
		if (i >= children || must(fork(), "fork"))
			continue;
		if (named) {
			snprintf(name, sizeof(name), "storm%lu", i);
			must(prctl(PR_SET_NAME, name), "prctl");
		}
		getppid();
		_exit(0);
	}
	return 0;
}
