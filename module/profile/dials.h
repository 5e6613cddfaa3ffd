/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts calls without a frame, a clock or an exit hook.
 *
 * A function that is called often gets a "dial" on every CPU: the number of calls that may
 * still pass untimed. A hook takes one off it with a single instruction, which is safe with
 * preemption on and in an NMI. A call that finds 0 takes the slow path, which winds the dial
 * up again and notes in the CPU's ledger how far. So the calls that a dial has counted are
 * what the ledger has issued, less what is left on the dial.
 *
 * alloc_percpu() gives at most 32 KiB, so the dials are in several tables of that size. A
 * function has the same index in each, and takes the first table where that is free.
 *
 * A task can be preempted between finding a dial and turning it. So a place, once taken, is
 * never given to another address, and the tables stay for as long as anything is hooked.
 */
#ifndef KP_PROFILE_DIALS_H
#define KP_PROFILE_DIALS_H

#include <linux/percpu.h>

#include "shard.h"

#define KP_DIAL_BITS	12
#define KP_DIAL_TABLES	6
/* The most functions that can have a dial. Any others are counted by the slow path. */
#define KP_MAX_DIALS	16384
/* The most calls that one timed call can stand for. */
#define KP_MAX_WEIGHT	0x7fff

struct kp_core;
struct kp_cpu;
struct kp_profile;

/**
 * struct kp_dial - One CPU's dial for one function.
 * @tag: The low half of the function's kp_tally_ip(). 0 if no function has ever had this
 *	place, and 1 if it has none now.
 * @left: Calls that may still pass untimed.
 */
struct kp_dial {
	u32 tag;
	atomic_t left;
};

struct kp_dial_table {
	struct kp_dial dials[BIT(KP_DIAL_BITS)];
};

/**
 * union kp_ledger - What one CPU's slow path has done to one dial.
 * @winding: It is changing the dial and @issued, so a reader must try again.
 * @weight: How many calls the next timed one stands for, itself included. 0 means 1.
 * @issued: All that it has added to the dial.
 * @word: The three, for one store.
 */
union kp_ledger {
	struct {
		u64 winding:1;
		u64 weight:15;
		u64 issued:48;
	};
	u64 word;
};

/* One CPU's copies of the tables, and its ledgers by the dial's number. */
struct kp_cpu_dials {
	struct kp_dial_table *tables[KP_DIAL_TABLES];
	union kp_ledger ledgers[KP_MAX_DIALS];
};

/* Who has a dial. @func is NULL until the rest is valid. */
struct kp_dial_owner {
	struct kp_func *func;
	u16 table;
	u16 place;
};

/**
 * struct kp_dials - The dials of the profile at one index.
 * @tables: For the hooks.
 * @index: That index.
 * @count: Numbers that have been given out. It can pass KP_MAX_DIALS.
 * @cpus: By CPU.
 * @tags: The address that each place is kept for, or 0.
 * @owners: By number.
 */
struct kp_dials {
	struct kp_dial_table __percpu *tables[KP_DIAL_TABLES];
	unsigned int index;
	atomic_t count;
	struct kp_cpu_dials **cpus;
	u32 tags[KP_DIAL_TABLES][BIT(KP_DIAL_BITS)];
	struct kp_dial_owner owners[KP_MAX_DIALS];
};

static __always_inline u32 kp_dial_place(u32 tag)
{
	return hash_32(tag, KP_DIAL_BITS);
}

/* Counts a call on this CPU's @dial, or returns false if it is at 0. Interrupts are off. */
static __always_inline bool kp_dial_turn(struct kp_dial *dial)
{
	return atomic_dec_if_positive(&dial->left) >= 0;
}

/**
 * struct kp_my_dial - A function's dial on the current CPU.
 * @dial: The dial, or NULL if it has none.
 * @ledger: Its ledger.
 */
struct kp_my_dial {
	struct kp_dial *dial;
	union kp_ledger *ledger;
};

/* In a slow event. An NMI has no dials, as it may have hit the ledger's writer. */
struct kp_my_dial kp_dials_find(const struct kp_cpu *cpu, const struct kp_func *func);
struct kp_my_dial kp_dials_give(const struct kp_cpu *cpu, struct kp_func *func);
void kp_dial_wind(struct kp_my_dial mine, u32 untimed, u32 weight);
u8 kp_dials_unserved(const struct kp_core *core, const struct kp_func *func);

/* What a dial has counted on one CPU since the last fold. */
typedef void kp_dial_visitor(void *arg, struct kp_func *func, u32 cpu, s64 calls, u8 unserved);

/*
 * With &kp_core.grow_lock held, visits every dial of every profile. @unserved has the other
 * profiles that select the function, for which those calls were out of scope.
 */
void kp_dials_visit(const struct kp_core *core, kp_dial_visitor *visit, void *arg);

/* Only while frozen, with that lock: moves the counts to the functions, which lose their dials. */
void kp_dials_fold(struct kp_core *core);

#endif
