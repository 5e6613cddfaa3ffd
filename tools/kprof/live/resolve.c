// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "lib/near.h"
#include "live/resolve.h"
#include "live/rules.h"

#define NAMES_SHOWN_BYTES 400

/* The function that is called exactly @name, which must be the only one. */
static const struct function *pick_function(const struct profile *preview, const char *name)
{
	const struct function *function, *found = NULL;
	char *clones = NULL;

	vec_for_each(function, &preview->functions) {
		if (strchr(function->name, '.') && !streq(function->name, name)) {
			xappendf(&clones, " %s", function->name);
		} else if (!found) {
			found = function;
		} else {
			fail("several functions are called %s%s", name,
			     streq(found->module, function->module) ?
			     ", and BTF does not say which has what arguments" :
			     ". Name a module, as in FUNC:mod:MODULE:EXPR");
			free(clones);
			return NULL;
		}
	}
	if (found && clones)
		note("calls of its clones have other arguments, and are left out:%s", clones);
	else if (clones)
		fail("%s is only there as clones, whose arguments the compiler has changed. Name one, and use arg1 to arg6:%s",
		     name, clones);
	else if (!found && preview->skipped.count)
		fail("%s cannot be hooked: %s", name, preview->skipped.at[0]->reason);
	else if (!found && !rules_explain_misses(preview))
		fail("the module of %s is not loaded, so its types are not known", name);
	free(clones);
	return found;
}

int target_open(struct target *target, const char *rule)
{
	struct profile *preview = rules_preview(rule);
	const struct function *function;

	target->name = xasprintf("%.*s", (int)strcspn(rule, ":"), rule);
	function = preview ? pick_function(preview, target->name) : NULL;
	if (function) {
		/* The user may have given an alias, or have left out "_noprof". */
		free(target->name);
		target->name = xstrdup(function->name);
		target->module = xstrdup(function->module);
		types_open(&target->types, target->module);
		target->prototype = types_prototype(&target->types, target->name);
	}
	profile_free(preview);
	return function ? 0 : EXIT_FAILURE;
}

void target_close(struct target *target)
{
	types_close(&target->types);
	free(target->name);
	free(target->module);
}

static long long size_of(const struct target *target, u32 id)
{
	return btf__resolve_size(target->types.btf, id);
}

/*
 * x86-64 and arm64 agree on values of up to 8 bytes, and on structs of up to 16 while two
 * registers are left. This gives up at any other argument, and for a large result.
 */
int target_register(const struct target *target, u32 index)
{
	const struct btf_type *prototype = btf__type_by_id(target->types.btf, target->prototype);
	int next = 0;

	if (prototype->type && size_of(target, prototype->type) > 16)
		return -1;
	for (u32 i = 0;; i++) {
		u32 id = btf_params(prototype)[i].type;
		long long size = id ? size_of(target, id) : 0;
		int registers = size > 8 ? 2 : 1;

		if (size <= 0 || size > (btf_is_composite(types_stripped(&target->types, id)) ? 16 : 8) ||
		    next + registers > ARGUMENT_REGISTERS)
			return -1;
		if (i == index)
			return next;
		next += registers;
	}
}

/* N for "argN", or 0. */
static u32 argument_number(const char *name)
{
	return starts_with(name, "arg") && name[3] >= '1' && name[3] <= '6' && !name[4] ?
	       name[3] - '0' : 0;
}

static int place_untyped(const struct target *target, const struct expression *expression,
			 struct place *place)
{
	u32 number = argument_number(expression->root);

	if ((!number && !streq(expression->root, "ret")) || expression->members.count)
		return fail("BTF does not describe %s, so only arg1 to arg6 and ret can be asked, with no fields",
			    target->name);
	place->source = number ? number - 1 : RESULT_REGISTER;
	note("BTF does not describe %s, so %s is its whole 64-bit register. A narrower value may come with other bits",
	     target->name, expression->root);
	return 0;
}

