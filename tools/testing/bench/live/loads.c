// SPDX-License-Identifier: GPL-2.0
/* The loads, and a stopwatch for the functions that they call directly: their roots. */
#include "live.h"

#include <linux/in.h>
#include <linux/net.h>
#include <linux/netdevice.h>
#include <linux/pipe_fs_i.h>
#include <linux/rtnetlink.h>
#include <linux/tcp.h>
#include <../fs/internal.h>

#define MESSAGE_BYTES	1000
#define MAX_ROOTS	16

static struct root {
	const void *function;
	u64 calls;
	s64 ticks;
} roots[MAX_ROOTS];
static bool timing_roots;
/* What the stopwatch reads with nothing inside, times 256. */
static s64 empty_reading;
/* All the time in softirqs so far, which is no part of the root that they ran in. */
static s64 in_softirqs;

static char block[PAGE_SIZE];
static struct socket *tcp_ends[2], *unix_ends[2];
static struct file *pipe_ends[2];

static void add_to_root(const void *function, s64 ticks)
{
	struct root *root = roots;

	while (root->function && root->function != function)
		root++;
	root->function = function;
	root->calls++;
	root->ticks += ticks;
}

static __always_inline u64 root_begins(void)
{
	return unlikely(timing_roots) ? live_clock() - in_softirqs : 0;
}

static __always_inline void root_ends(const void *function, u64 start)
{
	if (unlikely(timing_roots))
		add_to_root(function, live_clock() - in_softirqs - start);
}

/* Evaluates @call, which is one call of @function. */
#define ROOT(function, call) do {		\
	u64 start = root_begins();		\
						\
	call;					\
	root_ends(function, start);		\
} while (0)

void live_roots_start(void)
{
	int i;

	timing_roots = true;
	empty_reading = S64_MAX;
	for (i = 0; i < 8 * 256; i++) {
		ROOT(roots, barrier());
		if (roots->calls == 256) {
			empty_reading = min(empty_reading, roots->ticks);
			*roots = (struct root){};
		}
	}
}

void live_roots_finish(void)
{
	const struct root *root;

	timing_roots = false;
	for (root = roots; root->function; root++)
		live_print("root %lu %llu %llu\n", (unsigned long)root->function, root->calls,
			   live_ns(root->ticks - root->calls * empty_reading / 256));
	memset(roots, 0, sizeof(roots));
}

/* This kernel has no tracepoints, so the loads' softirqs call the engine's probes themselves. */
static void (*softirq_entry)(void *data, unsigned int vector);
static void (*softirq_exit)(void *data, unsigned int vector);
static void (*net_rx_action)(void), (*rcu_action)(void);

static __always_inline void run_softirq(unsigned int vector, void (*action)(void))
{
	u64 began = root_begins();

	if (softirq_entry)
		softirq_entry(NULL, vector);
	ROOT(action, action());
	if (softirq_exit)
		softirq_exit(NULL, vector);
	if (unlikely(timing_roots))
		in_softirqs = live_clock() - began + empty_reading / 256;
}

static void run_net_rx(void)
{
	run_softirq(NET_RX_SOFTIRQ, net_rx_action);
}

static void run_rcu(void)
{
	run_softirq(RCU_SOFTIRQ, rcu_action);
}

void live_loads_trace_softirqs(bool on)
{
	softirq_entry = on ? machine_probe("softirq_entry") : NULL;
	softirq_exit = on ? machine_probe("softirq_exit") : NULL;
}

/* Frees what waits for RCU, as the timer would have done. */
void live_loads_end_grace_period(void)
{
	local_bh_disable();
	rcu_qs();
	local_bh_enable();
}

static void write_and_read(struct file *to, struct file *from, ssize_t bytes)
{
	loff_t write_at = 0, read_at = 0;
	ssize_t written, got;

	ROOT(kernel_write, written = kernel_write(to, block, bytes, &write_at));
	ROOT(kernel_read, got = kernel_read(from, block, bytes, &read_at));
	WARN_ON_ONCE(written != bytes || got != bytes);
}

static void file_round(void)
{
	struct filename *name;
	struct file *file;
	int ret;

	ROOT(filp_open, file = filp_open("/file", O_RDWR | O_CREAT, 0600));
	if (WARN_ON_ONCE(IS_ERR(file)))
		return;
	write_and_read(file, file, sizeof(block));
	ROOT(__fput_sync, __fput_sync(file));
	ROOT(getname_kernel, name = getname_kernel("/file"));
	ROOT(do_unlinkat, ret = do_unlinkat(AT_FDCWD, name));
	WARN_ON_ONCE(ret);
}

