// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes pass a byte to and fro: on one CPU, two context switches a
 * round. With RELAYS, so many more stand on the way there, and each adds a switch.
 * Prints the median round, as ticks lengthen some and a few are short.
 */
#include "workload.h"

static int compare_times(const void *a, const void *b)
{
	unsigned long long x = *(const unsigned long long *)a, y = *(const unsigned long long *)b;

	return (x > y) - (x < y);
}

/* Copies bytes until the end of @from, by way of so many @relays of its own. */
static void pass_on(int from, int to, unsigned long relays)
{
	pid_t child = 0;
	int onward[2];
	char byte;

	if (relays) {
		must(pipe(onward), "pipe");
		child = must(fork(), "fork");
		if (!child) {
			close(onward[1]);
			pass_on(onward[0], to, relays - 1);
			exit(0);
		}
		to = onward[1];
	}
	while (read(from, &byte, 1) == 1)
		must_move(write(to, &byte, 1), 1, "write");
	close(to);
	if (child)
		reap(child);
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc == 2 || argc == 3 ? number(argv[1]) : 0;
	unsigned long relays = argc == 3 ? number(argv[2]) : 0;
	unsigned long long *times;
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	if (!rounds)
		errx(2, "usage: ping_pong ROUNDS [RELAYS]");
	times = calloc(rounds, sizeof(*times));
	if (!times)
		err(1, "calloc");
	must(pipe(there), "pipe");
	must(pipe(back), "pipe");
	child = must(fork(), "fork");
	if (!child) {
		close(there[1]);
		pass_on(there[0], back[1], relays);
		return 0;
	}

	for (unsigned long i = 0; i < rounds; i++) {
		unsigned long long start = now_ns();

		must_move(write(there[1], &byte, 1), 1, "write");
		must_move(read(back[0], &byte, 1), 1, "read");
		times[i] = now_ns() - start;
	}
	close(there[1]);
	reap(child);
	qsort(times, rounds, sizeof(*times), compare_times);
	printf("median_ns %llu\n", times[rounds / 2]);
	return 0;
}
