// SPDX-License-Identifier: GPL-2.0
/* Creates, writes, reads, closes and unlinks a file of 4 KiB, once a round. */
#include "workload.h"

int main(int argc, char **argv)
{
	static char data[4096];
	unsigned long long start;
	unsigned long rounds;
	char name[32];

	if (argc < 2 || argc > 3)
		errx(2, "usage: file_loop ROUNDS [DIRECTORY]");
	rounds = number(argv[1]);
	if (argc == 3)
		must(chdir(argv[2]), argv[2]);
	snprintf(name, sizeof(name), "file_loop.%d", getpid());

	start = now_ns();
	while (rounds--) {
		int fd = must(open(name, O_RDWR | O_CREAT | O_EXCL, 0600), name);

		must_move(write(fd, data, sizeof(data)), sizeof(data), "write");
		must_move(pread(fd, data, sizeof(data), 0), sizeof(data), "read");
		must(close(fd), "close");
		must(unlink(name), "unlink");
	}
	printf("ns %llu\n", now_ns() - start);
	return 0;
}
