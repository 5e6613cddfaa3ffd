// SPDX-License-Identifier: GPL-2.0
/*
 * Proves from BTF that a function takes all its arguments in registers, by the
 * rules of the x86-64 System V calling convention, and finds what it returns.
 *
 * Each type is boiled down to a four-byte shape. Only the shapes, the strings
 * and a hash of function names are kept, which is all that the split BTF of a
 * module needs of its base.
 */
#include <linux/align.h>
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/jhash.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <uapi/linux/btf.h>

#include "lib/memory.h"
#include "btf.h"

#define ARG_REGISTERS	6
#define MAX_IN_REGISTERS 16	/* bytes of one value */
#define MAX_NESTING	16	/* bounds the recursion, and ends loops */
/* The parts of a slot of &kp_btf.names. A module's strings come after those of its base. */
#define NAME_OFFSET	GENMASK(26, 0)
#define NAME_RESULT	GENMASK(30, 27)
#define NAME_PROVEN	BIT(31)

static_assert(2 * KP_BTF_MAX_SIZE <= NAME_OFFSET + 1);

enum kp_btf_class {
	CLASS_UNSEEN,
	CLASS_DOUBT,
	CLASS_VOID,
	CLASS_INTEGER,		/* travels in one or two general registers */
	CLASS_OTHER,		/* a value that does not, or may not */
	CLASS_REGISTER_PROTO,
	CLASS_STACK_PROTO,
};

/*
 * Size and alignment mean something for CLASS_INTEGER only. The result is the &enum kp_result
 * of a function that returns this type, or of one with this prototype.
 */
struct kp_btf_shape {
	u32 class:3;
	u32 size:5;
	u32 align:5;
	u32 result:4;
};

/**
 * struct kp_btf - What is kept of one object's BTF.
 * @base: vmlinux's, whose ids and string offsets come before ours, or NULL.
 * @first_id: The id of @shapes[0].
 * @nr_types: The length of @shapes.
 * @shapes: One for each type.
 * @first_string: The offset of @strings[0].
 * @strings_size: The length of @strings.
 * @strings: Ends with a NUL, unless it is empty.
 * @nr_names: The length of @names: a power of two, above the functions' number.
 * @names: Open hash of functions: 0, or the NAME_* parts.
 * @types: Each type's record. Only while parsing.
 */
struct kp_btf {
	const struct kp_btf *base;
	u32 first_id;
	u32 nr_types;
	struct kp_btf_shape *shapes;
	u32 first_string;
	u32 strings_size;
	char *strings;
	u32 nr_names;
	u32 *names;
	const struct btf_type **types;
};

#define SHAPE(c) ((struct kp_btf_shape){ .class = (c) })

static struct kp_btf_shape shape_of(struct kp_btf *btf, u32 id, int depth);

/* Returns 0 for a kind that is newer than this file. */
static size_t record_size(const struct btf_type *type)
{
	size_t vlen = BTF_INFO_VLEN(type->info);

	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_PTR:
	case BTF_KIND_FWD:
	case BTF_KIND_TYPEDEF:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_CONST:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_FUNC:
	case BTF_KIND_FLOAT:
	case BTF_KIND_TYPE_TAG:
		return sizeof(*type);
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case BTF_KIND_DECL_TAG:
		return sizeof(*type) + sizeof(u32);
	case BTF_KIND_ARRAY:
		return sizeof(*type) + sizeof(struct btf_array);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return sizeof(*type) + vlen * sizeof(struct btf_member);
	case BTF_KIND_ENUM:
		return sizeof(*type) + vlen * sizeof(struct btf_enum);
	case BTF_KIND_ENUM64:
		return sizeof(*type) + vlen * sizeof(struct btf_enum64);
	case BTF_KIND_FUNC_PROTO:
		return sizeof(*type) + vlen * sizeof(struct btf_param);
	case BTF_KIND_DATASEC:
		return sizeof(*type) + vlen * sizeof(struct btf_var_secinfo);
	}
	return 0;
}

static bool is_value(struct kp_btf_shape shape)
{
	return shape.class == CLASS_INTEGER || shape.class == CLASS_OTHER;
}

