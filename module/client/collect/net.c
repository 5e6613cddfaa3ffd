// SPDX-License-Identifier: GPL-2.0
/* track=net: packets, drops, NAPI and softirqs, over all devices and namespaces. */
#include <linux/hash.h>
#include <linux/if_ether.h>
#include <linux/interrupt.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/netdevice.h>
#include <linux/skbuff.h>
#include <net/tcp.h>
#include <trace/events/irq.h>
#include <trace/events/napi.h>
#include <trace/events/net.h>
#include <trace/events/skb.h>
#include <trace/events/sock.h>
#include <trace/events/tcp.h>

#include "kcompat/compat.h"
#include "collector.h"

enum protocol { PROTO_TCP, PROTO_UDP, PROTO_ICMP, PROTO_OTHER_IP, PROTO_ARP, PROTO_OTHER };

static const char *const protocol_names[] = {
	[PROTO_TCP]		= "tcp",
	[PROTO_UDP]		= "udp",
	[PROTO_ICMP]		= "icmp",
	[PROTO_OTHER_IP]	= "other_ip",
	[PROTO_ARP]		= "arp",
	[PROTO_OTHER]		= "other",
};

#define PRIORITY_OTHER 8U

static const char *const priority_names[] = { [PRIORITY_OTHER] = "other" };

#define REASON_NAME(reason) [SKB_DROP_REASON_##reason] = #reason,
#define REASON_LAST(reason) [SKB_DROP_REASON_##reason] = "other",

/* The kernel's own list, which ends in MAX. Subsystems' reasons lie beyond it. */
static const char *const reason_names[] = { DEFINE_DROP_REASON(REASON_NAME, REASON_LAST) };

static const char *const softirq_names[NR_SOFTIRQS] = {
	[HI_SOFTIRQ]		= "hi",
	[TIMER_SOFTIRQ]		= "timer",
	[NET_TX_SOFTIRQ]	= "net_tx",
	[NET_RX_SOFTIRQ]	= "net_rx",
	[BLOCK_SOFTIRQ]		= "block",
	[IRQ_POLL_SOFTIRQ]	= "irq_poll",
	[TASKLET_SOFTIRQ]	= "tasklet",
	[SCHED_SOFTIRQ]		= "sched",
	[HRTIMER_SOFTIRQ]	= "hrtimer",
	[RCU_SOFTIRQ]		= "rcu",
};

#define BY_PROTOCOL	PROF_SLOTS("protocol", protocol_names)
#define BY_PRIORITY	PROF_SLOTS("priority", priority_names)
#define BY_SOFTIRQ	PROF_SLOTS("softirq", softirq_names)
#define SIZE_TIERS	PROF_TIERS({ 64, SZ_4K }, { SZ_1K, SZ_128K })

#if KP_HAVE_SOCK_LENGTH
#define SOCKET_METRICS(M)								\
	M(HISTOGRAM, send_size, "bytes", "Size of messages sent on sockets", SIZE_TIERS) \
	M(HISTOGRAM, recv_size, "bytes", "Size of messages read from sockets", SIZE_TIERS)
#else
#define SOCKET_METRICS(M)
#endif

