// SPDX-License-Identifier: GPL-2.0
#include <linux/irqflags.h>
#include <linux/sizes.h>

#include "account.h"
#include "deferred.h"
#include "profile.h"
#include "recorder.h"
#include "result.h"

/* A little of each MiB is left for the pool's own table, and for rounding. */
#define CHUNKS_PER_MB (SZ_1M / KP_CHUNK_BYTES - 4)

void kp_recorder_init(struct kp_recorder *recorder, u32 megabytes)
{
	kp_pool_init(&recorder->chunks, KP_CHUNK_BYTES, max(megabytes, 1U) * CHUNKS_PER_MB);
}

static struct kp_log *current_log(const struct kp_task *task, const struct kp_frame *frame)
{
	struct kp_log *log = task->logs[kp_frame_index(frame)];

	return log == &kp_no_log ? NULL : log;
}

/* The flag that @frame gets under @caller. */
static u16 flag_for(const struct kp_frame *frame, const struct kp_frame *caller)
{
	if (frame->node->deferred)
		return kp_deferred_is_traced(frame->node) ? KP_FRAME_TRACED : 0;
	if (caller && (caller->flags & KP_FRAME_RECORDED))
		return KP_FRAME_LOGGED;
	return kp_frame_func(frame)->traced ? KP_FRAME_TRACED : 0;
}

void kp_recorder_enter(struct kp_cpu *cpu, struct kp_frame *frame, const struct kp_frame *caller)
{
	const struct kp_func *func = kp_frame_func(frame);
	struct kp_task *task = cpu->task;
	struct kp_log *log = NULL, *outer;

	frame->flags |= flag_for(frame, caller);
	if (!(frame->flags & KP_FRAME_TRACED))
		return;
	/* An NMI could not wait for the lock to keep it. */
	if (!cpu->in_nmi && !(frame->flags & KP_FRAME_SPILLED))
		log = kp_log_create(&cpu->core->profiles[func->index]->recorder.chunks);
	if (log) {
		log->outer = task->logs[func->index];
		log->depth = frame - task->base;
		task->logs[func->index] = log;
		return;
	}
	kp_lose(&cpu->shares[func->index], KP_LOST_TRACES);
	/* This is in an interrupt, and its callees are not those of the traced call that it hit. */
	outer = current_log(task, frame);
	if (outer)
		kp_log_mute(outer, ++outer->muted);
}

/* Ends the traced call @frame for its task, and returns its log if it has one. */
static struct kp_log *detach(struct kp_task *task, const struct kp_frame *frame)
{
	struct kp_log *log = current_log(task, frame);

	if (log && log->depth == frame - task->base) {
		task->logs[kp_frame_index(frame)] = log->outer;
		return log;
	}
	if (log && log->muted)
		kp_log_mute(log, --log->muted);
	return NULL;
}

void kp_recorder_drop(struct kp_task *task, struct kp_frame *frame)
{
	struct kp_log *log = frame->flags & KP_FRAME_TRACED ? detach(task, frame) : NULL;

	if (log)
		kp_log_destroy(log);
}

static bool are_kin(const struct kp_log *one, const struct kp_log *other)
{
	return one->call.func == other->call.func && one->errno == other->errno;
}

/* Adds @log to the kept ones, or with a @change of -1 takes it out. It is not in @kept. */
static void count_kin(struct kp_recorder *recorder, struct kp_log *log, int change)
{
	u32 i;

	log->kin = 1;
	for (i = 0; i < recorder->count; i++) {
		if (!are_kin(recorder->kept[i], log))
			continue;
		recorder->kept[i]->kin += change;
		log->kin++;
	}
	recorder->kept_chunks += change * (int)kp_log_chunks(log);
}

/* The shortest of the commonest kind gives way, so that a flood of one cannot push out another. */
static bool is_weaker(const struct kp_log *one, const struct kp_log *other)
{
	return one->kin != other->kin ? one->kin > other->kin : one->call.wall < other->call.wall;
}

