// SPDX-License-Identifier: GPL-2.0
/*
 * RCU callbacks, task work, NAPI polls, backlog packets, TCP's sends and the scheduling of tasklets
 * have no tracepoints that would do. An ftrace_ops sees the entries of some functions instead, and
 * kretprobes see both ends of those that run the work.
 */
#include <linux/ftrace.h>
#include <linux/netdevice.h>
#include <linux/rcu_segcblist.h>

#include "engine/follow.h"
#include "kcompat/compat.h"
#include "kcompat/peek.h"
#include "lib/memory.h"
#include "kprobes.h"
#include "means.h"

/* Tasks that can be inside one runner at once with work that is followed. */
#define OPEN_RUNS	512
/* The most items of a task's work that are looked at, with preemption off. */
#define MAX_TASK_WORK	4096
/* Link-time optimisation keeps tcp_sendmsg(), but inlines it into its usual caller. */
#define TCP_WRITE	(IS_ENABLED(CONFIG_LTO) ? "tcp_sendmsg_locked" : "tcp_sendmsg")

u32 kp_means_hooked __read_mostly;

static void defer(enum kp_means means, const void *object, unsigned long callback)
{
	kp_follow_defer(&(struct kp_item){ (unsigned long)object, callback, means });
}

static void *argument(struct ftrace_regs *regs, unsigned int n)
{
	return (void *)kp_ftrace_argument(regs, n);
}

static void on_call_rcu(struct ftrace_regs *regs)
{
	defer(KP_MEANS_RCU, argument(regs, 0), kp_ftrace_argument(regs, 1));
}

static void on_call_srcu(struct ftrace_regs *regs)
{
	defer(KP_MEANS_RCU, argument(regs, 1), kp_ftrace_argument(regs, 2));
}

/* Every kind of RCU takes each callback off a list just before it runs it, until the list is empty. */
static void on_rcu_dequeue(struct ftrace_regs *regs)
{
	const struct rcu_head *head = ((struct rcu_cblist *)argument(regs, 0))->head;

	kp_follow_end(KP_MEANS_RCU);
	if (head)
		kp_follow_begin(&(struct kp_item){ (unsigned long)head, (unsigned long)head->func,
						   KP_MEANS_RCU }, false);
}

/* rcu_do_batch() may stop earlier. It always puts back the rest, even if there is none. */
static void on_rcu_batch_end(struct ftrace_regs *regs)
{
	kp_follow_end(KP_MEANS_RCU);
}

static void on_tasklet_schedule(struct ftrace_regs *regs)
{
	const struct tasklet_struct *tasklet = argument(regs, 0);

	defer(KP_MEANS_TASKLET, tasklet, (unsigned long)tasklet->func);
}

static void on_task_work_add(struct ftrace_regs *regs)
{
	const struct callback_head *work = argument(regs, 1);

	defer(KP_MEANS_TASK_WORK, work, (unsigned long)work->func);
}

/*
 * task_work_run() has nothing between its items that could be hooked, so all of them count as
 * the first that is followed. Another CPU may cancel and free an item while this reads the list.
 */
static bool begin_task_work(struct pt_regs *regs)
{
	struct kp_item item = { (unsigned long)READ_ONCE(current->task_works), 0, KP_MEANS_TASK_WORK };
	bool begun = false;
	int left;

	for (left = MAX_TASK_WORK; left && item.object; left--) {
		if (!kp_peek_word(item.object + offsetof(struct callback_head, func), &item.callback))
			break;
		if (begun)
			kp_follow_forget(&item);
		else
			begun = kp_follow_begin(&item, false);
		if (!kp_peek_word(item.object + offsetof(struct callback_head, next), &item.object))
			break;
	}
	return begun;
}

/* A CPU's backlog holds the packets of many senders, so those are followed one by one. */
static void on_napi_schedule(struct ftrace_regs *regs)
{
	const struct napi_struct *napi = argument(regs, 0);

	if (!(kp_means_hooked & BIT(KP_MEANS_BACKLOG)) || napi->poll != raw_cpu_read(softnet_data.backlog.poll))
		defer(KP_MEANS_NAPI, napi, (unsigned long)napi->poll);
}

/* A poll that has used up its budget is repeated without being scheduled again. */
static bool begin_napi(struct pt_regs *regs)
{
	const struct napi_struct *napi = (void *)regs_get_kernel_argument(regs, 0);

	return kp_follow_begin(&(struct kp_item){ (unsigned long)napi, (unsigned long)napi->poll,
						  KP_MEANS_NAPI }, true);
}