static int place_root(struct target *target, const char *root, struct place *place)
{
	const struct btf_type *prototype = btf__type_by_id(target->types.btf, target->prototype);
	u32 index = argument_number(root) - 1;
	struct near near = { root };
	char *names;
	int source;

	if (streq(root, "ret")) {
		*place = (struct place){ .source = RESULT_REGISTER, .type = prototype->type };
		if (!prototype->type || size_of(target, prototype->type) > 8)
			return fail("%s returns %s", target->name,
				    prototype->type ? "more than one register holds" : "nothing");
		return 0;
	}
	for (u32 i = 0; i < btf_vlen(prototype); i++) {
		const char *name = btf__name_by_offset(target->types.btf,
						       btf_params(prototype)[i].name_off);

		if (streq(name, root))
			index = i;
		near_offer(&near, name);
	}
	if (index >= btf_vlen(prototype)) {
		names = near_names(&near);
		fail("%s has no argument %s%s%s. It is: %s", target->name, root,
		     near.count ? ". Near names: " : "", names,
		     types_declare(&target->types, target->prototype, target->name));
		free(names);
		return EXIT_FAILURE;
	}
	source = target_register(target, index);
	if (source < 0)
		return fail("%s of %s cannot be read: it may not be in the first %d registers", root,
			    target->name, ARGUMENT_REGISTERS);
	*place = (struct place){ .source = source, .type = btf_params(prototype)[index].type };
	return 0;
}

/* Makes @place, which holds a pointer, the start of what that points to. */
static int follow_pointer(struct place *place)
{
	if (place->reads == EXPRESSION_MAX_READS)
		return fail("an expression can follow at most %d pointers", EXPRESSION_MAX_READS);
	if (place->reads)
		place->offsets[place->reads - 1] = place->bit_offset / 8;
	else
		place->source += place->bit_offset / 64;
	place->reads++;
	place->bit_offset = 0;
	return 0;
}

static int refuse_field(struct types *types, u32 id, const struct type_fields *fields,
			const char *wanted)
{
	struct near near = { wanted };
	struct type_field field;
	char *names = NULL;

	vec_for_each(field, fields)
		near_offer(&near, field.name);
	vec_for_each(field, fields) {
		if (!near.count && has_room(names, NAMES_SHOWN_BYTES))
			xappendf(&names, "%s%s", names ? ", " : "", field.name);
	}
	names = names ?: near_names(&near);
	fail("%s has no field %s. %s: %s%s", types_declare(types, id, ""), wanted,
	     near.count ? "Near names" : "It has", names,
	     has_room(names, NAMES_SHOWN_BYTES) ? "" : " and more, which kprof list --args shows");
	free(names);
	return EXIT_FAILURE;
}

/* Moves @place, which the user called @holder, on to its field @member. */
static int place_member(struct types *types, const char *holder, struct member member,
			struct place *place)
{
	const struct btf_type *type = types_stripped(types, place->type);
	u32 id = btf_is_ptr(type) ? type->type : place->type;
	struct type_fields fields;
	struct type_field field;
	size_t i = 0;

	if (!btf_is_composite(types_stripped(types, id)))
		return fail("%s has no fields: its type is %s", holder,
			    types_declare(types, place->type, ""));
	if (member.arrow != btf_is_ptr(type))
		return fail("%s is %s pointer: write %s%s%s", holder, member.arrow ? "no" : "a", holder,
			    member.arrow ? "." : "->", member.name);
	if (member.arrow && follow_pointer(place))
		return EXIT_FAILURE;
	fields = types_fields(types, id);
	while (i < fields.count && !streq(fields.at[i].name, member.name))
		i++;
	if (i == fields.count) {
		refuse_field(types, id, &fields, member.name);
		free(fields.at);
		return EXIT_FAILURE;
	}
	field = fields.at[i];
	free(fields.at);
	place->bit_offset += field.bit_offset;
	place->bits = field.bits;
	place->type = field.type;
	return 0;
}