static u32 find_weakest(const struct kp_recorder *recorder)
{
	u32 i, weakest = 0;

	for (i = 1; i < recorder->count; i++)
		if (is_weaker(recorder->kept[i], recorder->kept[weakest]))
			weakest = i;
	return weakest;
}

static void give_up(struct kp_log *log)
{
	log->evicted = true;
	if (!log->pinned)
		kp_log_destroy(log);
}

/* Takes the trace at @index out of the kept ones. */
static struct kp_log *take_out(struct kp_recorder *recorder, u32 index)
{
	struct kp_log *log = recorder->kept[index];

	recorder->kept[index] = recorder->kept[--recorder->count];
	count_kin(recorder, log, -1);
	return log;
}

/* Returns how many traces gave way, of which @log may be one. */
static u32 keep(struct kp_recorder *recorder, struct kp_log *log)
{
	const struct kp_log *weakest;
	u32 dropped = 0;

	kp_lock(&recorder->lock);
	count_kin(recorder, log, 1);
	recorder->kept[recorder->count++] = log;
	for (; recorder->count > KP_TRACES || recorder->kept_chunks > recorder->chunks.limit / 2;
	     dropped++)
		give_up(take_out(recorder, find_weakest(recorder)));

	weakest = recorder->count == KP_TRACES ? recorder->kept[find_weakest(recorder)] : NULL;
	WRITE_ONCE(recorder->weakest.func, weakest ? weakest->call.func : NULL);
	WRITE_ONCE(recorder->weakest.errno, weakest ? weakest->errno : 0);
	WRITE_ONCE(recorder->weakest.wall, weakest ? weakest->call.wall : 0);
	kp_unlock(&recorder->lock);
	return dropped;
}

/* With neither "slow_ns" nor "errors", every call is. */
static bool is_wanted(const struct kp_profile *profile, s64 wall, u32 errno)
{
	bool checking = profile->core->checking & kp_profile_bit(profile);

	return errno || wall >= profile->slow_ticks || (profile->slow_ticks == S64_MAX && !checking);
}

static void end_trace(struct kp_cpu *cpu, struct kp_frame *frame, struct kp_log *log, s64 wall,
		      s64 total, unsigned long result, u64 now)
{
	struct kp_profile *profile = cpu->core->profiles[kp_frame_index(frame)];
	const struct kp_weakest *weakest = &profile->recorder.weakest;
	struct kp_share *share = &cpu->shares[profile->index];
	const struct kp_func *func = frame->node->func;
	u32 errno = 0;

	if ((cpu->core->checking & kp_profile_bit(profile)) && result != KP_NO_RESULT)
		errno = kp_result_errno(func->result, result);
	if (!is_wanted(profile, wall, errno)) {
		kp_log_destroy(log);
	} else if (func == READ_ONCE(weakest->func) && errno == READ_ONCE(weakest->errno) &&
		   wall <= READ_ONCE(weakest->wall)) {
		kp_log_destroy(log);
		share->counts.dropped_traces++;
	} else {
		kp_log_close(log);
		kp_describe_call(cpu, frame, wall, total, now, &log->call);
		log->start = frame->start;
		log->result = result;
		log->errno = errno;
		share->counts.lost[KP_LOST_TRACE_CALLS] += log->omitted;
		share->counts.dropped_traces += keep(&profile->recorder, log);
	}
}

static void log_call(struct kp_log *log, const struct kp_frame *frame, s64 wall, s64 total,
		     unsigned long result)
{
	struct kp_log_event event = {
		.entry = { .node = frame->node, .start = frame->start, .total = total, .result = result },
		.away.sleep = kp_frame_not_running(frame, KP_CAUSE_SLEEP),
		.away.wait = kp_frame_not_running(frame, KP_CAUSE_WAIT),
	};

	event.away.irq = wall - total - event.away.sleep - event.away.wait;
	if (frame->flags & KP_FRAME_SPILLED)
		log->omitted++;
	else
		kp_log_add(log, &event);
}

