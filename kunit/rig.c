// SPDX-License-Identifier: GPL-2.0
#include <linux/thread_info.h>

#include "profile/fast.h"
#include "rig.h"

/* No memory is behind these addresses. Interrupt stacks lie on both sides of the tasks'. */
#define TEXT		0x1000000UL
#define TASK_STACKS	0x40000000UL
#define IRQ_STACK(cpu)	((cpu) % 2 ? 0x20000000UL : 0x60000000UL)

/* The timed part of each slow event, if hooks take time. */
#define TIMED_COST	53

static const struct kp_costs exact_costs = {
	.call[KP_EXIT_CALL] = { .inner = 17, .outer = 29 },
	.call[KP_EXIT_SWAP] = { .inner = 19, .outer = 37 },
	.event = 11,
	.skipped = 7,
};

static void release(void *arg)
{
	struct rig *rig = arg;

	kp_snapshot_free(rig->snap);
	kp_profile_destroy(rig->profile);
	kfree(rig);
}

void rig_destroy(struct rig *rig)
{
	kunit_release_action(rig->test, release, rig);
}

static void hook_funcs(struct rig *rig)
{
	struct kp_demand demand = { .functions = RIG_FUNCS };
	int i;

	for (i = 0; i < RIG_FUNCS; i++) {
		const char name[] = { 'a' + i, '\0' };
		struct kp_func *func;

		func = kp_funcs_get(&rig->profile->funcs, name, i == FUNC_F ? "mod" : "", 0);
		KUNIT_ASSERT_NOT_NULL(rig->test, func);
		func->exit = i == FUNC_F ? KP_EXIT_SWAP : KP_EXIT_CALL;
		func->hooked = true;
		KUNIT_ASSERT_EQ(rig->test, kp_profile_add_func(rig->profile, func, TEXT + 64 * i), 0);
		rig->funcs[i] = func;
	}
	KUNIT_ASSERT_EQ(rig->test, kp_profile_expect(rig->profile, &demand), 0);
}

static void boot(struct rig *rig)
{
	int i;

	for (i = 0; i < RIG_TASKS; i++) {
		struct kp_identity *id = &rig->tasks[i].id;
		bool idle = i < RIG_CPUS;

		id->key = &rig->tasks[i];
		id->stack = TASK_STACKS + 2 * i * THREAD_SIZE;
		id->pid = idle ? 0 : 100 + i - RIG_CPUS;
		snprintf(id->name, KP_NAME_SIZE, idle ? "idle%d" : "task%d", idle ? i : i - RIG_CPUS);
	}
	for (i = 0; i < RIG_CPUS; i++) {
		rig->cpus[i].view = rig->profile->cpus[i];
		rig->cpus[i].running = i ? &rig->tasks[i] : rig_task(rig, 0);
	}
	rig->cpu = rig->cpus;
	rig->now = 1000000;
}

struct rig *rig_create(struct kunit *test, const struct rig_options *options)
{
	struct rig *rig = kzalloc(sizeof(*rig), GFP_KERNEL);
	struct kp_limits limits = {
		.depth = options->limits.depth ?: RIG_DEPTH,
		.tasks = options->limits.tasks ?: RIG_TASKS,
		.nodes = options->limits.nodes ?: 256,
		.sites = options->limits.sites ?: 64,
		.resources = options->limits.resources ?: 256,
	};

	KUNIT_ASSERT_NOT_NULL(test, rig);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release, rig), 0);
	rig->test = test;
	rig->options = *options;
	rig->online = ~options->offline;
	rig->profile = kp_profile_create(&limits, RIG_CPUS, &rig->online, options->khz ?: USEC_PER_SEC);
	KUNIT_ASSERT_NOT_NULL(test, rig->profile);
	hook_funcs(rig);
	if (options->costly)
		kp_profile_set_costs(rig->profile, &exact_costs);
	boot(rig);
	return rig;
}

static void settle_skipped(struct rig_cpu *cpu)
{
	struct kp_cpu *view = cpu->view;

	view->counts.skipped += cpu->skipped;
	if (view->owner == cpu->running && view->task && kp_task_in_call(view->task)) {
		view->task->overhead += cpu->skipped * view->costs.skipped;
		view->counts.skipped_inside += cpu->skipped;
	}
	cpu->skipped = 0;
}