int resolve_place(struct target *target, const struct expression *expression, struct place *place)
{
	const char *holder = expression->root;
	struct member member;

	*place = (struct place){};
	if (!target->prototype)
		return place_untyped(target, expression, place);
	if (place_root(target, expression->root, place))
		return EXIT_FAILURE;
	vec_for_each(member, &expression->members) {
		if (place_member(&target->types, holder, member, place))
			return EXIT_FAILURE;
		holder = member.name;
	}
	return 0;
}

const char *resolve_kind(const struct types *types, u32 id)
{
	const struct btf_type *type = types_stripped(types, id);

	if (types_is_text(types, id))
		return "text";
	if (btf_is_ptr(type))
		return "pointer";
	if (btf_is_any_enum(type))
		return "enum";
	return btf_is_int(type) && type->size <= 8 ? "number" : NULL;
}

/*
 * struct value_type - what the module is told of a value
 * @name: "unsigned", "signed", "pointer" or "text"
 * @bits: a number's width
 * @bytes: the size of a char array, or 0
 * @enum_id: the id of its enum, or 0
 */
struct value_type {
	const char *name;
	u32 bits, bytes, enum_id;
};

/* For a char pointer, this also moves @place on to the text. */
static int find_value_type(struct types *types, const struct expression *expression,
			   struct place *place, struct value_type *value)
{
	const struct btf_type *type;
	const char *kind;

	*value = (struct value_type){ "unsigned", 64 };
	if (!place->type)
		return 0;
	type = types_stripped(types, place->type);
	kind = resolve_kind(types, place->type);
	if (!kind || (btf_is_array(type) && !place->reads))
		return fail("%s is of type %s, and a value must be a number, text or a pointer%s",
			    expression->key, types_declare(types, place->type, ""),
			    btf_is_composite(type) ? ". Name one of its fields" : "");
	if (btf_is_int(type) || btf_is_any_enum(type)) {
		if (btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED : btf_kflag(type))
			value->name = "signed";
		value->bits = place->bits ?: type->size * 8;
		value->enum_id = btf_is_int(type) || expression->log2 ? 0 : types_strip(types, place->type);
		return 0;
	}
	if (expression->log2)
		return fail("log2() takes a number, and %s has the type %s", expression->key,
			    types_declare(types, place->type, ""));
	/* What kstrdup() returns is known to kfree() by its address, and not by its text. */
	if (expression->use == EXPRESSION_PAIR && btf_is_ptr(type))
		kind = "pointer";
	value->name = kind;
	if (btf_is_array(type))
		value->bytes = min_u64(btf_array(type)->nelems, EXPRESSION_MAX_TEXT + 1);
	return streq(kind, "text") && btf_is_ptr(type) ? follow_pointer(place) : 0;
}

/* Escapes all that would end a field or an entry. */
static void put_text(char **setting, const char *field, const char *text)
{
	xappendf(setting, ";%s=", field);
	for (; *text; text++) {
		bool plain = *text > ' ' && *text <= '~' && !strchr(";,\\", *text);

		xappendf(setting, plain ? "%c" : "\\x%02x", (unsigned char)*text);
	}
}

static void put_place(char **setting, struct place *place, const struct value_type *value)
{
	u32 shift = place->bit_offset % (place->reads ? 8 : 64);

	if (place->reads)
		place->offsets[place->reads - 1] = place->bit_offset / 8;
	else
		place->source += place->bit_offset / 64;
	if (place->source == RESULT_REGISTER)
		xappendf(setting, ";from=ret");
	else
		xappendf(setting, ";from=arg%u", place->source + 1);
	for (u32 i = 0; i < place->reads; i++)
		xappendf(setting, "%s%u", i ? "/" : ";at=", place->offsets[i]);
	xappendf(setting, ";type=%s", value->name);
	if (value->bits != 64)
		xappendf(setting, ";bits=%u", value->bits);
	if (shift)
		xappendf(setting, ";shift=%u", shift);
	if (value->bytes)
		xappendf(setting, ";bytes=%u", value->bytes);
	if (value->enum_id)
		xappendf(setting, ";enum=%u", value->enum_id);
}

