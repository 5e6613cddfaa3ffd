// SPDX-License-Identifier: GPL-2.0
/* Sets TCP_KEEPIDLE to 0 so many times, which must fail with EINVAL. */
#include "workload.h"

int main(int argc, char **argv)
{
	int zero = 0, fd = must(socket(AF_INET, SOCK_STREAM, 0), "socket");

	if (argc != 2)
		errx(2, "usage: bad_option CALLS");
	for (unsigned long left = number(argv[1]); left; left--)
		if (!setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &zero, sizeof(zero)) || errno != EINVAL)
			errx(1, "setsockopt did not fail with EINVAL");
	return 0;
}