static void send_and_receive(struct socket *from, struct socket *to)
{
	struct msghdr out = { .msg_flags = MSG_DONTWAIT }, in = {};
	struct kvec data = { block, MESSAGE_BYTES };
	int sent, got;

	ROOT(kernel_sendmsg, sent = kernel_sendmsg(from, &out, &data, 1, MESSAGE_BYTES));
	ROOT(kernel_recvmsg, got = kernel_recvmsg(to, &in, &data, 1, MESSAGE_BYTES, MSG_DONTWAIT));
	WARN_ON_ONCE(sent != MESSAGE_BYTES || got != MESSAGE_BYTES);
}

/* The loopback device is UML's own. */
static int tcp_set_up(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(1000),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct socket *listener;
	int ret;

	rtnl_lock();
	ret = dev_open(init_net.loopback_dev, NULL);
	rtnl_unlock();
	ret = ret ?: sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0, &listener) ?:
	      sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0, &tcp_ends[0]) ?:
	      kernel_bind(listener, (void *)&address, sizeof(address)) ?:
	      kernel_listen(listener, 1) ?:
	      kernel_connect(tcp_ends[0], (void *)&address, sizeof(address), 0) ?:
	      kernel_accept(listener, &tcp_ends[1], 0);
	if (ret)
		return ret;
	tcp_sock_set_nodelay(tcp_ends[0]->sk);
	tcp_sock_set_nodelay(tcp_ends[1]->sk);
	return 0;
}

static void tcp_round(void)
{
	send_and_receive(tcp_ends[0], tcp_ends[1]);
	send_and_receive(tcp_ends[1], tcp_ends[0]);
}

static int pipes_set_up(void)
{
	return create_pipe_files(pipe_ends, O_NONBLOCK) ?:
	       sock_create_kern(&init_net, AF_UNIX, SOCK_STREAM, 0, &unix_ends[0]) ?:
	       sock_create_kern(&init_net, AF_UNIX, SOCK_STREAM, 0, &unix_ends[1]) ?:
	       unix_ends[0]->ops->socketpair(unix_ends[0], unix_ends[1]);
}

static void pipes_round(void)
{
	write_and_read(pipe_ends[1], pipe_ends[0], MESSAGE_BYTES);
	send_and_receive(unix_ends[0], unix_ends[1]);
}

/* Small orders come from the CPU's lists, and large ones from the buddy allocator. */
static void pages_round(void)
{
	static const u8 orders[] = { 0, 0, 4, 1, 0, 5, 2, 4 };
	struct page *pages[ARRAY_SIZE(orders)];
	int i;

	for (i = 0; i < ARRAY_SIZE(orders); i++)
		ROOT(__alloc_pages_noprof,
		     pages[i] = __alloc_pages_noprof(GFP_KERNEL | (i ? 0 : __GFP_ZERO), orders[i], 0,
						     NULL));
	for (i = 0; i < ARRAY_SIZE(orders); i++)
		if (!WARN_ON_ONCE(!pages[i]))
			ROOT(__free_pages, __free_pages(pages[i], orders[i]));
}

static const struct live_load loads[] = {
	{ "files", NULL, file_round },
	{ "tcp", tcp_set_up, tcp_round },
	{ "pipes", pipes_set_up, pipes_round },
	{ "pages", NULL, pages_round },
};

const struct live_load *live_load_find(const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(loads); i++)
		if (!strcmp(loads[i].name, name))
			return &loads[i];
	return NULL;
}

/* The arguments are the addresses of two static functions. */
int live_loads_init(unsigned long net_rx, unsigned long rcu_process_callbacks)
{
	int i, ret = 0;

	net_rx_action = (void *)net_rx;
	rcu_action = (void *)rcu_process_callbacks;
	open_softirq(NET_RX_SOFTIRQ, run_net_rx);
	open_softirq(RCU_SOFTIRQ, run_rcu);
	for (i = 0; i < ARRAY_SIZE(loads) && !ret; i++)
		ret = loads[i].set_up ? loads[i].set_up() : 0;
	return ret;
}
