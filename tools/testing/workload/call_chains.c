// SPDX-License-Identifier: GPL-2.0
/* Writes to a file under perf's sampling, and prints each kernel call chain as a line in hex. */
#include "workload.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define RING_BYTES (4 << 20)

struct sample {
	struct perf_event_header header;
	__u64 count;
	__u64 ips[];
};

static void print_chain(const struct sample *sample)
{
	for (__u64 i = 0; i < sample->count; i++)
		if (sample->ips[i] < (__u64)PERF_CONTEXT_MAX)
			printf("%llx ", sample->ips[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_user = 1,
		.exclude_callchain_user = 1,
	};
	struct perf_event_mmap_page *ring;
	int fd;

	if (argc != 4)
		errx(2, "usage: call_chains PERIOD_NS FILE TEXT");
	attr.sample_period = number(argv[1]);
	fd = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), "perf_event_open");
	/* A writable ring stops when it is full, so it never wraps. */
	ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");

	write_file(argv[2], argv[3]);
	must(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0), "ioctl");

	for (__u64 at = 0; at < ring->data_head;) {
		const struct sample *sample = (void *)ring + ring->data_offset + at;

		if (sample->header.type == PERF_RECORD_SAMPLE)
			print_chain(sample);
		at += sample->header.size;
	}
	return 0;
}