static struct kp_btf_shape integer_shape(u64 size, u32 align)
{
	if (size > MAX_IN_REGISTERS || !is_power_of_2(align) || size % align)
		return SHAPE(CLASS_OTHER);
	return (struct kp_btf_shape){ CLASS_INTEGER, size, align };
}

static struct kp_btf_shape array_shape(struct kp_btf *btf, const struct btf_type *type, int depth)
{
	const struct btf_array *array = (const void *)(type + 1);
	struct kp_btf_shape item = shape_of(btf, array->type, depth);

	/* Compilers disagree about flexible arrays. */
	if (item.class != CLASS_INTEGER || !array->nelems)
		return SHAPE(CLASS_OTHER);
	return integer_shape((u64)item.size * array->nelems, item.align);
}

/* Even a small struct goes to memory if packing has misaligned a member. */
static struct kp_btf_shape struct_shape(struct kp_btf *btf, const struct btf_type *type, int depth)
{
	const struct btf_member *member = (const void *)(type + 1);
	u32 i, align = 1;

	if (type->size > MAX_IN_REGISTERS)
		return SHAPE(CLASS_OTHER);
	for (i = 0; i < BTF_INFO_VLEN(type->info); i++, member++) {
		struct kp_btf_shape shape = shape_of(btf, member->type, depth);

		if (shape.class != CLASS_INTEGER)
			return SHAPE(CLASS_OTHER);
		if (BTF_INFO_KFLAG(type->info) && BTF_MEMBER_BITFIELD_SIZE(member->offset))
			continue;
		if (member->offset % (shape.align * BITS_PER_BYTE))
			return SHAPE(CLASS_OTHER);
		align = max_t(u32, align, shape.align);
	}
	return integer_shape(type->size, align);
}

static struct kp_btf_shape proto_shape(struct kp_btf *btf, const struct btf_type *type, int depth)
{
	const struct btf_param *param = (const void *)(type + 1);
	struct kp_btf_shape shape = shape_of(btf, type->type, depth);
	/* A result that does not fit registers takes a hidden pointer. */
	u32 i, registers = shape.class == CLASS_OTHER;

	if (shape.class != CLASS_VOID && !is_value(shape))
		return SHAPE(CLASS_STACK_PROTO);
	for (i = 0; i < BTF_INFO_VLEN(type->info); i++, param++) {
		/* The "..." of a variadic function is a void parameter. */
		shape = shape_of(btf, param->type, depth);
		registers += shape.size > sizeof(u64) ? 2 : 1;
		if (shape.class != CLASS_INTEGER || registers > ARG_REGISTERS)
			return SHAPE(CLASS_STACK_PROTO);
	}
	return SHAPE(CLASS_REGISTER_PROTO);
}

static struct kp_btf_shape find_shape(struct kp_btf *btf, const struct btf_type *type, int depth)
{
	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_INT:
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return integer_shape(type->size, type->size);
	case BTF_KIND_PTR:
		return integer_shape(sizeof(u64), sizeof(u64));
	case BTF_KIND_TYPEDEF:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_CONST:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		return shape_of(btf, type->type, depth);
	case BTF_KIND_ARRAY:
		return array_shape(btf, type, depth);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return struct_shape(btf, type, depth);
	case BTF_KIND_FUNC_PROTO:
		return proto_shape(btf, type, depth);
	}
	return SHAPE(CLASS_DOUBT);
}

static enum kp_result integer_result(const struct btf_type *type)
{
	bool is_signed = BTF_INT_ENCODING(*(const u32 *)(type + 1)) & BTF_INT_SIGNED;

	if (type->size > sizeof(u64) || !is_power_of_2(type->size))
		return KP_RESULT_OTHER;
	return (is_signed ? KP_RESULT_S8 : KP_RESULT_U8) + ilog2(type->size);
}

static enum kp_result find_result(struct kp_btf *btf, const struct btf_type *type, int depth)
{
	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_INT:
		return integer_result(type);
	case BTF_KIND_PTR:
		return KP_RESULT_POINTER;
	case BTF_KIND_ENUM:
		return type->size == sizeof(s32) ? KP_RESULT_ENUM : KP_RESULT_OTHER;
	case BTF_KIND_TYPEDEF:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_CONST:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
	case BTF_KIND_FUNC_PROTO:
		return shape_of(btf, type->type, depth).result;
	}
	return KP_RESULT_OTHER;
}