static void on_enqueue_to_backlog(struct ftrace_regs *regs)
{
	const struct sk_buff *skb = argument(regs, 0);

	defer(KP_MEANS_BACKLOG, skb, (unsigned long)skb->dev);
}

static bool begin_packet(struct pt_regs *regs)
{
	const struct sk_buff *skb = (void *)regs_get_kernel_argument(regs, 0);

	return kp_follow_begin(&(struct kp_item){ (unsigned long)skb, (unsigned long)skb->dev,
						  KP_MEANS_BACKLOG }, false);
}

static void on_tcp_write(struct ftrace_regs *regs)
{
	const struct sock *sk = argument(regs, 0);

	defer(KP_MEANS_TCP_SEND, sk, kp_socket_identity(&sk->__sk_common));
}

/*
 * TCP sends most of what was written to a socket later, when an acknowledgement or a timer lets it.
 * Outside a softirq, the send is a part of the call that holds the socket.
 */
static bool begin_tcp_send(struct pt_regs *regs)
{
	const struct sock *sk = (void *)regs_get_kernel_argument(regs, 0);

	return in_serving_softirq() &&
	       kp_follow_begin(&(struct kp_item){ (unsigned long)sk, kp_socket_identity(&sk->__sk_common),
						  KP_MEANS_TCP_SEND }, true);
}

/**
 * struct entry_hook - A function whose entry is watched.
 * @name: Its name.
 * @handler: What to do there.
 * @means: The means that needs it.
 * @optional: The means can do without, because some kernels have no such function.
 * @ip: Its ftrace ip while it is hooked, else 0.
 */
struct entry_hook {
	const char *name;
	void (*handler)(struct ftrace_regs *regs);
	enum kp_means means;
	bool optional;
	unsigned long ip;
};

static struct entry_hook entry_hooks[] = {
	{ "enqueue_to_backlog", on_enqueue_to_backlog, KP_MEANS_BACKLOG },
	{ "__napi_schedule", on_napi_schedule, KP_MEANS_NAPI },
	{ "__napi_schedule_irqoff", on_napi_schedule, KP_MEANS_NAPI },
	{ TCP_WRITE, on_tcp_write, KP_MEANS_TCP_SEND },
	{ "tcp_sendpage", on_tcp_write, KP_MEANS_TCP_SEND, true },
	{ "rcu_cblist_dequeue", on_rcu_dequeue, KP_MEANS_RCU },
	{ "rcu_segcblist_insert_done_cbs", on_rcu_batch_end, KP_MEANS_RCU },
	{ "call_rcu", on_call_rcu, KP_MEANS_RCU },
	{ "call_rcu_hurry", on_call_rcu, KP_MEANS_RCU, true },
	{ "call_rcu_tasks", on_call_rcu, KP_MEANS_RCU, true },
	{ "call_rcu_tasks_trace", on_call_rcu, KP_MEANS_RCU, true },
	{ "call_srcu", on_call_srcu, KP_MEANS_RCU, true },
	{ "task_work_add", on_task_work_add, KP_MEANS_TASK_WORK },
	{ "__tasklet_schedule", on_tasklet_schedule, KP_MEANS_TASKLET },
	{ "__tasklet_hi_schedule", on_tasklet_schedule, KP_MEANS_TASKLET },
};

/**
 * struct runner - A function that runs one item.
 * @name: Its name.
 * @begin: Called at its entry. Returns whether the item is followed.
 * @means: The item's means.
 * @probe: Registered while its address is set.
 */
struct runner {
	const char *name;
	bool (*begin)(struct pt_regs *regs);
	enum kp_means means;
	struct kretprobe probe;
};

static struct runner runners[] = {
	{ "__netif_receive_skb_one_core", begin_packet, KP_MEANS_BACKLOG },
	{ "__napi_poll", begin_napi, KP_MEANS_NAPI },
	{ "tcp_write_xmit", begin_tcp_send, KP_MEANS_TCP_SEND },
	{ "task_work_run", begin_task_work, KP_MEANS_TASK_WORK },
};

static struct ftrace_ops ops;
static bool registered;

#define for_each(each, array) for ((each) = (array); (each) < (array) + ARRAY_SIZE(array); (each)++)

static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *regs)
{
	const struct entry_hook *hook;

	for_each(hook, entry_hooks) {
		if (hook->ip == ip) {
			hook->handler(regs);
			return;
		}
	}
}

#ifdef CONFIG_KRETPROBES
/* NULL once the kretprobe is being removed. */
static struct runner *runner_of(struct kretprobe_instance *call)
{
	struct kretprobe *probe = get_kretprobe(call);

	return probe ? container_of(probe, struct runner, probe) : NULL;
}

/* Returns 0 to have the return probed. */
static int on_run(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct runner *runner = runner_of(call);

	return !runner || !runner->begin(regs);
}

