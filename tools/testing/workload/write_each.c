// SPDX-License-Identifier: GPL-2.0
/* Makes one write() of each argument to one open file, and prints the errno of each, or 0. */
#include "workload.h"

int main(int argc, char **argv)
{
	int append = argc > 1 && !strcmp(argv[1], "-a");
	const char *path;
	int fd;

	if (argc < 2 + append)
		errx(2, "usage: write_each [-a] FILE TEXT...");
	path = argv[1 + append];
	fd = must(open(path, O_WRONLY | (append ? O_APPEND : O_TRUNC)), path);
	for (int i = 2 + append; i < argc; i++)
		printf("%d\n", write(fd, argv[i], strlen(argv[i])) < 0 ? errno : 0);
	return 0;
}
