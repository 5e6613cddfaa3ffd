// SPDX-License-Identifier: GPL-2.0
/* crowd CHILDREN CALLS: once all its children are alive, each calls getppid() CALLS times. */
#include "workload.h"

int main(int argc, char **argv)
{
	unsigned long children, calls, i;
	int start[2];
	char none;

	if (argc != 3)
		errx(2, "usage: crowd CHILDREN CALLS");
	children = number(argv[1]);
	calls = number(argv[2]);
	must(pipe(start), "pipe");
	for (i = 0; i < children; i++) {
		if (must(fork(), "fork"))
			continue;
		close(start[1]);
		must_move(read(start[0], &none, 1), 0, "read");
		while (calls--)
			getppid();
		return 0;
	}
	close(start[1]);
	while (children--)
		reap(-1);
	return 0;
}
