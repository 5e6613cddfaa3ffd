// SPDX-License-Identifier: GPL-2.0
/* Prints a file, after checking that every way to read it through one descriptor agrees. */
#include "workload.h"

#define PIECE 61

static char whole[1 << 24];

static void compare(const char *piece, size_t got, size_t offset, size_t size, const char *how)
{
	size_t expected = size - offset < PIECE ? size - offset : PIECE;

	if (got != expected || memcmp(piece, whole + offset, got))
		errx(1, "%s differs at offset %zu", how, offset);
}

int main(int argc, char **argv)
{
	size_t size = 0, got;
	char piece[PIECE];
	int fd;

	if (argc != 2)
		errx(2, "usage: reread FILE");
	fd = must(open(argv[1], O_RDONLY), argv[1]);
	do {
		got = must(read(fd, whole + size, sizeof(whole) - size), "read");
		size += got;
	} while (got);

	must(lseek(fd, 0, SEEK_SET), "lseek");
	for (size_t offset = 0; offset < size; offset += PIECE)
		compare(piece, must(read(fd, piece, PIECE), "read"), offset, size, "a small read");

	for (long offset = size; offset >= 0; offset -= PIECE + 2) {
		compare(piece, must(pread(fd, piece, PIECE, offset), "pread"), offset, size,
			"pread");
		must(lseek(fd, offset, SEEK_SET), "lseek");
		compare(piece, must(read(fd, piece, PIECE), "read"), offset, size, "lseek");
	}
	if (must(pread(fd, piece, PIECE, size + 100000), "pread"))
		errx(1, "there is data past the end");
	return fwrite(whole, 1, size, stdout) != size;
}
