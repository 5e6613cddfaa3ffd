// SPDX-License-Identifier: GPL-2.0
/* Round trips over loopback: two calls of tcp_sendmsg and two of tcp_recvmsg each. */
#include "workload.h"

int main(int argc, char **argv)
{
	static char data[32768];
	unsigned long long start;
	unsigned long rounds;
	size_t size;
	int ends[2];

	if (argc < 2 || argc > 3)
		errx(2, "usage: tcp_loop ROUNDS [BYTES]");
	rounds = number(argv[1]);
	size = argc == 3 ? number(argv[2]) : 1000;
	if (!size || size > sizeof(data))
		errx(2, "a message has 1 to %zu bytes", sizeof(data));
	tcp_pair(ends);

	start = now_ns();
	while (rounds--) {
		tcp_pass(ends[0], ends[1], data, size);
		tcp_pass(ends[1], ends[0], data, size);
	}
	printf("ns %llu\n", now_ns() - start);
	return 0;
}
