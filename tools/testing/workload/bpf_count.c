// SPDX-License-Identifier: GPL-2.0
/*
 * Counts returns of functions with BPF fexit programs, as bpftrace would.
 * Prints "attached 1", and "returns N" when it gets SIGTERM.
 */
#include "workload.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define POINTER(p) ((__u64)(unsigned long)(p))

struct btf {
	const char *types, *types_end, *strings;
	unsigned int first_id, first_string, end_string;
	const struct btf *base;
};

static long bpf(int command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static const char *next_type(const char *at)
{
	static const unsigned char fixed[32] = {
		[BTF_KIND_INT] = 4, [BTF_KIND_ARRAY] = 12, [BTF_KIND_VAR] = 4,
		[BTF_KIND_DECL_TAG] = 4,
	}, each[32] = {
		[BTF_KIND_STRUCT] = 12, [BTF_KIND_UNION] = 12, [BTF_KIND_ENUM] = 8,
		[BTF_KIND_FUNC_PROTO] = 8, [BTF_KIND_DATASEC] = 12, [BTF_KIND_ENUM64] = 12,
	};
	__u32 info = ((const struct btf_type *)at)->info;

	return at + sizeof(struct btf_type) + fixed[BTF_INFO_KIND(info)] +
	       each[BTF_INFO_KIND(info)] * BTF_INFO_VLEN(info);
}

static void read_btf(struct btf *btf, const char *object, const struct btf *base)
{
	const struct btf_header *header;
	struct stat status;
	char path[128], *data;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", object);
	must(stat(path, &status), path);
	data = malloc(status.st_size);
	file = fopen(path, "r");
	if (!data || !file || !fread(data, status.st_size, 1, file))
		err(1, "%s", path);
	fclose(file);

	header = (const void *)data;
	btf->base = base;
	btf->types = data + header->hdr_len + header->type_off;
	btf->types_end = btf->types + header->type_len;
	btf->strings = data + header->hdr_len + header->str_off;
	btf->first_string = base ? base->end_string : 0;
	btf->end_string = btf->first_string + header->str_len;
	btf->first_id = 1;
	for (const char *at = base ? base->types : NULL; base && at < base->types_end;
	     at = next_type(at))
		btf->first_id++;
}

static unsigned int find_function(const struct btf *btf, const char *name)
{
	unsigned int id = btf->first_id;

	for (const char *at = btf->types; at < btf->types_end; at = next_type(at), id++) {
		const struct btf_type *type = (const void *)at;
		const struct btf *owner = type->name_off < btf->first_string ? btf->base : btf;

		if (BTF_INFO_KIND(type->info) == BTF_KIND_FUNC &&
		    !strcmp(owner->strings + (type->name_off - owner->first_string), name))
			return id;
	}
	errx(1, "no BTF for %s", name);
}

static int open_kernel_btf(const char *object)
{
	for (union bpf_attr next = {};; next.start_id = next.next_id) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = POINTER(name), .name_len = sizeof(name) };
		union bpf_attr attr = {};
		int fd;

		must(bpf(BPF_BTF_GET_NEXT_ID, &next), object);
		attr.btf_id = next.next_id;
		fd = must(bpf(BPF_BTF_GET_FD_BY_ID, &attr), "BPF_BTF_GET_FD_BY_ID");
		attr.info.bpf_fd = fd;
		attr.info.info_len = sizeof(info);
		attr.info.info = POINTER(&info);
		must(bpf(BPF_OBJ_GET_INFO_BY_FD, &attr), "BPF_OBJ_GET_INFO_BY_FD");
		if (!strcmp(name, object))
			return fd;
		close(fd);
	}
}

static void attach(int map, int btf, unsigned int function)
{
	const struct bpf_insn count[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, map },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_1, BPF_REG_0, 0, BPF_ADD },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr program, link;

	program.prog_type = BPF_PROG_TYPE_TRACING;
	program.expected_attach_type = BPF_TRACE_FEXIT;
	program.insns = POINTER(count);
	program.insn_cnt = sizeof(count) / sizeof(struct bpf_insn);
	program.license = POINTER("GPL");
	program.attach_btf_obj_fd = btf;
	program.attach_btf_id = function;
	link.raw_tracepoint.prog_fd = must(bpf(BPF_PROG_LOAD, &program), "BPF_PROG_LOAD");
	must(bpf(BPF_RAW_TRACEPOINT_OPEN, &link), "BPF_RAW_TRACEPOINT_OPEN");
}

int main(int argc, char **argv)
{
	static union bpf_attr create, lookup;
	struct btf vmlinux, module, *btf = &vmlinux;
	unsigned long long returns;
	int map, signal, key = 0;
	sigset_t term;

	if (argc < 3)
		errx(2, "usage: bpf_count vmlinux|MODULE FUNCTION...");
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);

	read_btf(&vmlinux, "vmlinux", NULL);
	if (strcmp(argv[1], "vmlinux")) {
		btf = &module;
		read_btf(btf, argv[1], &vmlinux);
	}
	create.map_type = BPF_MAP_TYPE_ARRAY;
	create.key_size = sizeof(key);
	create.value_size = sizeof(returns);
	create.max_entries = 1;
	map = must(bpf(BPF_MAP_CREATE, &create), "BPF_MAP_CREATE");
	for (int i = 2; i < argc; i++)
		attach(map, open_kernel_btf(argv[1]), find_function(btf, argv[i]));
	puts("attached 1");
	fflush(stdout);

	sigwait(&term, &signal);
	lookup.map_fd = map;
	lookup.key = POINTER(&key);
	lookup.value = POINTER(&returns);
	must(bpf(BPF_MAP_LOOKUP_ELEM, &lookup), "BPF_MAP_LOOKUP_ELEM");
	printf("returns %llu\n", returns);
	return 0;
}
