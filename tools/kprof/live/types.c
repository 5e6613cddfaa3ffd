// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>

#include "live/types.h"

#define BTF_DIRECTORY "/sys/kernel/btf/"

void types_open(struct types *types, const char *module)
{
	char *path = xasprintf(BTF_DIRECTORY "%s", module);

	/* A kernel or a module without BTF is no failure. */
	libbpf_set_print(NULL);
	types->base = btf__parse_raw(BTF_DIRECTORY "vmlinux");
	types->btf = *module && types->base ? btf__parse_raw_split(path, types->base) : types->base;
	free(path);
}

void types_close(struct types *types)
{
	btf_dump__free(types->printer);
	if (types->btf != types->base)
		btf__free(types->btf);
	btf__free(types->base);
	free(types->printed);
	*types = (struct types){};
}

static const char *name_of(const struct types *types, u32 offset)
{
	return btf__name_by_offset(types->btf, offset) ?: "";
}

u32 types_prototype(const struct types *types, const char *name)
{
	/* A module's function may have the name of one of the kernel's, which come first. */
	u32 id = types->btf == types->base ? 1 : btf__type_cnt(types->base);

	for (; types->btf && id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (btf_is_func(type) && streq(name_of(types, type->name_off), name))
			return type->type;
	}
	return 0;
}

u32 types_strip(const struct types *types, u32 id)
{
	const struct btf_type *type = btf__type_by_id(types->btf, id);
	int defined;

	/* The kernel has checked its BTF for loops. */
	while (btf_is_mod(type) || btf_is_typedef(type)) {
		id = type->type;
		type = btf__type_by_id(types->btf, id);
	}
	if (!btf_is_fwd(type))
		return id;
	defined = btf__find_by_name_kind(types->btf, name_of(types, type->name_off),
					 btf_kflag(type) ? BTF_KIND_UNION : BTF_KIND_STRUCT);
	return defined > 0 ? (u32)defined : id;
}

bool types_is_text(const struct types *types, u32 id)
{
	const struct btf_type *type = types_stripped(types, id);

	if (!btf_is_ptr(type) && !btf_is_array(type))
		return false;
	type = btf__type_by_id(types->btf, btf_is_ptr(type) ? type->type : btf_array(type)->type);
	while (btf_is_mod(type))
		type = btf__type_by_id(types->btf, type->type);
	return btf_is_int(type) && type->size == 1 && strstr(name_of(types, type->name_off), "char");
}

static void add_fields(const struct types *types, u32 id, u32 bit_offset, struct type_fields *fields)
{
	const struct btf_type *type = types_stripped(types, id);

	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		struct type_field field = {
			name_of(types, btf_members(type)[i].name_off), btf_members(type)[i].type,
			bit_offset + btf_member_bit_offset(type, i), btf_member_bitfield_size(type, i),
		};

		if (*field.name)
			vec_push(fields, field);
		else
			add_fields(types, field.type, field.bit_offset, fields);
	}
}

struct type_fields types_fields(const struct types *types, u32 id)
{
	struct type_fields fields = {};

	add_fields(types, id, 0, &fields);
	return fields;
}

static __printf(2, 0) void print(void *context, const char *pattern, va_list args)
{
	struct types *types = context;
	char *text = xvasprintf(pattern, args);

	xappendf(&types->printed, "%s", text);
	free(text);
}

const char *types_declare(struct types *types, u32 id, const char *name)
{
	LIBBPF_OPTS(btf_dump_emit_type_decl_opts, options, .field_name = name);
	char *open, *close;

	free(types->printed);
	types->printed = xstrdup("");
	types->printer = types->printer ?: btf_dump__new(types->btf, print, types, NULL);
	if (!types->printer || btf_dump__emit_type_decl(types->printer, id, &options))
		return "?";
	/* libbpf spells a type that has no name out, over several lines. */
	open = strchr(types->printed, '{');
	close = strrchr(types->printed, '}');
	if (open && close > open + strlen("{...")) {
		memcpy(open, "{...", strlen("{..."));
		memmove(open + strlen("{..."), close, strlen(close) + 1);
	}
	return types->printed;
}

const char *types_enumerator(const struct types *types, const struct btf_type *type, u32 index,
			     u64 *value)
{
	if (btf_is_enum64(type)) {
		*value = btf_enum64_value(&btf_enum64(type)[index]);
		return name_of(types, btf_enum64(type)[index].name_off);
	}
	*value = btf_kflag(type) ? (u64)btf_enum(type)[index].val : (u32)btf_enum(type)[index].val;
	return name_of(types, btf_enum(type)[index].name_off);
}

static void name_value(struct profile *profile, const struct types *types, struct split *split)
{
	const struct btf_type *type = btf__type_by_id(types->btf, split->enum_id);
	u64 value, wanted = strtoull(split->value, NULL, 10);

	for (u32 i = 0; type && btf_is_any_enum(type) && i < btf_vlen(type); i++) {
		const char *name = types_enumerator(types, type, i, &value);

		if (value == wanted) {
			split->symbol = arena_strdup(&profile->arena, name);
			return;
		}
	}
}

void types_name_values(struct profile *profile)
{
	const struct function *opened = NULL;
	struct types types = {};
	struct split *split;

	vec_for_each(split, &profile->splits) {
		if (!split->enum_id || !streq(split->kind, "number"))
			continue;
		if (!opened || !streq(opened->module, split->function->module)) {
			opened = split->function;
			types_close(&types);
			types_open(&types, opened->module);
		}
		if (types.btf)
			name_value(profile, &types, split);
	}
	types_close(&types);
}
