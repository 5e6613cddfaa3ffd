// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "exited.h"

#define PROBES 16

static void add_sums(struct kp_task_sums *to, const struct kp_task_sums *from)
{
	int why;

	to->calls += from->calls;
	to->cpu += from->cpu;
	for (why = 0; why < KP_CAUSES; why++)
		to->not_running[why] += from->not_running[why];
	to->overhead += from->overhead;
	to->max_depth = max(to->max_depth, from->max_depth);
	to->max_stack = max(to->max_stack, from->max_stack);
	to->overflows += from->overflows;
	to->unwinds += from->unwinds;
	to->exited++;
}

/* False if @entry is taken by another name. */
static bool add_to(struct kp_exited_name *entry, const char name[KP_COMM_SIZE],
		   const struct kp_task_sums *sums)
{
	bool fits;

	kp_lock(&entry->lock);
	if (!entry->sums.exited)
		memcpy(entry->name, name, KP_COMM_SIZE);
	fits = !strcmp(entry->name, name);
	if (fits)
		add_sums(&entry->sums, sums);
	kp_unlock(&entry->lock);
	return fits;
}

void kp_exited_add(struct kp_exited *exited, const char name[KP_COMM_SIZE],
		   const struct kp_task_sums *sums)
{
	static const char other[KP_COMM_SIZE] = "[other]";
	u32 i, hash = jhash(name, strlen(name), 0);

	for (i = 0; i < PROBES; i++)
		if (add_to(&exited->names[(hash + i) % KP_EXITED_NAMES], name, sums))
			return;
	add_to(&exited->names[KP_EXITED_NAMES], other, sums);
}