static struct kp_cpu *begin_event(struct rig *rig)
{
	rig->read = rig->now;
	settle_skipped(rig->cpu);
	kp_switch_begin_event(rig->cpu->view, rig->cpu->running, rig->now);
	return rig->cpu->view;
}

static void end_event(struct rig *rig, s64 untimed)
{
	struct kp_cpu *view = rig->cpu->view;

	rig->cpu->running->pass = rig->options.fast && kp_stack_may_be_fast(view);
	rig->cpu->open = rig->cpu->running->pass ? rig->cpu->running : NULL;
	rig->cpu->skip = kp_stack_outside(view) && view->owner != view->leaving;
	rig_run(rig, rig->options.costly ? TIMED_COST : 0);
	kp_switch_end_event(view, rig->now - rig->read + untimed, rig->now);
}

/* Ends an event that is neither an entry nor an exit. */
static void end_other_event(struct rig *rig)
{
	end_event(rig, rig->cpu->view->costs.event);
	rig_run(rig, rig->cpu->view->costs.event);
}

static struct rig_activation *activate(struct rig *rig, struct kp_func *func)
{
	struct rig_task *task = rig->cpu->running;
	struct rig_activation *caller = rig_top(rig);
	unsigned long stack = caller->level ? IRQ_STACK(rig->cpu->view->id) : task->id.stack;

	KUNIT_ASSERT_LT(rig->test, task->depth, RIG_DEPTH);
	task->depth++;
	caller[1] = (struct rig_activation){
		.func = func,
		.slot = stack + THREAD_SIZE - task->depth * RIG_FRAME_BYTES,
		.level = caller->level,
		.context = caller->context,
	};
	return caller + 1;
}

static unsigned long return_address(const struct rig_activation *call)
{
	return call->slot ^ call->func->ip;
}

static bool enter_slowly(struct rig *rig, const struct rig_activation *call)
{
	struct kp_cpu *view = begin_event(rig);
	struct kp_frame *frame = NULL;

	if (!view->task)
		view->task = kp_tasks_add(&rig->profile->tasks, &rig->cpu->running->id);
	if (view->task)
		frame = kp_stack_enter(view, &(struct kp_call){
			.ip = call->func->ip,
			.slot = call->slot,
			.ret = return_address(call),
			.floor = call->slot + !call->tail,
			.context = call->context,
		}, rig->now);
	else
		kp_lose_call(view, KP_LOST_NO_STACK);
	end_event(rig, frame ? 0 : view->costs.call[call->func->exit].outer);
	return frame;
}

/* A @tail call takes its caller's slot. Return from both, the callee first. */
enum rig_fate rig_enter(struct rig *rig, int func, bool tail)
{
	struct rig_activation *call = activate(rig, rig->funcs[func]);
	struct kp_cpu *view = rig->cpu->view;
	enum kp_exit exit = KP_EXIT_NONE;

	call->tail = tail;
	if (tail)
		call->slot = call[-1].slot;
	if (rig->cpu->skip && !call->func->under) {
		rig->cpu->skipped++;
		rig_run(rig, view->costs.skipped);
		return RIG_TURNED_AWAY;
	}
	rig_run(rig, view->costs.call[call->func->exit].outer);
	rig->read = rig->now;
	if (rig->cpu->open == rig->cpu->running)
		exit = kp_fast_enter(view, call->func->ip, call->slot, return_address(call),
				     call->context, rig->now);
	if (exit) {
		KUNIT_ASSERT_EQ(rig->test, exit, call->func->exit);
		rig->fast_events++;
	}
	call->recorded = exit || enter_slowly(rig, call);
	return call->recorded ? RIG_RECORDED : RIG_REFUSED;
}

static unsigned long exit_slowly(struct rig *rig, const struct rig_activation *call)
{
	struct kp_cpu *view = begin_event(rig);
	struct kp_frame *frame = view->task ? kp_stack_find(view->task, call->slot, false) : NULL;
	unsigned long ret;

	KUNIT_ASSERT_NOT_NULL_MSG(rig->test, frame, "a call returned that had no frame");
	ret = frame->ret;
	kp_stack_leave(view, frame, rig->now);
	end_event(rig, 0);
	return ret;
}