static int on_run_end(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct runner *runner = runner_of(call);

	if (!runner)
		return 0;
	kp_follow_end(runner->means);
	/* The pool can only have run dry while calls such as this one were open. */
	if (unlikely(READ_ONCE(runner->probe.nmissed)))
		kp_follow_lose(xchg(&runner->probe.nmissed, 0));
	return 0;
}

static int attach_runner(struct runner *runner, unsigned long entry)
{
	int ret;

	runner->probe = (struct kretprobe){
		.kp.addr = (kprobe_opcode_t *)entry,
		.entry_handler = on_run,
		.handler = on_run_end,
		.maxactive = OPEN_RUNS + 4 * num_possible_cpus(),
	};
	ret = kp_register_kretprobe(&runner->probe);
	if (ret)
		runner->probe.kp.addr = NULL;
	return ret;
}
#else
static int attach_runner(struct runner *runner, unsigned long entry)
{
	return -EOPNOTSUPP;
}
#endif

/* Where the compiler has inlined or cloned the function @name, another may serve. */
static struct kp_function_place place_of(kp_function_finder *find, const char *name)
{
	static const struct {
		const char *name;
		const char *other;
	} same_first_argument[] = {
		{ "enqueue_to_backlog", "netif_rx_internal" },
		{ "__netif_receive_skb_one_core", "__netif_receive_skb" },
		{ "__napi_poll", "__napi_poll.constprop.0" },
	};
	struct kp_function_place place = find(name);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(same_first_argument) && !place.entry; i++)
		if (!strcmp(name, same_first_argument[i].name))
			place = find(same_first_argument[i].other);
	return place;
}

/* The means for which this kernel has every function that is needed. */
static u32 find_means(kp_function_finder *find)
{
	/* Linux 6.4 added that tracepoint, and some stable kernels took it over. */
	u32 found = 0, lacking = find("__traceiter_tasklet_entry").entry ? 0 : BIT(KP_MEANS_TASKLET);
	const struct entry_hook *hook;
	const struct runner *runner;

	for_each(hook, entry_hooks) {
		found |= BIT(hook->means);
		if (!hook->optional && !place_of(find, hook->name).entry)
			lacking |= BIT(hook->means);
	}
	for_each(runner, runners)
		if (!place_of(find, runner->name).entry)
			lacking |= BIT(runner->means);
	return found & ~lacking;
}

static int attach_all(kp_function_finder *find)
{
	unsigned long ips[ARRAY_SIZE(entry_hooks)];
	struct entry_hook *hook;
	struct runner *runner;
	int ret, count = 0;

	kp_means_hooked = find_means(find);
	for_each(runner, runners) {
		if (!(kp_means_hooked & BIT(runner->means)))
			continue;
		ret = attach_runner(runner, place_of(find, runner->name).entry);
		if (ret == -ENOMEM)
			return ret;
		if (ret)
			kp_means_hooked &= ~BIT(runner->means);
	}
	for_each(hook, entry_hooks) {
		hook->ip = kp_means_hooked & BIT(hook->means) ? place_of(find, hook->name).ip : 0;
		if (hook->ip)
			ips[count++] = hook->ip;
	}
	/* To ftrace, an empty filter means every function. */
	if (!count)
		return 0;
	ops = (struct ftrace_ops){ .func = on_entry, .flags = FTRACE_OPS_FL_PERMANENT | KP_FTRACE_ARGUMENTS };
	ret = ftrace_set_filter_ips(&ops, ips, count, 0, 1) ?: register_ftrace_function(&ops);
	if (ret)
		ftrace_free_filter(&ops);
	registered = !ret;
	return ret;
}

int kp_means_hook(kp_function_finder *find, struct kp_error *err)
{
	int token = kp_own_begin(), ret = attach_all(find);

	kp_own_end(token);
	if (!ret)
		return 0;
	kp_means_unhook();
	if (ret == -ENOMEM)
		return kp_fail(err, ret, "out of memory for the hooks that follow needs");
	return kp_fail(err, ret, "ftrace refused the hooks that follow needs (error %d)", ret);
}

void kp_means_unhook(void)
{
	struct kretprobe *attached[ARRAY_SIZE(runners)];
	struct runner *runner;
	int count = 0;

	if (registered) {
		unregister_ftrace_function(&ops);
		ftrace_free_filter(&ops);
		registered = false;
	}
	for_each(runner, runners)
		if (runner->probe.kp.addr)
			attached[count++] = &runner->probe;
	kp_unregister_kretprobes(attached, count);
	while (count--)
		attached[count]->kp.addr = NULL;
}