static int find_enumerator(const struct types *types, u32 id, const char *wanted, u64 *number)
{
	const struct btf_type *type = btf__type_by_id(types->btf, id);
	struct near near = { wanted };
	char *names;

	for (u32 i = 0; i < btf_vlen(type); i++) {
		const char *name = types_enumerator(types, type, i, number);

		if (streq(name, wanted))
			return 0;
		near_offer(&near, name);
	}
	names = near_names(&near);
	fail("the enum has no value %s%s%s", wanted, near.count ? ". Near names: " : "", names);
	free(names);
	return EXIT_FAILURE;
}

/* Whether a value can ever be @number, which has a sign if it is @negative. */
static bool fits(const struct expression *expression, const struct value_type *value, u64 number,
		 bool negative)
{
	bool is_signed = streq(value->name, "signed");
	u64 most = U64_MAX >> (64 - value->bits + is_signed);

	if (expression->log2)
		return !negative && number < value->bits;
	if (streq(expression->op, "&"))
		most = U64_MAX >> (64 - value->bits);
	return negative ? is_signed && -number - 1 <= most : number <= most;
}

static int put_number(char **setting, const struct types *types,
		      const struct expression *expression, const struct value_type *value)
{
	const char *text = expression->operand;
	bool negative = *text == '-';
	u64 number;
	char *end;

	if (streq(value->name, "pointer")) {
		if (!streq(text, "0") && !streq(text, "NULL"))
			return fail("%s: a pointer can only be compared with NULL", expression->key);
		text = "0";
	}
	errno = 0;
	number = negative ? (u64)strtoll(text, &end, 0) : strtoull(text, &end, 0);
	if (end == text && value->enum_id) {
		if (find_enumerator(types, value->enum_id, text, &number))
			return EXIT_FAILURE;
		negative = streq(value->name, "signed") && (long long)number < 0;
	} else if (end == text || *end || errno || expression->quoted) {
		return fail("%s: the value must be a whole number, such as 4096, -1 or 0x40",
			    expression->key);
	}
	if (!fits(expression, value, number, negative && number))
		return fail("%s: that is out of range, since the value is %s and has %u bits",
			    expression->key, value->name, value->bits);
	xappendf(setting, negative ? ";value=%lld" : ";value=%llu", number);
	return 0;
}

static int put_comparison(char **setting, const struct types *types,
			  const struct expression *expression, const struct value_type *value)
{
	bool is_text = streq(value->name, "text");

	if ((is_text || streq(value->name, "pointer")) && !streq(expression->op, "==") &&
	    !streq(expression->op, "!="))
		return fail("%s: %s takes only == and !=", expression->key,
			    is_text ? "text" : "a pointer");
	xappendf(setting, ";op=%s", expression->op_name);
	if (!is_text)
		return put_number(setting, types, expression, value);
	if (strlen(expression->operand) > EXPRESSION_MAX_TEXT)
		return fail("text to compare with can have at most %d bytes", EXPRESSION_MAX_TEXT);
	put_text(setting, "value", expression->operand);
	return 0;
}

int resolve_into_setting(const struct expression *expression, char **setting)
{
	struct target target = {};
	struct value_type value;
	struct place place;
	int status;

	status = target_open(&target, expression->rule) ?: resolve_place(&target, expression, &place) ?:
		 find_value_type(&target.types, expression, &place, &value);
	if (!status) {
		xappendf(setting, "%sfunction=%s", *setting ? "\n" : "", target.name);
		if (*target.module)
			put_text(setting, "module", target.module);
		put_text(setting, "key", expression->key);
		put_place(setting, &place, &value);
		if (expression->log2)
			xappendf(setting, ";log2=1");
		if (expression->op)
			status = put_comparison(setting, &target.types, expression, &value);
	}
	target_close(&target);
	return status;
}
