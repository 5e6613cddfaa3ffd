// SPDX-License-Identifier: GPL-2.0
/* The dump's records "trace", "call", "interrupt", "summed" and "sleep". */
#include "profile/result.h"
#include "render.h"
#include "snapshot.h"
#include "waits.h"

/* A wide result further below 0 than this could be a kernel address. */
#define LEAST_RESULT (-1000000L)

/**
 * struct trace - One trace that is being written.
 * @buf: Where to.
 * @profile: Its profile.
 * @log: Its log.
 * @id: Its id in the dump.
 */
struct trace {
	struct kp_buffer *buf;
	const struct kp_profile *profile;
	const struct kp_log *log;
	u32 id;
};

/* The number that @value stands for, if @type is an integer's. */
static long number_of(enum kp_result type, unsigned long value)
{
	switch (type) {
	case KP_RESULT_S8:
		return (s8)value;
	case KP_RESULT_S16:
		return (s16)value;
	case KP_RESULT_S32:
	case KP_RESULT_ENUM:
		return (s32)value;
	case KP_RESULT_U8:
		return (u8)value;
	case KP_RESULT_U16:
		return (u16)value;
	case KP_RESULT_U32:
		return (u32)value;
	default:
		return value;
	}
}

static void put_result(struct kp_buffer *buf, const struct kp_func *func, unsigned long value)
{
	enum kp_result type = READ_ONCE(func->result);
	unsigned int errno = kp_result_errno(type, value);
	long number = number_of(type, value);
	char text[24];

	if (value == KP_NO_RESULT || type == KP_RESULT_VOID || type == KP_RESULT_OTHER ||
	    kp_result_is_guess(type, func->name))
		return;
	if (type == KP_RESULT_POINTER && !errno)
		strscpy(text, value ? "pointer" : "NULL", sizeof(text));
	else if ((type == KP_RESULT_S64 || type == KP_RESULT_U64) && number < LEAST_RESULT)
		strscpy(text, "pointer", sizeof(text));
	else
		snprintf(text, sizeof(text), type == KP_RESULT_U64 ? "%lu" : "%ld", number);
	kp_line_text(buf, "result", text);
	kp_line_u64(buf, "errno", errno);
}

static void put_time(const struct trace *trace, const char *key, s64 ticks)
{
	kp_line_u64(trace->buf, key, kp_ticks_to_shown_ns(&trace->profile->core->timebase, ticks));
}

static void put_times(const struct trace *trace, s64 total, const struct kp_away *away)
{
	put_time(trace, "total_ns", total);
	put_time(trace, "sleep_ns", away->sleep);
	put_time(trace, "wait_ns", away->wait);
	put_time(trace, "irq_ns", away->irq);
}

static void begin_record(const struct trace *trace, const char *type, const struct kp_node *node)
{
	kp_line_begin(trace->buf, type);
	kp_line_u64(trace->buf, "trace", trace->id);
	kp_line_u64(trace->buf, "node", kp_node_id(trace->profile, node));
}

static u32 depth_of(const struct kp_node *node)
{
	u32 depth = 0;

	for (; node->func; node = node->parent)
		depth++;
	return depth;
}

static void dump_event(const struct trace *trace, const struct kp_log_event *event, u32 top)
{
	const struct kp_log_entry *entry = &event->entry;
	bool call = kp_log_is_call(event);
	const struct kp_node *node = call ? entry->node : entry->hit;

	begin_record(trace, call ? "call" : "interrupt", node);
	kp_line_u64(trace->buf, "depth", depth_of(node) + !call - top);
	put_time(trace, "start_ns", entry->start - trace->log->start);
	if (call) {
		put_times(trace, entry->total, &event->away);
		put_result(trace->buf, node->func, entry->result);
	} else {
		put_time(trace, "wall_ns", entry->total);
		kp_line_text(trace->buf, "kind",
			     entry->node->level == KP_LEVEL_SOFTIRQ ? "softirq" : "hardirq");
	}
	kp_line_end(trace->buf);
}

static void dump_sleeps(const struct trace *trace, const struct kp_snapshot *snap)
{
	const struct kp_log *log = trace->log;
	const struct kp_log_sleep *sleep;

	for (sleep = log->sleeps; sleep < log->sleeps + min_t(u64, log->nr_sleeps, KP_LOG_SLEEPS); sleep++) {
		if (!kp_snapshot_has_wait(snap, sleep->wait))
			continue;
		kp_line_begin(trace->buf, "sleep");
		kp_line_u64(trace->buf, "trace", trace->id);
		kp_line_u64(trace->buf, "wait", sleep->wait);
		put_time(trace, "start_ns", sleep->start - log->start);
		put_time(trace, "sleep_ns", sleep->length);
		kp_line_u64(trace->buf, "waker_pid", sleep->waker);
		kp_line_end(trace->buf);
	}
}

static void dump_trace(const struct trace *trace, const struct kp_snapshot *snap, u64 time_ns)
{
	const struct kp_log *log = trace->log;
	struct kp_slow_call call = log->call;
	u32 i, place = 0, top = depth_of(call.node);
	const struct kp_log_sum *sum;
	struct kp_log_event event;

	kp_snapshot_show_call(snap, &call);
	kp_line_begin(trace->buf, "trace");
	kp_line_u64(trace->buf, "id", trace->id);
	kp_dump_slow_call(trace->buf, snap, &call, time_ns);
	put_result(trace->buf, call.func, log->result);
	kp_line_u64(trace->buf, "summed", log->summed);
	kp_line_u64(trace->buf, "omitted", log->omitted);
	kp_line_u64(trace->buf, "sleeps", log->nr_sleeps);
	kp_line_end(trace->buf);

	dump_sleeps(trace, snap);
	while (kp_log_read(log, &place, &event))
		dump_event(trace, &event, top);
	for (i = 0; i < log->nr_sums; i++) {
		sum = kp_log_sum(log, i);
		begin_record(trace, "summed", sum->node);
		kp_line_u64(trace->buf, "calls", sum->calls);
		put_times(trace, sum->total, &sum->away);
		kp_line_end(trace->buf);
	}
}

void kp_dump_traces(struct kp_buffer *buf, const struct kp_snapshot *snap, u64 time_ns)
{
	u32 i;

	for (i = 0; i < snap->nr_traces; i++) {
		dump_trace(&(struct trace){ buf, snap->profile, snap->traces[i], i + 1 }, snap, time_ns);
		cond_resched();
	}
}
