// SPDX-License-Identifier: GPL-2.0
/*
 * retransmit COUNT
 *
 * Makes TCP send COUNT messages over loopback more than once: the receiver
 * drops all that comes until the sender has tried again.
 */
#include "workload.h"

#include <linux/filter.h>

static unsigned int retransmits(int fd)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	must(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size), "TCP_INFO");
	return info.tcpi_total_retrans;
}

int main(int argc, char **argv)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = { 1, &drop };
	char data[100] = "";
	int ends[2], unused = 0;

	if (argc != 2)
		errx(2, "usage: retransmit COUNT");
	tcp_pair(ends);

	for (unsigned long left = number(argv[1]); left; left--) {
		unsigned int before = retransmits(ends[0]);

		must(setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)),
		     "attach the filter");
		must_move(send(ends[0], data, sizeof(data), 0), sizeof(data), "send");
		while (retransmits(ends[0]) == before)
			usleep(10000);
		must(setsockopt(ends[1], SOL_SOCKET, SO_DETACH_FILTER, &unused, sizeof(unused)),
		     "detach the filter");
		must_move(recv(ends[1], data, sizeof(data), MSG_WAITALL), sizeof(data), "recv");
		/* The answer carries the acknowledgement, so nothing stays in flight. */
		tcp_pass(ends[1], ends[0], data, 1);
	}
	printf("retransmits %u\n", retransmits(ends[0]) + retransmits(ends[1]));
	return 0;
}
