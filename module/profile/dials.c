// SPDX-License-Identifier: GPL-2.0
#include "dials.h"
#include "profile.h"

/* In &kp_func.dial, while some CPU is finding the function a place. */
#define BEING_GIVEN	U32_MAX
/* In &kp_dial.tag. A hook stops looking at a tag of 0, so a place that was taken keeps this. */
#define VACATED		1

static struct kp_dial *dial_of(const struct kp_dials *dials, u32 cpu, u32 number)
{
	const struct kp_dial_owner *owner = &dials->owners[number];

	return &dials->cpus[cpu]->tables[owner->table]->dials[owner->place];
}

struct kp_my_dial kp_dials_find(const struct kp_cpu *cpu, const struct kp_func *func)
{
	const struct kp_dials *dials = cpu->core->dials[func->index];
	/* Pairs with kp_dials_give(). */
	u32 number = smp_load_acquire(&func->dial) - 1;

	if (number >= KP_MAX_DIALS || cpu->in_nmi)
		return (struct kp_my_dial){};
	return (struct kp_my_dial){
		dial_of(dials, cpu->id, number), &dials->cpus[cpu->id]->ledgers[number]
	};
}

/*
 * A dial hides a call from all other profiles. The gate keeps it out of use for a task that a
 * profile with a scope wants, but not for the sake of one that wants every task. Nor may it
 * hide the call that would bring a task into an "under".
 */
static bool others_need_to_see(const struct kp_core *core, const struct kp_func *func)
{
	const struct kp_func *theirs;
	unsigned int index;

	kp_for_each_index(index, core->running & ~BIT(func->index)) {
		theirs = kp_selected_func(core, index, func->ip);
		if (theirs && (theirs->under || !(kp_core_scoped(core) & BIT(index))))
			return true;
	}
	return false;
}

/* The table whose @place is kept for @tag from now on, or KP_DIAL_TABLES. */
static u32 claim_place(struct kp_dials *dials, u32 place, u32 tag)
{
	u32 table, holder;

	for (table = 0; table < KP_DIAL_TABLES; table++) {
		holder = READ_ONCE(dials->tags[table][place]) ?:
			 cmpxchg(&dials->tags[table][place], 0, tag);
		if (!holder || holder == tag)
			break;
	}
	return table;
}

/* Gives @func a dial at 0 on every CPU, if it may have one and one is free. */
struct kp_my_dial kp_dials_give(const struct kp_cpu *cpu, struct kp_func *func)
{
	u32 id, table, number, tag = kp_tally_ip(func->ip), place = kp_dial_place(tag);
	struct kp_dials *dials = cpu->core->dials[func->index];

	if (cpu->in_nmi || atomic_read(&dials->count) >= KP_MAX_DIALS ||
	    others_need_to_see(cpu->core, func))
		return (struct kp_my_dial){};
	table = claim_place(dials, place, tag);
	if (table == KP_DIAL_TABLES || cmpxchg(&func->dial, 0, BEING_GIVEN))
		return (struct kp_my_dial){};

	number = atomic_fetch_inc(&dials->count);
	if (number < KP_MAX_DIALS) {
		dials->owners[number].table = table;
		dials->owners[number].place = place;
		/* Pairs with visit_profile(). */
		smp_store_release(&dials->owners[number].func, func);
		for (id = 0; id < cpu->core->nr_cpus; id++)
			WRITE_ONCE(dial_of(dials, id, number)->tag, tag);
	}
	/* Pairs with kp_dials_find(). */
	smp_store_release(&func->dial, number < KP_MAX_DIALS ? number + 1 : 0);
	return kp_dials_find(cpu, func);
}

/* Lets @untimed more calls pass. The one after those will stand for @weight. */
void kp_dial_wind(struct kp_my_dial mine, u32 untimed, u32 weight)
{
	union kp_ledger ledger = *mine.ledger;

	ledger.winding = true;
	WRITE_ONCE(mine.ledger->word, ledger.word);
	/* This orders both stores too. Pairs with counted_by(). */
	atomic_add_return(untimed, &mine.dial->left);
	ledger.winding = false;
	ledger.weight = min_t(u32, weight, KP_MAX_WEIGHT);
	ledger.issued += untimed;
	WRITE_ONCE(mine.ledger->word, ledger.word);
}

/* It can be -1 on one CPU and 1 too many on another: see .Lrun_down in trampoline.S. */
static s64 counted_by(const struct kp_dials *dials, u32 cpu, u32 number)
{
	const u64 *word = &dials->cpus[cpu]->ledgers[number].word;
	union kp_ledger ledger;
	int left;

	do {
		/* Pairs with kp_dial_wind(). */
		ledger.word = smp_load_acquire(word);
		left = atomic_read_acquire(&dial_of(dials, cpu, number)->left);
	} while (ledger.winding || ledger.word != READ_ONCE(*word));
	return (s64)ledger.issued - left;
}

static u32 dials_in_use(const struct kp_dials *dials)
{
	return dials ? min(atomic_read(&dials->count), KP_MAX_DIALS) : 0;
}

/* The other profiles that have @func, and so take each turn of its dial for a call out of scope. */
u8 kp_dials_unserved(const struct kp_core *core, const struct kp_func *func)
{
	unsigned int index;
	u8 unserved = 0;

	kp_for_each_index(index, core->running & ~BIT(func->index))
		unserved |= kp_selected_func(core, index, func->ip) ? BIT(index) : 0;
	return unserved;
}

static void visit_profile(const struct kp_core *core, const struct kp_dials *dials,
			  kp_dial_visitor *visit, void *arg)
{
	u32 cpu, number, count = dials_in_use(dials);
	struct kp_func *func;
	u8 unserved;

	for (number = 0; number < count; number++) {
		/* Pairs with kp_dials_give(). */
		func = smp_load_acquire(&dials->owners[number].func);
		if (!func)
			continue;
		unserved = kp_dials_unserved(core, func);
		for (cpu = 0; cpu < core->nr_cpus; cpu++)
			visit(arg, func, cpu, counted_by(dials, cpu, number), unserved);
	}
}

void kp_dials_visit(const struct kp_core *core, kp_dial_visitor *visit, void *arg)
{
	unsigned int index;

	for (index = 0; index < KP_PROFILES; index++)
		visit_profile(core, core->dials[index], visit, arg);
}

static void fold_one(void *core, struct kp_func *func, u32 cpu, s64 calls, u8 unserved)
{
	struct kp_share *shares = ((struct kp_core *)core)->cpus[cpu]->shares;
	unsigned int index;

	if (!calls)
		return;
	atomic64_add(calls, &func->untimed);
	shares[func->index].dialled.entered += calls;
	kp_for_each_index(index, unserved)
		shares[index].dialled.skipped += calls;
}

static void vacate(struct kp_dials *dials, u32 nr_cpus)
{
	u32 cpu, number, count = dials_in_use(dials);

	for (number = 0; number < count; number++) {
		for (cpu = 0; cpu < nr_cpus; cpu++) {
			*dial_of(dials, cpu, number) = (struct kp_dial){ .tag = VACATED };
			dials->cpus[cpu]->ledgers[number].word = 0;
		}
		dials->owners[number].func->dial = 0;
		dials->owners[number].func = NULL;
	}
	if (dials)
		atomic_set(&dials->count, 0);
}

void kp_dials_fold(struct kp_core *core)
{
	unsigned int index;

	kp_dials_visit(core, fold_one, core);
	for (index = 0; index < KP_PROFILES; index++)
		vacate(core->dials[index], core->nr_cpus);
}