#define NET_METRICS(M)									\
	M(COUNTER, rx_packets, "packets", "Packets received")				\
	M(COUNTER, tx_packets, "packets", "Packets sent")				\
	M(COUNTER, rx_bytes, "bytes", "Bytes received, without link headers")		\
	M(COUNTER, tx_bytes, "bytes", "Bytes sent, without link headers")		\
	M(ARRAY, rx_packets_by_protocol, "packets", "Packets received", BY_PROTOCOL)	\
	M(ARRAY, tx_packets_by_protocol, "packets", "Packets sent", BY_PROTOCOL)	\
	M(ARRAY, rx_bytes_by_protocol, "bytes", "Bytes received", BY_PROTOCOL)		\
	M(ARRAY, tx_bytes_by_protocol, "bytes", "Bytes sent", BY_PROTOCOL)		\
	M(ARRAY, tx_packets_by_priority, "packets", "Packets sent", BY_PRIORITY)	\
	M(ARRAY, tx_bytes_by_priority, "bytes", "Bytes sent", BY_PRIORITY)		\
	M(HISTOGRAM, rx_size, "bytes", "Size of packets received", SIZE_TIERS)		\
	M(HISTOGRAM, tx_size, "bytes", "Size of packets sent", SIZE_TIERS)		\
	SOCKET_METRICS(M)								\
	M(COUNTER, tx_busy, "packets", "Times that a driver handed a packet back")	\
	M(COUNTER, drops, "packets", "Packets dropped")					\
	M(ARRAY, drops_by_reason, "packets", "Packets dropped",				\
	  PROF_SLOTS("reason", reason_names), PROF_SPARSE)				\
	M(COUNTER, tcp_retransmits, "segments", "TCP segments sent again")		\
	M(COUNTER, napi_polls, "calls", "NAPI polls")					\
	M(COUNTER, napi_work, "packets", "Work that NAPI polls did")			\
	M(COUNTER, napi_exhausted, "calls", "NAPI polls that used their whole budget")	\
	M(ARRAY, softirq_calls, "calls", "Runs of a softirq's handler", BY_SOFTIRQ)	\
	M(ARRAY, softirq_ns, "ns", "Wall time in a softirq's handler", BY_SOFTIRQ)
PROF_STATIC_GROUP(net, "net", NET_METRICS);

/* When each softirq began on this CPU; 0 if it is not running, or was not seen to begin. */
static DEFINE_PER_CPU(u64 [NR_SOFTIRQS], softirq_start);

/*
 * A packet can be looked at only before its driver has it, so it is counted
 * then. These were handed back, and must not count again at their next try.
 */
#define RETRY_BITS 8
static const struct sk_buff *retries[1 << RETRY_BITS];

static const struct sk_buff **retry_slot(const struct sk_buff *skb)
{
	return &retries[hash_ptr(skb, RETRY_BITS)];
}

/* @offset is that of the network header. */
static enum protocol classify(const struct sk_buff *skb, int offset)
{
	const u8 *number;
	u8 copy;

	switch (skb->protocol) {
	case htons(ETH_P_IP):
		offset += offsetof(struct iphdr, protocol);
		break;
	case htons(ETH_P_IPV6):
		offset += offsetof(struct ipv6hdr, nexthdr);
		break;
	case htons(ETH_P_ARP):
		return PROTO_ARP;
	default:
		return PROTO_OTHER;
	}

	number = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	switch (number ? *number : IPPROTO_RAW) {
	case IPPROTO_TCP:
		return PROTO_TCP;
	case IPPROTO_UDP:
		return PROTO_UDP;
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		return PROTO_ICMP;
	default:
		return PROTO_OTHER_IP;
	}
}

/* The driver has pulled the link header. */
static void on_receive(void *data, struct sk_buff *skb)
{
	enum protocol protocol = classify(skb, 0);

	prof_counter_inc(&net.rx_packets);
	prof_counter_add(&net.rx_bytes, skb->len);
	prof_array_inc(&net.rx_packets_by_protocol, protocol);
	prof_array_add(&net.rx_bytes_by_protocol, protocol, skb->len);
	prof_histogram_add(&net.rx_size, skb->len);
}

static void on_transmit(void *data, const struct sk_buff *skb, const struct net_device *dev)
{
	int offset = clamp_t(int, skb_network_offset(skb), 0, skb->len);
	unsigned int priority = min(skb->priority, PRIORITY_OTHER);
	unsigned int len = skb->len - offset;
	enum protocol protocol;

	if (unlikely(READ_ONCE(*retry_slot(skb)) == skb)) {
		WRITE_ONCE(*retry_slot(skb), NULL);
		return;
	}

	protocol = classify(skb, offset);
	prof_counter_inc(&net.tx_packets);
	prof_counter_add(&net.tx_bytes, len);
	prof_array_inc(&net.tx_packets_by_protocol, protocol);
	prof_array_add(&net.tx_bytes_by_protocol, protocol, len);
	prof_array_inc(&net.tx_packets_by_priority, priority);
	prof_array_add(&net.tx_bytes_by_priority, priority, len);
	prof_histogram_add(&net.tx_size, len);
}

