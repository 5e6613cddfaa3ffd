// SPDX-License-Identifier: GPL-2.0
/*
 * Sums the CPUs' cells of a group and prints them. Each cell is read once, so
 * that a total equals its printed parts even under load, and offline CPUs
 * count, so that no sum falls.
 */
#include <linux/cpumask.h>
#include <linux/overflow.h>
#include <linux/sched.h>

#include "lib/line.h"
#include "lib/memory.h"
#include "print.h"
#include "storage.h"

/**
 * struct printer - The state of printing one group.
 * @sink: Where the rows go.
 * @group: The group.
 * @desc: The metric being printed.
 * @titled: The group's title is out; a group without rows has none.
 * @row: The row being printed.
 * @name: Room for its name.
 * @unit: Room for its unit.
 * @help: Room for its description.
 * @counts: A histogram's cells, summed.
 * @shares: One cell, for each CPU.
 */
struct printer {
	struct kp_metric_sink *sink;
	const struct prof_group *group;
	const struct prof_desc *desc;
	bool titled;
	struct kp_metric_row row;
	char name[KP_NAME_SIZE];
	char unit[PROF_MAX_NAME + 8];
	char help[PROF_MAX_HELP + 32];
	u64 counts[KP_CELL_BINS + PROF_MAX_SLOTS + 1];
	u64 shares[];
};

/* @remark tells apart the rows of a metric that has several. */
static void begin_row(struct printer *p, const char *kind, const char *suffix, const char *unit,
		      const char *remark)
{
	kp_desc_name(p->group, p->desc, suffix, p->name);
	snprintf(p->help, sizeof(p->help), "%s%s", p->desc->help, remark);
	p->row = (struct kp_metric_row){
		.name = p->name,
		.kind = kind,
		.unit = unit,
		.group = p->group->name,
		.help = p->help,
	};
}

static void emit_row(struct printer *p, u64 value)
{
	if (!p->titled)
		kp_sink_title(p->sink, p->group->name);
	p->titled = true;
	p->row.value = value;
	kp_sink_metric(p->sink, &p->row);
}

static u64 gather(struct printer *p, u64 __percpu *cell)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu) {
		p->shares[cpu] = READ_ONCE(*per_cpu_ptr(cell, cpu));
		sum += p->shares[cpu];
	}
	return sum;
}

static void emit_shares(struct printer *p, u64 sum)
{
	unsigned int cpu;

	emit_row(p, sum);
	for_each_possible_cpu(cpu)
		if (p->shares[cpu])
			kp_sink_cpu(p->sink, cpu, p->shares[cpu]);
}

static void emit_cell(struct printer *p, u64 __percpu *cell, bool even_zero)
{
	u64 sum = gather(p, cell);

	if (sum || even_zero)
		emit_shares(p, sum);
}

static void print_sum(struct printer *p, const struct prof_counter *counter, const char *kind)
{
	begin_row(p, kind, "", p->desc->unit, "");
	emit_cell(p, counter->cell, true);
}

/* The rate of prof_cycles(), or 0 if the kernel could not measure it. */
static u32 cycles_khz(void)
{
	/* The kernel refines tsc_khz soon after boot, which must not make a time fall. */
	static u32 khz;

#if defined(CONFIG_X86_TSC)
	khz = khz ?: tsc_khz;
#elif defined(CONFIG_ARM64)
	khz = arch_timer_get_cntfrq() / 1000;
#else
	khz = NSEC_PER_MSEC;
#endif
	return khz;
}

static void print_cycles(struct printer *p, const struct prof_counter *counter)
{
	u32 rest, khz = cycles_khz();
	unsigned int cpu;
	u64 ms, sum = 0;

	begin_row(p, "counter", KP_SUFFIX_CYCLES, "cycles", " (cycles)");
	emit_cell(p, counter->cell, true);
	if (!khz)
		return;
	/* mul_u64_u32_div() would trap on x86 if a client's count made the result overflow. */
	for_each_possible_cpu(cpu) {
		ms = div_u64_rem(p->shares[cpu], khz, &rest);
		p->shares[cpu] = ms * NSEC_PER_MSEC + div_u64((u64)rest * NSEC_PER_MSEC, khz);
		sum += p->shares[cpu];
	}
	begin_row(p, "counter", KP_SUFFIX_NS, "ns", " (time)");
	emit_shares(p, sum);
}

static void print_array(struct printer *p, const struct prof_array *array)
{
	char number[KP_SLOT_NUMBER_SIZE];
	unsigned int slot;

	begin_row(p, "counter", "", p->desc->unit, "");
	p->row.label = p->desc->label;
	for (slot = 0; slot <= array->nr_slots; slot++) {
		p->row.slot = kp_desc_slot(p->desc, slot, number);
		emit_cell(p, array->cells + slot, slot < array->nr_slots && !p->desc->sparse);
	}
	p->row.slot = NULL;
}