void rig_return(struct rig *rig)
{
	const struct rig_activation *call = rig_top(rig);
	struct kp_cpu *view = rig->cpu->view;
	const struct kp_frame *frame = NULL;
	unsigned long ret;

	rig_escape(rig);
	if (!call->recorded)
		return;
	rig_run(rig, view->costs.call[call->func->exit].inner);
	rig->read = rig->now;
	if (rig->cpu->open == rig->cpu->running)
		frame = kp_fast_exit(view, call->slot, call->func->exit, rig->now);
	rig->fast_events += !!frame;
	ret = frame ? frame->ret : exit_slowly(rig, call);
	KUNIT_ASSERT_EQ(rig->test, ret, return_address(call));
}

/* A whole call, which runs for @ticks. */
void rig_call(struct rig *rig, int func, s64 ticks)
{
	rig_begin(rig, func);
	rig_run(rig, ticks);
	rig_return(rig);
}

/* An interrupt that is not @marked has no tracepoint: only the context shows it. */
void rig_interrupt(struct rig *rig, enum kp_level level, bool marked)
{
	struct rig_activation *irq = activate(rig, NULL);

	irq->level = level;
	irq->context |= level == KP_LEVEL_SOFTIRQ ? SOFTIRQ_OFFSET :
			level == KP_LEVEL_HARDIRQ ? HARDIRQ_OFFSET : NMI_OFFSET;
	irq->recorded = marked;
	if (!marked)
		return;
	kp_stack_mark(begin_event(rig), level, irq->context, rig->now);
	end_other_event(rig);
}

void rig_interrupt_end(struct rig *rig)
{
	const struct rig_activation *irq = rig_top(rig);

	rig_escape(rig);
	if (!irq->recorded)
		return;
	kp_stack_unmark(begin_event(rig), irq->level, rig->now);
	end_other_event(rig);
}

/* An NMI with nothing hooked in it, which is reported when it is over. */
void rig_nmi(struct rig *rig, s64 ticks)
{
	struct kp_cpu *view = rig->cpu->view;

	rig_run(rig, ticks);
	if (view->owner != rig->cpu->running)
		kp_switch_arrive(view, rig->cpu->running, rig->now);
	kp_switch_nmi(view, ticks);
}

void rig_halt(struct rig *rig, bool halted)
{
	kp_switch_halt(begin_event(rig), halted, rig->now);
	end_other_event(rig);
}

/* The scheduler's tracepoint. The task runs on until rig->cpu->running is changed. */
void rig_leave(struct rig *rig, struct rig_task *next, bool runnable)
{
	struct kp_cpu *view = begin_event(rig);

	/* The scheduler picks no task that is asleep. */
	rig_wake(rig, next);
	kp_switch_leave(view, runnable, rig->now);
	kp_switch_hand_over(view, next);
	rig->cpu->open = view->task && next->pass ? next : NULL;
	rig->cpu->skip = false;
}

/* Like rig_leave(), for good. A new task of the same name takes its address. */
void rig_die(struct rig *rig, struct rig_task *next)
{
	struct kp_cpu *view = begin_event(rig);

	rig_wake(rig, next);
	if (view->task)
		view->task->id = rig->cpu->running->id;
	kp_switch_die(view, rig->now);
	rig->cpu->running->depth = 0;
	kp_switch_arrive(view, next, rig->now);
	rig->cpu->open = NULL;
	rig->cpu->skip = false;
}

void rig_switch(struct rig *rig, struct rig_task *next, bool runnable)
{
	rig_leave(rig, next, runnable);
	rig->cpu->running = next;
}

void rig_wake(struct rig *rig, struct rig_task *task)
{
	struct kp_task *record = kp_tasks_find(&rig->profile->tasks, task);

	if (record && record->out)
		kp_switch_wake(record, rig->now);
}

static void freeze(struct rig *rig)
{
	int i;

	for (i = 0; i < RIG_CPUS; i++) {
		settle_skipped(&rig->cpus[i]);
		rig->cpus[i].open = NULL;
		rig->cpus[i].skip = false;
	}
	for (i = 0; i < RIG_TASKS; i++)
		rig->tasks[i].pass = false;
}