static void on_transmitted(void *data, struct sk_buff *skb, int rc, struct net_device *dev,
			   unsigned int len)
{
	if (likely(dev_xmit_complete(rc)))
		return;
	prof_counter_inc(&net.tx_busy);
	WRITE_ONCE(*retry_slot(skb), skb);
}

static void on_drop(void *data, struct sk_buff *skb, void *location,
		    KP_KFREE_SKB_LAST_ARGS(enum skb_drop_reason reason))
{
	prof_counter_inc(&net.drops);
	prof_array_inc(&net.drops_by_reason, min_t(u32, reason, SKB_DROP_REASON_MAX));
}

static void on_retransmit(void *data, const struct sock *sk,
			  KP_RETRANSMIT_LAST_ARGS(const struct sk_buff *skb))
{
	if (!KP_RETRANSMIT_FAILED)
		prof_counter_add(&net.tcp_retransmits, tcp_skb_pcount(skb));
}

static void on_retransmit_synack(void *data, const struct sock *sk,
				 const struct request_sock *request)
{
	prof_counter_inc(&net.tcp_retransmits);
}

static void on_napi_poll(void *data, struct napi_struct *napi, int work, int budget)
{
	prof_counter_inc(&net.napi_polls);
	prof_counter_add(&net.napi_work, max(work, 0));
	if (budget && work >= budget)
		prof_counter_inc(&net.napi_exhausted);
}

/* A softirq stays on its CPU, even where it can be preempted. */
static void on_softirq_entry(void *data, unsigned int vector)
{
	this_cpu_write(softirq_start[vector], prof_clock());
}

static void on_softirq_exit(void *data, unsigned int vector)
{
	u64 start = this_cpu_read(softirq_start[vector]);

	if (!start)
		return;
	this_cpu_write(softirq_start[vector], 0);
	prof_array_add(&net.softirq_ns, vector, prof_since(start));
	prof_array_inc(&net.softirq_calls, vector);
}

#if KP_HAVE_SOCK_LENGTH
static void on_send(void *data, struct sock *sk, int ret, int flags)
{
	if (ret > 0)
		prof_histogram_add(&net.send_size, ret);
}

static void on_recv(void *data, struct sock *sk, int ret, int flags)
{
	if (ret > 0 && !(flags & MSG_PEEK))
		prof_histogram_add(&net.recv_size, ret);
}
#endif

static struct kp_probe probes[] = {
	KP_PROBE(netif_receive_skb, on_receive),
	KP_PROBE(net_dev_xmit, on_transmitted),
	KP_PROBE(net_dev_start_xmit, on_transmit),
	KP_PROBE(kfree_skb, on_drop),
	KP_PROBE(tcp_retransmit_skb, on_retransmit),
	KP_PROBE(tcp_retransmit_synack, on_retransmit_synack),
	KP_PROBE(napi_poll, on_napi_poll),
	KP_PROBE(softirq_exit, on_softirq_exit),
	KP_PROBE(softirq_entry, on_softirq_entry),
#if KP_HAVE_SOCK_LENGTH
	KP_PROBE(sock_send_length, on_send),
	KP_PROBE(sock_recv_length, on_recv),
#endif
};

/* Forgets what was half seen when the probes went. */
static void stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&softirq_start, cpu), 0, sizeof(softirq_start));
	memset(retries, 0, sizeof(retries));
}

const struct kp_collector kp_collect_net = {
	.group = &net.__group,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.stop = stop,
};
