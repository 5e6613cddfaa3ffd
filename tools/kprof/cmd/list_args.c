// SPDX-License-Identifier: GPL-2.0
#include "cmd/list_args.h"
#include "live/resolve.h"

static const struct column columns[] = {
	{ "expression", "expression", CELL_TEXT },
	{ "position", "or", CELL_TEXT },
	{ "kind", "gives", CELL_TEXT },
	{ "type", "type", CELL_TEXT },
};

/* @position is "argN" or "". @kind replaces that of the type, unless it is NULL. */
static void add_row(struct table *table, struct types *types, const char *name,
		    const char *position, const char *kind, u32 id)
{
	kind = kind ?: resolve_kind(types, id);
	kind = kind ?: btf_is_composite(types_stripped(types, id)) ? "fields" : "nothing";
	table_add(table, TEXT(table_keep(table, name)), TEXT(position), TEXT(kind),
		  TEXT(table_keep(table, types_declare(types, id, ""))));
}

/* A row for each field of @holder, if it is a struct or points to one. */
static void add_fields(struct table *table, struct types *types, const char *holder, u32 id)
{
	const struct btf_type *type = types_stripped(types, id);
	struct type_fields fields = types_fields(types, btf_is_ptr(type) ? type->type : id);
	struct type_field field;

	vec_for_each(field, &fields)
		add_row(table, types, arena_printf(&table->arena, "%s%s%s", holder,
						   btf_is_ptr(type) ? "->" : ".", field.name),
			"", NULL, field.type);
	free(fields.at);
}

/* The arguments and the result, and then their fields. */
static void add_function(struct table *table, struct target *target)
{
	struct types *types = &target->types;
	const struct btf_type *prototype = btf__type_by_id(types->btf, target->prototype);
	const struct btf_param *params = btf_params(prototype);
	bool has_result = prototype->type && btf__resolve_size(types->btf, prototype->type) <= 8;
	/* The "..." of a variadic function is a last parameter with no type. */
	u32 count = btf_vlen(prototype) - (btf_vlen(prototype) && !params[btf_vlen(prototype) - 1].type);

	for (u32 i = 0; i < count; i++) {
		bool readable = target_register(target, i) >= 0;

		add_row(table, types, btf__name_by_offset(types->btf, params[i].name_off),
			readable ? arena_printf(&table->arena, "arg%u", i + 1) : "",
			readable ? NULL : "nothing", params[i].type);
	}
	if (has_result)
		add_row(table, types, "ret", "", NULL, prototype->type);
	for (u32 i = 0; i < count && target_register(target, i) >= 0; i++)
		add_fields(table, types, btf__name_by_offset(types->btf, params[i].name_off),
			   params[i].type);
	if (has_result)
		add_fields(table, types, "ret", prototype->type);
}

static void add_registers(struct table *table)
{
	for (int i = 0; i <= ARGUMENT_REGISTERS; i++)
		table_add(table, TEXT(i == RESULT_REGISTER ? "ret" :
					arena_printf(&table->arena, "arg%d", i + 1)),
			  TEXT(""), TEXT("number"), TEXT("a whole register"));
}

static int fill(struct table *table, struct target *target, const struct expression *expression)
{
	struct place place;

	if (expression->root && resolve_place(target, expression, &place))
		return EXIT_FAILURE;
	if (!target->prototype) {
		add_registers(table);
	} else if (!expression->root) {
		add_function(table, target);
	} else {
		add_row(table, &target->types, expression->key, "", NULL, place.type);
		add_fields(table, &target->types, expression->key, place.type);
	}
	return 0;
}

static void print(struct page *page, struct target *target, struct table *table)
{
	const char *signature = !target->prototype ? "" :
				types_declare(&target->types, target->prototype, target->name);

	if (page->style == STYLE_JSON) {
		json_string(page_json_begin(page), "name", target->name);
		json_string(&page->json, "module", target->module);
		json_string(&page->json, "signature", signature);
	} else if (page->style == STYLE_TEXT) {
		if (*signature)
			page_remark(page, "%s", signature);
		else
			page_remark(page, "BTF does not describe %s.", target->name);
		putc('\n', page->out);
	}
	page_table(page, table);
	if (page->style == STYLE_JSON)
		json_end(&page->json);
	else if (page->style == STYLE_TEXT && *signature)
		printf("\nFor the fields further down: kprof list --args '%s:EXPRESSION'\n",
		       target->name);
}

int list_args(struct page *page, const struct expression *expression)
{
	struct table table = TABLE("expressions", columns);
	struct target target = {};
	int status = target_open(&target, expression->rule) ?: fill(&table, &target, expression);

	if (!status)
		print(page, &target, &table);
	table_free(&table);
	target_close(&target);
	return status;
}
