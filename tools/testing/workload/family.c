// SPDX-License-Identifier: GPL-2.0
/*
 * Starts a thread, and waits in the fixture's "hold". Once woken, it calls pmf_empty
 * 1 time; that thread, 10 times; a new thread, 100; a child, 1,000; a grandchild, 10,000.
 */
#include "workload.h"

#include <pthread.h>

#define FIXTURE "/dev/kp_fixture"

static void *old_thread(void *unused)
{
	write_file(FIXTURE, "hold");
	write_file(FIXTURE, "empty 10");
	return unused;
}

static void *new_thread(void *unused)
{
	write_file(FIXTURE, "empty 100");
	return unused;
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, NULL);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

int main(void)
{
	pthread_t old = start(old_thread);

	write_file(FIXTURE, "hold");
	write_file(FIXTURE, "empty 1");
	pthread_join(old, NULL);
	pthread_join(start(new_thread), NULL);

	if (must(fork(), "fork")) {
		reap(-1);
	} else if (must(fork(), "fork")) {
		write_file(FIXTURE, "empty 1000");
		reap(-1);
	} else {
		write_file(FIXTURE, "empty 10000");
	}
	return 0;
}