void rig_reset(struct rig *rig)
{
	int i;

	freeze(rig);
	mutex_lock(&rig->profile->grow_lock);
	for (i = 0; i < RIG_CPUS; i++)
		kp_profile_clear_part(rig->profile, i, rig->now);
	kp_profile_clear(rig->profile);
	mutex_unlock(&rig->profile->grow_lock);
	kp_profile_finish_clear(rig->profile);
}

/* The CPUs start again with empty shards. */
void rig_rehash(struct rig *rig)
{
	freeze(rig);
	kp_profile_rehash(rig->profile);
	kp_profile_refill(rig->profile);
	kp_profile_tidy(rig->profile);
}

/* @funcs has a bit for each "under" function. */
void rig_set_under(struct rig *rig, unsigned long funcs)
{
	int i;

	freeze(rig);
	for (i = 0; i < RIG_FUNCS; i++)
		rig->funcs[i]->under = funcs & BIT(i);
	kp_profile_set_under(rig->profile, funcs);
}

void rig_set_slow(struct rig *rig, u64 ns)
{
	struct kp_error err;

	KUNIT_ASSERT_EQ(rig->test, kp_profile_keep_slow_calls(rig->profile, ns, &err), 0);
	freeze(rig);
	kp_profile_set_slow(rig->profile, ns);
}

struct kp_counter *rig_counter(struct rig *rig, const char *name, enum kp_counter_kind kind)
{
	struct kp_counter wanted = { .name = name, .unit = "bytes", .help = "Some help", .kind = kind };
	struct kp_counter *counter;
	struct kp_error err;

	counter = kp_profile_get_counter(rig->profile, &wanted, true, &err);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, counter);
	return counter;
}

/* The site of @counter in the running call; NULL if none is free. */
struct kp_site *rig_site(struct rig *rig, const struct kp_counter *counter, unsigned long ip)
{
	struct kp_task *task = begin_event(rig)->task;
	struct kp_node *node = task ? task->top->node : &rig->profile->tree.roots[KP_LEVEL_TASK];

	end_other_event(rig);
	return kp_counters_site(&rig->profile->counters, counter, node, ip);
}

struct kp_snapshot *rig_snapshot(struct rig *rig)
{
	int i;

	for (i = 0; i < RIG_CPUS; i++)
		settle_skipped(&rig->cpus[i]);
	kp_snapshot_free(rig->snap);
	rig->snap = kp_snapshot_take(rig->profile, rig->now);
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->snap);
	return rig->snap;
}

const struct kp_func_view *rig_view(struct rig *rig, int func)
{
	return &rig_snapshot(rig)->funcs.at[rig->funcs[func]->id];
}

static bool has_path(struct rig *rig, const struct kp_node *node, const char *path, int length)
{
	const char *root;

	if (node->func)
		return length > 0 && path[length - 1] == node->func->name[0] &&
		       has_path(rig, node->parent, path, length - 2);
	root = kp_root_name(rig->profile, node);
	return root ? length == strlen(root) && !strncmp(path, root, length) : length < 0;
}

const struct kp_figures *rig_path(struct rig *rig, const char *path)
{
	const struct kp_node_view *view;

	kp_array_for_each(view, &rig->snap->nodes)
		if (has_path(rig, view->node, path, strlen(path)))
			return &view->sums;
	KUNIT_FAIL_AND_ABORT(rig->test, "the tree has no path %s", path);
	return NULL;
}

/* NULL if there is none. */
const struct kp_task_view *rig_task_view(struct rig *rig, const char *name, bool exited)
{
	const struct kp_task_view *view;

	kp_array_for_each(view, &rig->snap->tasks)
		if (!strcmp(view->name, name) && !!view->sums.exited == exited)
			return view;
	return NULL;
}

const struct kp_site_view *rig_site_view(struct rig *rig, const struct kp_site *site)
{
	const struct kp_site_view *view;

	kp_array_for_each(view, &rig->snap->sites)
		if (view->site == site)
			return view;
	KUNIT_FAIL_AND_ABORT(rig->test, "the snapshot lacks a site");
	return NULL;
}
