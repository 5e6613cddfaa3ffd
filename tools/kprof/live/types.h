/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's types, from its BTF. */
#ifndef KPROF_TYPES_H
#define KPROF_TYPES_H

#include <bpf/btf.h>

#include "model/profile.h"

/*
 * struct types - the types that one module can use; start it zeroed
 * @btf: the module's BTF, which includes the kernel's; NULL if there is none
 * @base: the kernel's own
 * @printer: made by the first types_declare(), and writes to @printed
 */
struct types {
	struct btf *btf, *base;
	struct btf_dump *printer;
	char *printed;
};

/* A field of a struct or a union. @bits is 0 unless it is a bit-field. */
struct type_field {
	const char *name;
	u32 type, bit_offset, bits;
};

struct type_fields {
	struct type_field *at;
	size_t count, room;
};

/* @module is "" for the kernel itself. */
void types_open(struct types *types, const char *module);
void types_close(struct types *types);

/* The id of the prototype of the function @name, or 0. */
u32 types_prototype(const struct types *types, const char *name);

/* The id without typedefs and qualifiers. A struct that is only declared becomes its definition. */
u32 types_strip(const struct types *types, u32 id);

static inline const struct btf_type *types_stripped(const struct types *types, u32 id)
{
	return btf__type_by_id(types->btf, types_strip(types, id));
}

/* Whether @id is a pointer to, or an array of, char or unsigned char. A typedef such as u8 is not. */
bool types_is_text(const struct types *types, u32 id);

/* The fields of a struct or a union, with those of its unnamed members. Free the vector. */
struct type_fields types_fields(const struct types *types, u32 id);

/* The declaration of @name, which may be "", in C. It lasts until the next call. */
const char *types_declare(struct types *types, u32 id, const char *name);

/* The name and the value of the enumerator at @index. */
const char *types_enumerator(const struct types *types, const struct btf_type *type, u32 index,
			     u64 *value);

/* Gives the values of a snapshot of this kernel the names that their enums have for them. */
void types_name_values(struct profile *profile);

#endif