static void print_value(struct printer *p, const struct prof_value *metric)
{
	begin_row(p, "gauge", "", p->desc->unit, "");
	emit_row(p, atomic64_read(&metric->value));
}

static void print_max(struct printer *p, const struct prof_max *metric)
{
	u64 greatest = 0;
	unsigned int cpu;

	gather(p, metric->greatest.cell);
	for_each_possible_cpu(cpu)
		greatest = max(greatest, p->shares[cpu]);
	begin_row(p, "max", "", p->desc->unit, "");
	emit_row(p, greatest);
}

static void print_integral(struct printer *p, const struct prof_integral *integral)
{
	const char *unit = p->desc->unit;
	s64 level, peak;
	u64 area;

	kp_integral_read(integral->state, &level, &peak, &area);
	begin_row(p, "gauge", "", unit, "");
	emit_row(p, level);
	begin_row(p, "max", KP_SUFFIX_PEAK, unit, " (peak)");
	emit_row(p, peak);
	snprintf(p->unit, sizeof(p->unit), "%s*ns", unit && *unit ? unit : "1");
	begin_row(p, "counter", KP_SUFFIX_INTEGRAL, p->unit, " (times nanoseconds)");
	emit_row(p, area);
}

static void print_histogram(struct printer *p, const struct prof_histogram *histogram)
{
	const struct kp_bins *bins = &histogram->state->bins;
	const u64 *counts = p->counts + KP_CELL_BINS;
	u64 samples = 0;
	unsigned int i;

	for (i = 0; i < KP_CELL_BINS + bins->count; i++)
		p->counts[i] = gather(p, histogram->state->cells + i);
	for (i = 0; i < bins->count; i++)
		samples += counts[i];

	begin_row(p, "histogram", "", p->desc->unit, "");
	p->row.weight = p->desc->label;
	p->row.sum = p->counts[KP_CELL_SUM] + p->counts[KP_CELL_LAST_SUM];
	emit_row(p, samples);
	/* Empty ones too, so that every machine exports the same bounds. */
	for (i = 0; i < bins->count; i++)
		kp_sink_bin(p->sink, p->name, kp_bins_low(bins, i),
			       kp_bins_high(bins, i), counts[i],
			       i == bins->count - 1 ? p->counts[KP_CELL_LAST_SUM] : 0);
}

static void print_timer(struct printer *p, const struct prof_timer *timer)
{
	begin_row(p, "counter", KP_SUFFIX_CALLS, "calls", " (calls)");
	emit_cell(p, timer->calls.cell, true);
	begin_row(p, "counter", KP_SUFFIX_NS, "ns", " (time)");
	emit_cell(p, timer->ns.cell, true);
}

static void print_lock(struct printer *p, const struct prof_lock *lock)
{
	begin_row(p, "counter", KP_SUFFIX_MISSES, "waits", " (times it was not free)");
	emit_cell(p, lock->waits.calls.cell, true);
	begin_row(p, "counter", KP_SUFFIX_WAIT, "ns", " (time waited)");
	emit_cell(p, lock->waits.ns.cell, true);
}

static void print_metric(struct printer *p, void *handle)
{
	switch (p->desc->kind) {
	case PROF_KIND_COUNTER:
		print_sum(p, handle, "counter");
		break;
	case PROF_KIND_ARRAY:
		print_array(p, handle);
		break;
	case PROF_KIND_GAUGE:
		print_sum(p, handle, "gauge");
		break;
	case PROF_KIND_VALUE:
		print_value(p, handle);
		break;
	case PROF_KIND_MAX:
		print_max(p, handle);
		break;
	case PROF_KIND_INTEGRAL:
		print_integral(p, handle);
		break;
	case PROF_KIND_CYCLES:
		print_cycles(p, handle);
		break;
	case PROF_KIND_HISTOGRAM:
	case PROF_KIND_WEIGHTED:
		print_histogram(p, handle);
		break;
	case PROF_KIND_TIMER:
		print_timer(p, handle);
		break;
	case PROF_KIND_LOCK:
		print_lock(p, handle);
		break;
	default:
		/* The rest are printed with the call tree. */
		break;
	}
}

void kp_group_print(const struct prof_group *group, struct kp_metric_sink *sink)
{
	struct printer *p = NULL;
	size_t size = struct_size(p, shares, nr_cpu_ids);
	void *handle;

	p = kp_alloc(size);
	if (!p) {
		kp_buffer_fail(sink->buf, -ENOMEM);
		return;
	}
	p->sink = sink;
	p->group = group;
	kp_group_for_each(group, p->desc, handle) {
		print_metric(p, handle);
		cond_resched();
	}
	kp_free(p, size);
}
