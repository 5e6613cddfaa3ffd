// SPDX-License-Identifier: GPL-2.0
/*
 * The portable back end of choice: one fprobe for all functions.
 *
 * Before Linux 6.14 an fprobe is an ftrace_ops, whose filter can change in
 * place, with one pool of open calls. Since then it keeps open calls on
 * function_graph's stacks, and its functions are fixed while it is registered.
 */
#include "kcompat/compat.h"
#include "probes.h"

#ifdef KP_HAVE_FPROBE_BACKEND

#include <linux/file.h>
#include <linux/fprobe.h>
#include <linux/fs.h>
#include <linux/stop_machine.h>

#include "kcompat/ftrace_regs.h"
#include "lib/memory.h"
#include "engine/call.h"

static struct fprobe fprobes[2];
/* The one that records entries, or NULL. The other is a stand-in. */
static struct fprobe *active;
static u64 missed_by_dropped;
static atomic64_t overrun_calls;

/* What the kernel keeps for us with each open call. */
struct open_call {
	unsigned long sp;
#ifdef KP_FPROBE_ON_FGRAPH
	int overruns;
#endif
};

#ifdef KP_FPROBE_ON_FGRAPH

/*
 * A call that finds function_graph's stack full is not in the fprobe's nmissed,
 * but only in the task's trace_overrun. The innermost open call takes those out
 * of it again, so that its callers do not count them too.
 */
static void note_overruns(struct open_call *call)
{
	call->overruns = atomic_read(&current->trace_overrun);
}

static void count_overruns(const struct open_call *call)
{
	int overruns = atomic_read(&current->trace_overrun) - call->overruns;

	if (unlikely(overruns > 0)) {
		atomic_sub(overruns, &current->trace_overrun);
		atomic64_add(overruns, &overrun_calls);
	}
}

#else

static void note_overruns(struct open_call *call) {}
static void count_overruns(const struct open_call *call) {}

#endif

static int on_entry(struct fprobe *fp, unsigned long ip, unsigned long caller,
		    kp_fprobe_regs *regs, void *data)
{
	struct open_call *call = data;

	if (fp != READ_ONCE(active))
		return 1;
	call->sp = kp_fprobe_stack_pointer(regs);
	note_overruns(call);
	return !kp_hook_enter(ip, call->sp, caller, kp_fprobe_arguments(regs));
}

static void on_exit(struct fprobe *fp, unsigned long ip, unsigned long caller,
		    kp_fprobe_regs *regs, void *data)
{
	const struct open_call *call = data;

	kp_hook_exit(call->sp, kp_fprobe_result(regs));
	count_overruns(call);
}

static void prepare(struct fprobe *fp)
{
	memset(fp, 0, sizeof(*fp));
	fp->entry_handler = on_entry;
	fp->exit_handler = on_exit;
	fp->entry_data_size = sizeof(struct open_call);
}

#ifdef KP_FPROBE_ON_FGRAPH

#define POOL_BYTES 0

static int attach(struct fprobe *fp, unsigned long *ips, size_t count)
{
	prepare(fp);
	return register_fprobe_ips(fp, ips, count);
}

static void detach(struct fprobe *fp)
{
	unregister_fprobe(fp);
	synchronize_rcu();
	missed_by_dropped += fp->nmissed;
}

static int activate(void *fp)
{
	WRITE_ONCE(active, fp);
	return 0;
}

/*
 * The handlers of both fprobes run for one call with preemption off, so with
 * all CPUs stopped the switch neither doubles nor drops an entry.
 */
static int hand_over(unsigned long *ips, size_t count)
{
	struct fprobe *old = active, *new = &fprobes[old == fprobes];
	int ret = attach(new, ips, count);

	if (ret)
		return ret;
	stop_machine(activate, new, NULL);
	detach(old);
	return 0;
}

/*
 * An open call reports its exit to the fprobe that saw it enter, if that is
 * registered by then. So hand back too: calls that outlast the change are kept.
 */
static int change(unsigned long *ips, size_t count)
{
	int ret = hand_over(ips, count);

	if (!ret)
		hand_over(ips, count);
	return ret;
}

#else

