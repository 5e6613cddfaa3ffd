/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the names of an expression into a register and offsets, which is what the module
 * takes. On failure these print the cause and return EXIT_FAILURE.
 */
#ifndef KPROF_RESOLVE_H
#define KPROF_RESOLVE_H

#include "live/expression.h"
#include "live/types.h"

/* The arguments' registers that the module can read. In struct place, the next is the result's. */
#define ARGUMENT_REGISTERS 6
#define RESULT_REGISTER ARGUMENT_REGISTERS

/*
 * struct target - the function of an expression; start it zeroed
 * @prototype: its type's id, or 0 if BTF does not describe it
 */
struct target {
	char *name, *module;
	struct types types;
	u32 prototype;
};

/*
 * struct place - where a value is
 * @source: the register, from 0
 * @reads: how many @offsets there are; with none, the value is in the register
 * @offsets: each but the last is that of a pointer, in what the one before points to
 * @bit_offset: the value's first bit, in the register or in what the last pointer points to
 * @bits: its width if it is a bit-field, or 0
 * @type: its type's id, or 0 for a register whose type is unknown
 */
struct place {
	u32 source, reads, offsets[EXPRESSION_MAX_READS];
	u32 bit_offset, bits, type;
};

/* Finds the one hookable function that @rule names. The module must be loaded. */
int target_open(struct target *target, const char *rule);
void target_close(struct target *target);

/* The register in which the argument at @index begins, or -1 if the module cannot read it. */
int target_register(const struct target *target, u32 index);

int resolve_place(struct target *target, const struct expression *expression, struct place *place);

/* "number", "enum", "text" or "pointer"; NULL if a value of this type cannot be asked for. */
const char *resolve_kind(const struct types *types, u32 id);

/* Appends @expression to *@setting, as the settings "split", "when" and "pair" take it. */
int resolve_into_setting(const struct expression *expression, char **setting);

#endif