static struct kp_btf_shape shape_of(struct kp_btf *btf, u32 id, int depth)
{
	u32 index = id - btf->first_id;
	struct kp_btf_shape shape;

	if (!id)
		return (struct kp_btf_shape){ .class = CLASS_VOID, .result = KP_RESULT_VOID };
	if (id < btf->first_id)
		return btf->base->shapes[id - 1];
	if (index >= btf->nr_types)
		return SHAPE(CLASS_DOUBT);
	if (btf->shapes[index].class == CLASS_UNSEEN) {
		if (depth == MAX_NESTING)
			return SHAPE(CLASS_DOUBT);
		btf->shapes[index] = SHAPE(CLASS_DOUBT);
		shape = find_shape(btf, btf->types[index], depth + 1);
		shape.result = find_result(btf, btf->types[index], depth + 1);
		btf->shapes[index] = shape;
	}
	return btf->shapes[index];
}

static const char *string_at(const struct kp_btf *btf, u32 offset)
{
	if (offset < btf->first_string)
		return btf->base->strings + offset;
	return btf->strings + (offset - btf->first_string);
}

/* Returns the name's slot, or the empty one where it belongs. */
static u32 *find_name(const struct kp_btf *btf, const char *name, size_t length)
{
	u32 i;

	for (i = jhash(name, length, 0); ; i++) {
		u32 *slot = &btf->names[i & (btf->nr_names - 1)];
		const char *other;

		if (!*slot)
			return slot;
		other = string_at(btf, *slot & NAME_OFFSET);
		if (!strncmp(other, name, length) && !other[length])
			return slot;
	}
}

static int add_function(struct kp_btf *btf, const struct btf_type *type)
{
	struct kp_btf_shape proto = shape_of(btf, type->type, 0);
	enum kp_result result = proto.result;
	const char *name;
	u32 *slot;

	/* Either would show a module that was built against another vmlinux. */
	if (!type->name_off || type->name_off >= btf->first_string + btf->strings_size)
		return -EINVAL;
	if (proto.class != CLASS_REGISTER_PROTO && proto.class != CLASS_STACK_PROTO)
		return -EINVAL;

	name = string_at(btf, type->name_off);
	slot = find_name(btf, name, strlen(name));
	if (*slot && FIELD_GET(NAME_RESULT, *slot) != result)
		result = KP_RESULT_UNKNOWN;
	if (!*slot && proto.class == CLASS_REGISTER_PROTO &&
	    BTF_INFO_VLEN(type->info) != BTF_FUNC_EXTERN)
		*slot = type->name_off | NAME_PROVEN;
	else
		*slot = type->name_off;
	*slot |= FIELD_PREP(NAME_RESULT, result);
	return 0;
}

/* The true prototype of a BPF kfunc with implicit arguments is NAME_impl's. */
static void doubt_kfuncs(struct kp_btf *btf)
{
	static const char suffix[] = "_impl";
	u32 i;

	for (i = 0; i < btf->nr_names; i++) {
		const char *name;
		ssize_t stem;

		if (!btf->names[i] || (btf->names[i] & NAME_PROVEN))
			continue;
		name = string_at(btf, btf->names[i] & NAME_OFFSET);
		stem = strlen(name) - strlen(suffix);
		if (stem > 0 && !strcmp(name + stem, suffix))
			*find_name(btf, name, stem) &= ~NAME_PROVEN;
	}
}

static int count_types(struct kp_btf *btf, const void *data, size_t size)
{
	u32 functions = 0;

	while (size) {
		const struct btf_type *type = data;
		size_t step = size < sizeof(*type) ? 0 : record_size(type);

		if (!step || step > size)
			return -EINVAL;
		btf->nr_types++;
		functions += BTF_INFO_KIND(type->info) == BTF_KIND_FUNC;
		data += step;
		size -= step;
	}
	btf->nr_names = roundup_pow_of_two(2 * functions + 1);
	return functions ? 0 : -EINVAL;
}