void kp_recorder_leave(struct kp_cpu *cpu, struct kp_frame *frame, s64 wall, s64 total,
		       unsigned long result, u64 now)
{
	struct kp_log *log;

	if (frame->flags & KP_FRAME_TRACED) {
		log = detach(cpu->task, frame);
		if (log)
			end_trace(cpu, frame, log, wall, total, result, now);
		return;
	}
	log = current_log(cpu->task, frame);
	if (log && !log->muted)
		log_call(log, frame, wall, total, result);
}

void kp_recorder_interrupt(struct kp_cpu *cpu, const struct kp_frame *boundary, s64 cpu_time)
{
	const struct kp_frame *hit = boundary - 1;
	struct kp_log *log = current_log(cpu->task, hit);
	struct kp_log_event event = { .entry = {
		.node = &cpu->core->roots[kp_frame_level(boundary)],
		.start = boundary->start,
		.total = cpu_time + kp_frame_not_running(boundary, KP_CAUSE_HARDIRQ),
		.hit = hit->node,
	} };

	if (log && !log->muted && !(hit->flags & KP_FRAME_SPILLED))
		kp_log_add(log, &event);
}

/* Its open calls in profile @index lose their flags and their logs. Returns how many those were. */
u32 kp_recorder_forget_task(struct kp_task *task, unsigned int index)
{
	struct kp_frame *frame;
	struct kp_log *log;
	u32 logs = 0;

	for (; (log = task->logs[index]) != &kp_no_log; logs++) {
		task->logs[index] = log->outer;
		kp_log_destroy(log);
	}
	for (frame = task->top; frame != task->base; frame--)
		if (kp_frame_index(frame) == index)
			frame->flags &= ~KP_FRAME_RECORDED;
	return logs;
}

/* For a reset, which makes the open calls begin anew and frees the nodes of those that ended. */
void kp_recorder_rewind_task(struct kp_task *task, unsigned int index)
{
	struct kp_log *log;

	for (log = task->logs[index]; log != &kp_no_log; log = log->outer)
		kp_log_rewind(log);
}

/* Calls that are open get no log, but their flags must be those of their paths. */
void kp_recorder_start(struct kp_profile *profile, bool tracing)
{
	struct kp_core *core = profile->core;
	struct kp_counts *counts = &core->cpus[0]->shares[profile->index].counts;
	struct kp_frame *frame;
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, &core->tasks) {
		if (!task->id.key)
			continue;
		counts->lost[KP_LOST_TRACES] += kp_recorder_forget_task(task, profile->index);
		for (frame = task->base + 1; frame <= task->top; frame++)
			if (kp_frame_index(frame) == profile->index)
				frame->flags |= flag_for(frame, kp_frame_caller(frame));
	}
	core->tracing &= ~kp_profile_bit(profile);
	core->tracing |= tracing ? kp_profile_bit(profile) : 0;
}

void kp_recorder_clear(struct kp_recorder *recorder)
{
	while (recorder->count)
		give_up(recorder->kept[--recorder->count]);
	recorder->kept_chunks = 0;
	recorder->weakest = (struct kp_weakest){};
}

u32 kp_recorder_pin(struct kp_recorder *recorder, struct kp_log **logs)
{
	unsigned long irq;
	u32 count;

	raw_local_irq_save(irq);
	kp_lock(&recorder->lock);
	for (count = 0; count < recorder->count; count++) {
		logs[count] = recorder->kept[count];
		logs[count]->pinned = true;
	}
	kp_unlock(&recorder->lock);
	raw_local_irq_restore(irq);
	return count;
}

void kp_recorder_unpin(struct kp_recorder *recorder, struct kp_log **logs, u32 count)
{
	unsigned long irq;
	bool evicted;

	while (count--) {
		raw_local_irq_save(irq);
		kp_lock(&recorder->lock);
		logs[count]->pinned = false;
		evicted = logs[count]->evicted;
		kp_unlock(&recorder->lock);
		raw_local_irq_restore(irq);
		if (evicted)
			kp_log_destroy(logs[count]);
	}
}
