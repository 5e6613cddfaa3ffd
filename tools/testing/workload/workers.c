// SPDX-License-Identifier: GPL-2.0
/*
 * Has the kernel start a task for this process, in a way that is no fork:
 *
 *   workers uring COUNT   io_uring's worker writes to /tmp/uring COUNT times
 *   workers vhost COUNT   vhost-net starts a worker, and stops it, COUNT times
 */
#include "workload.h"

#include <linux/io_uring.h>
#include <linux/vhost.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static void *map_ring(int ring, size_t size, off_t part)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void write_through_ring(unsigned long count)
{
	static char data[512];
	struct io_uring_params params = {};
	int ring = must(syscall(SYS_io_uring_setup, 1, &params), "io_uring_setup");
	char *rings = map_ring(ring, params.cq_off.cqes + 2 * sizeof(struct io_uring_cqe),
			       IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = map_ring(ring, sizeof(*request), IORING_OFF_SQES);
	unsigned int *submitted = (void *)(rings + params.sq_off.tail);
	unsigned int *reaped = (void *)(rings + params.cq_off.head);

	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_WRITE,
		.flags = IOSQE_ASYNC,
		.fd = must(open("/tmp/uring", O_WRONLY | O_CREAT, 0600), "/tmp/uring"),
		.addr = (unsigned long)data,
		.len = sizeof(data),
	};
	while (count--) {
		__atomic_add_fetch(submitted, 1, __ATOMIC_RELEASE);
		must_move(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0), 1,
			  "io_uring_enter");
		__atomic_add_fetch(reaped, 1, __ATOMIC_RELEASE);
	}
}

static void own_vhost_devices(unsigned long count)
{
	while (count--) {
		int device = must(open("/dev/vhost-net", O_RDWR), "/dev/vhost-net");

		must(ioctl(device, VHOST_SET_OWNER), "VHOST_SET_OWNER");
		close(device);
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "uring"))
		write_through_ring(number(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "vhost"))
		own_vhost_devices(number(argv[2]));
	else
		errx(2, "usage: workers uring|vhost COUNT");
	return 0;
}