static int index_types(struct kp_btf *btf, const void *data)
{
	int ret = 0;
	u32 i;

	btf->types = kp_alloc(array_size(btf->nr_types, sizeof(*btf->types)));
	if (!btf->types)
		return -ENOMEM;
	for (i = 0; i < btf->nr_types; i++) {
		btf->types[i] = data;
		data += record_size(data);
	}
	for (i = 0; i < btf->nr_types && !ret; i++) {
		shape_of(btf, btf->first_id + i, 0);
		if (BTF_INFO_KIND(btf->types[i]->info) == BTF_KIND_FUNC)
			ret = add_function(btf, btf->types[i]);
	}
	doubt_kfuncs(btf);
	kp_free(btf->types, array_size(btf->nr_types, sizeof(*btf->types)));
	btf->types = NULL;
	return ret;
}

static bool header_is_sound(const struct btf_header *header, size_t size)
{
	if (size < offsetofend(struct btf_header, str_len) || size > KP_BTF_MAX_SIZE)
		return false;
	return header->magic == BTF_MAGIC && header->version == BTF_VERSION && !header->flags &&
	       IS_ALIGNED(header->hdr_len | header->type_off, sizeof(u32)) &&
	       (u64)header->hdr_len + header->type_off + header->type_len <= size &&
	       (u64)header->hdr_len + header->str_off + header->str_len <= size;
}

static int fill(struct kp_btf *btf, const struct btf_header *header)
{
	const char *sections = (const char *)header + header->hdr_len;
	const char *strings = sections + header->str_off;
	int ret;

	if (header->str_len && strings[header->str_len - 1])
		return -EINVAL;
	ret = count_types(btf, sections + header->type_off, header->type_len);
	if (ret)
		return ret;

	btf->strings_size = header->str_len;
	btf->strings = kp_alloc(btf->strings_size + 1);
	btf->shapes = kp_alloc(array_size(btf->nr_types, sizeof(*btf->shapes)));
	btf->names = kp_alloc(array_size(btf->nr_names, sizeof(*btf->names)));
	if (!btf->strings || !btf->shapes || !btf->names)
		return -ENOMEM;
	memcpy(btf->strings, strings, btf->strings_size);
	return index_types(btf, sections + header->type_off);
}

struct kp_btf *kp_btf_parse(const void *data, size_t size, const struct kp_btf *base)
{
	struct kp_btf *btf;
	int ret;

	if (!header_is_sound(data, size))
		return NULL;
	btf = kp_alloc(sizeof(*btf));
	if (!btf)
		return ERR_PTR(-ENOMEM);
	btf->base = base;
	btf->first_id = base ? base->nr_types + 1 : 1;
	btf->first_string = base ? base->strings_size : 0;

	ret = fill(btf, data);
	if (!ret)
		return btf;
	kp_btf_close(btf);
	return ret == -ENOMEM ? ERR_PTR(ret) : NULL;
}

void kp_btf_close(struct kp_btf *btf)
{
	if (IS_ERR_OR_NULL(btf))
		return;
	if (btf->names)
		kp_free(btf->names, array_size(btf->nr_names, sizeof(*btf->names)));
	if (btf->shapes)
		kp_free(btf->shapes, array_size(btf->nr_types, sizeof(*btf->shapes)));
	if (btf->strings)
		kp_free(btf->strings, btf->strings_size + 1);
	kp_free(btf, sizeof(*btf));
}

bool kp_btf_register_args(const struct kp_btf *btf, const char *name)
{
	return btf && (*find_name(btf, name, strlen(name)) & NAME_PROVEN);
}

enum kp_result kp_btf_result(const struct kp_btf *btf, const char *name)
{
	const char *suffix = strchrnul(name, '.');

	/* What other suffixes do to a function, such as those of link-time optimisation, is not known. */
	if (!btf || (*suffix && !str_has_prefix(suffix, ".constprop.") &&
		     !str_has_prefix(suffix, ".isra.") && !str_has_prefix(suffix, ".part.")))
		return KP_RESULT_UNKNOWN;
	return FIELD_GET(NAME_RESULT, *find_name(btf, name, suffix - name));
}
