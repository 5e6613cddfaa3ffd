// SPDX-License-Identifier: GPL-2.0
/*
 * Does one thing while the kernel's Nth allocation for it fails; with -a, all
 * later ones too, if failslab is set up to fail marked tasks. Prints on stderr "errno",
 * and "left": by how many allocations it fell short of the Nth.
 */
#include "workload.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static char data[4 << 20];
static size_t length;

static int copy_in(const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t got;

	if (fd < 0)
		return -1;
	while ((got = read(fd, data + length, sizeof(data) - length)) > 0)
		length += got;
	return got < 0 ? -1 : close(fd);
}

int main(int argc, char **argv)
{
	int all = argc > 1 && !strcmp(argv[1], "-a");
	int nth, marked, fd = -1, result, error;
	const char *action, *path, *text;
	char left[32] = "";

	if (argc < 4 + all)
		errx(2, "usage: fail_nth [-a] N read FILE|write FILE TEXT|insmod FILE TEXT|rmmod NAME");
	action = argv[2 + all];
	path = argv[3 + all];
	text = argv[4 + all] ?: "";
	if (!strcmp(action, "write"))
		fd = must(open(path, O_WRONLY), path);
	else if (!strcmp(action, "insmod"))
		must(copy_in(path), path);
	nth = must(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
	marked = must(open("/proc/thread-self/make-it-fail", O_WRONLY), "make-it-fail");
	/* A page fault must not be what fails. */
	must(mlockall(MCL_CURRENT), "mlockall");

	must(write(nth, argv[1 + all], strlen(argv[1 + all])), "fail-nth");
	must(write(marked, all ? "1" : "0", 1), "make-it-fail");
	if (!strcmp(action, "write"))
		result = write(fd, text, strlen(text));
	else if (!strcmp(action, "insmod"))
		result = syscall(SYS_init_module, data, length, text);
	else if (!strcmp(action, "rmmod"))
		result = syscall(SYS_delete_module, path, O_NONBLOCK);
	else
		result = copy_in(path);
	error = result < 0 ? errno : 0;
	must(write(marked, "0", 1), "make-it-fail");
	must(pread(nth, left, sizeof(left) - 1, 0), "fail-nth");
	must(write(nth, "0", 1), "fail-nth");

	fprintf(stderr, "errno %d\nleft %d\n", error, atoi(left));
	if (!strcmp(action, "read"))
		fwrite(data, 1, length, stdout);
	return 0;
}
