// SPDX-License-Identifier: GPL-2.0
/* Repeats one system call, and prints its mean and its least time as the caller sees them. */
#include "workload.h"

static char data[4096];
static int ends[2];
static int file;

static void create_file(void)
{
	close(must(open("syscall_loop", O_WRONLY | O_CREAT, 0600), "open"));
}

static void call_unlink(void)
{
	must(unlink("syscall_loop"), "unlink");
}

static void open_file(void)
{
	file = must(open(".", O_RDWR | O_TMPFILE, 0600), "open");
}

static void rewind_file(void)
{
	must(lseek(file, 0, SEEK_SET), "lseek");
}

static void call_write(void)
{
	must_move(write(file, data, sizeof(data)), sizeof(data), "write");
}

static void connect_ends(void)
{
	tcp_pair(ends);
}

static void call_send(void)
{
	must_move(send(ends[0], data, 1000, 0), 1000, "send");
}

static void receive(void)
{
	must_move(recv(ends[1], data, 1000, MSG_WAITALL), 1000, "recv");
}

static void call_getppid(void)
{
	getppid();
}

static void start_echo(void)
{
	int there[2], back[2];

	must(pipe(there), "pipe");
	must(pipe(back), "pipe");
	if (!must(fork(), "fork")) {
		close(there[1]);
		while (read(there[0], data, 1) == 1)
			must(write(back[1], data, 1), "write");
		_exit(0);
	}
	ends[0] = there[1];
	ends[1] = back[0];
}

/* Two context switches, on one CPU. */
static void call_echo(void)
{
	must_move(write(ends[0], data, 1), 1, "write");
	must_move(read(ends[1], data, 1), 1, "read");
}

static const struct kind {
	const char *name;
	void (*set_up)(void);
	void (*before)(void);
	void (*call)(void);
	void (*after)(void);
} kinds[] = {
	{ "unlink", NULL, create_file, call_unlink, NULL },
	{ "write", open_file, rewind_file, call_write, NULL },
	{ "send", connect_ends, NULL, call_send, receive },
	{ "getppid", NULL, NULL, call_getppid, NULL },
	{ "switch", start_echo, NULL, call_echo, NULL },
	{}
};

static void perhaps(void (*step)(void))
{
	if (step)
		step();
}

int main(int argc, char **argv)
{
	unsigned long long sum = 0, best = -1ULL;
	const struct kind *kind = kinds;
	unsigned long calls;

	while (argc == 3 && kind->name && strcmp(kind->name, argv[1]))
		kind++;
	calls = argc == 3 && kind->name ? number(argv[2]) : 0;
	if (!calls)
		errx(2, "usage: syscall_loop unlink|write|send|getppid|switch CALLS");

	perhaps(kind->set_up);
	for (unsigned long i = 0; i < calls; i++) {
		unsigned long long start, time;

		perhaps(kind->before);
		start = now_ns();
		kind->call();
		time = now_ns() - start;
		perhaps(kind->after);
		sum += time;
		if (time < best)
			best = time;
	}
	printf("mean_ns %llu\nbest_ns %llu\n", sum / calls, best);
	return 0;
}