/* If vmalloc() fails, the kernel tries kmalloc() for a CPU's share, and warns above 4 MiB. */
#define POOL_CALLS	(num_possible_cpus() > 1 ? 65536 : 32768)
#define POOL_BYTES	kp_probes_pool_bytes(POOL_CALLS, \
					     sizeof(struct rethook_node) + 3 * sizeof(long))

static int attach(struct fprobe *fp, unsigned long *ips, size_t count)
{
	int ret;

	prepare(fp);
	fp->nr_maxactive = POOL_CALLS;
	ret = register_fprobe_ips(fp, ips, count);
	if (!ret)
		kp_memory_account(POOL_BYTES);
	return ret;
}

static void detach(struct fprobe *fp)
{
	/* First, because the kernel counts each call as missed while it unregisters. */
	missed_by_dropped += READ_ONCE(fp->nmissed);
	unregister_fprobe(fp);
	synchronize_rcu();
	kp_memory_account(-(long)POOL_BYTES);
}

static int change(unsigned long *ips, size_t count)
{
	return ftrace_set_filter_ips(&active->ops, ips, count, 0, 1);
}

#endif

static int start(unsigned long *ips, size_t count)
{
	int ret = attach(fprobes, ips, count);

	if (!ret)
		WRITE_ONCE(active, fprobes);
	return ret;
}

static int fprobe_update(struct kp_target *targets, size_t count, struct kp_error *err)
{
	unsigned long *ips = kp_alloc(array_size(count, sizeof(*ips)));
	int token, ret;
	size_t i;

	if (!ips)
		return kp_fail(err, -ENOMEM, "out of memory for a list of %zu functions", count);
	for (i = 0; i < count; i++)
		ips[i] = targets[i].ip;

	token = kp_own_begin();
	ret = kp_probes_pin_ftrace(err);
	if (!ret && !active)
		ret = kp_memory_check(POOL_BYTES, "the fprobe's pool of open calls", err);
	if (!ret) {
		ret = active ? change(ips, count) : start(ips, count);
		if (ret == -ENOMEM)
			kp_fail(err, ret, "out of memory for an fprobe on %zu functions", count);
		else if (ret)
			kp_fail(err, ret, "the kernel refused an fprobe (error %d)", ret);
	}
	if (!active)
		kp_probes_unpin_ftrace();
	kp_own_end(token);
	kp_free(ips, array_size(count, sizeof(*ips)));
	return ret;
}

static void fprobe_stop(void)
{
	struct fprobe *fp = active;

	if (!fp)
		return;
	WRITE_ONCE(active, NULL);
	detach(fp);
	kp_probes_unpin_ftrace();
}

static u64 fprobe_missed(void)
{
	return missed_by_dropped + atomic64_read(&overrun_calls) +
	       (active ? READ_ONCE(active->nmissed) : 0);
}

#ifdef KP_FPROBE_CAN_WARN

/* The variable is not exported. */
static bool warnings_panic(void)
{
	struct file *file = filp_open("/proc/sys/kernel/panic_on_warn", O_RDONLY | O_NONBLOCK, 0);
	char value = '0';
	loff_t pos = 0;

	if (IS_ERR(file))
		return false;
	kernel_read(file, &value, 1, &pos);
	fput(file);
	return value != '0';
}

static const char *fprobe_unusable(void)
{
	if (warnings_panic())
		return "fprobes can make Linux before 7.3.8 warn, and kernel.panic_on_warn is set";
	return NULL;
}

#else
#define fprobe_unusable NULL
#endif

/*
 * Each entry walks its function's chain twice. Calibration sees chains of one, so it would miss
 * most of what a wide filter costs. With this many functions, a chain has eight on average.
 */
#ifdef KP_FPROBE_HAS_FEW_CHAINS
#define MAX_FUNCTIONS 2000
#else
#define MAX_FUNCTIONS 0
#endif

const struct kp_backend kp_fprobe_backend = {
	.name = "fprobe",
	.exit = KP_EXIT_FPROBE,
	.unusable = fprobe_unusable,
	.max_functions = MAX_FUNCTIONS,
	.update = fprobe_update,
	.stop = fprobe_stop,
	.missed = fprobe_missed,
};

#endif
