// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "source/units.h"

/* Limits the walks over entries, which a damaged file could nest or link without end. */
#define MAX_NESTING 200

/* Some addresses, and the unit or the function whose code they hold. */
struct span {
	Dwarf_Addr low, high;
	Dwarf_Die die;
};

/* Sorted by address. */
struct spans {
	struct span *at;
	size_t count, room;
};

/*
 * struct unit - a compilation unit that has been asked about
 * @directory: where the compiler ran, or ""
 * @bodies: its functions' code
 * @inliners: by origin_of() an inlined function, its &struct inliner
 * @scanned: @inliners has been filled
 */
struct unit {
	Dwarf_Die die;
	const char *directory;
	struct spans bodies;
	struct map inliners;
	bool scanned;
};

/*
 * @code is made from the units' own ranges, since Clang emits no .debug_aranges. @by_offset
 * and @read both have each &struct unit.
 */
struct units {
	struct spans code;
	struct map by_offset;
	VEC(struct unit *) read;
	struct arena arena;
};

#define for_each_child(child, parent)						\
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))

static void add_spans(struct spans *spans, Dwarf_Die *die)
{
	struct span span = { .die = *die };
	ptrdiff_t next = 0;
	Dwarf_Addr base;

	while ((next = dwarf_ranges(die, next, &base, &span.low, &span.high)) > 0) {
		if (span.low < span.high)
			vec_push(spans, span);
	}
}

static int compare_spans(const void *a, const void *b)
{
	return compare_u64(((const struct span *)a)->low, ((const struct span *)b)->low);
}

static int compare_address(const void *key, const void *item)
{
	Dwarf_Addr address = *(const Dwarf_Addr *)key;
	const struct span *span = item;

	return address < span->low ? -1 : address >= span->high;
}

static Dwarf_Die *find_span(const struct spans *spans, Dwarf_Addr address)
{
	struct span *span = spans->count ? bsearch(&address, spans->at, spans->count, sizeof(*span),
						   compare_address) : NULL;

	return span ? &span->die : NULL;
}

struct units *units_new(Dwarf *dwarf)
{
	struct units *units = xzalloc(sizeof(*units));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		add_spans(&units->code, &die);
	vec_sort(&units->code, compare_spans);
	if (units->code.count)
		return units;
	free(units);
	return NULL;
}

void units_free(struct units *units)
{
	struct unit *unit;

	if (!units)
		return;
	vec_for_each(unit, &units->read) {
		free(unit->bodies.at);
		map_free(&unit->inliners);
	}
	free(units->read.at);
	free(units->code.at);
	map_free(&units->by_offset);
	arena_free(&units->arena);
	free(units);
}

static struct unit *find_unit(struct units *units, Dwarf_Addr address)
{
	Dwarf_Die child, *die = find_span(&units->code, address);
	Dwarf_Attribute attribute;
	struct unit *unit;
	void **slot;

	if (!die)
		return NULL;
	slot = map_slot(&units->by_offset, dwarf_dieoffset(die));
	if (*slot)
		return *slot;
	unit = arena_alloc(&units->arena, sizeof(*unit));
	*slot = unit;
	vec_push(&units->read, unit);
	unit->die = *die;
	unit->directory = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute)) ?: "";
	for_each_child(&child, die) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_spans(&unit->bodies, &child);
	}
	vec_sort(&unit->bodies, compare_spans);
	return unit;
}

/* What follows @directory in @path, or NULL if @path is not below it. */
static const char *below(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return length && starts_with(path, directory) && path[length] == '/' ? path + length + 1 : NULL;
}

/*
 * Joins @name to the compiler's directory, and takes out each "./". If that directory is relative,
 * as in Debian's kernels, the build has hidden where it ran, and @name is of more use without it.
 */
static char *full_path(const struct unit *unit, const char *name, struct arena *arena)
{
	char *path, *dot;

	if (*unit->directory != '/')
		path = arena_strdup(arena, below(name, unit->directory) ?: name);
	else if (*name != '/')
		path = arena_printf(arena, "%s/%s", unit->directory, name);
	else
		path = arena_strdup(arena, name);
	while ((dot = strstr(path, "/./")))
		memmove(dot, dot + 2, strlen(dot + 2) + 1);
	return path;
}

/* The path within the tree that was built, or else the file's name with its directory's. */
static const char *short_path(const struct unit *unit, const char *path)
{
	const char *inside = *path == '/' ? below(path, unit->directory) : path;
	const char *start = path + strlen(path);
	int slashes = 0;

	while (inside && starts_with(inside, "../"))
		inside += strlen("../");
	if (inside)
		return inside;
	while (start > path && (start[-1] != '/' || ++slashes < 2))
		start--;
	return start;
}

static struct source *new_source(const struct unit *unit, const char *file, u64 line,
				 Dwarf_Die *function, struct arena *arena)
{
	struct source *source;

	if (!file || !line)
		return NULL;
	source = arena_alloc(arena, sizeof(*source));
	source->file = full_path(unit, file, arena);
	source->short_file = short_path(unit, source->file);
	source->line = line;
	source->function = arena_strdup(arena, (function ? dwarf_diename(function) : NULL) ?: "");
	return source;
}

static struct source *from_line_table(struct unit *unit, Dwarf_Addr address, Dwarf_Die *function,
				      struct arena *arena)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return NULL;
	return new_source(unit, dwarf_linesrc(row, NULL, NULL), line, function, arena);
}

/* The place that two attributes of @die give, such as DW_AT_call_file and DW_AT_call_line. */
static struct source *from_attributes(struct unit *unit, Dwarf_Die *die, int file_key, int line_key,
				      Dwarf_Die *function, struct arena *arena)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	Dwarf_Die owner;

	/* After link-time optimisation, the attribute may be another unit's, as is then the file. */
	if (dwarf_formudata(dwarf_attr_integrate(die, line_key, &attribute), &line) ||
	    dwarf_formudata(dwarf_attr_integrate(die, file_key, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&owner, &files, NULL))
		return NULL;
	return new_source(unit, dwarf_filesrc(files, file, NULL, NULL), line, function, arena);
}

/*
 * How far after a function's symbol its debug information may begin. On arm64, GCC leaves out
 * ftrace's two no-ops, and a landing pad before them.
 */
static const int body_offsets[] = { 0, 8, 12 };

const struct source *units_definition(struct units *units, Dwarf_Addr address, struct arena *arena)
{
	struct source *source = NULL;
	Dwarf_Die *body = NULL;
	struct unit *unit;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(body_offsets) && !body; i++) {
		unit = find_unit(units, address + body_offsets[i]);
		body = unit ? find_span(&unit->bodies, address + body_offsets[i]) : NULL;
	}
	if (body)
		source = from_attributes(unit, body, DW_AT_decl_file, DW_AT_decl_line, body, arena);
	if (source)
		return source;
	/* Assembly has only the line table. */
	unit = find_unit(units, address);
	return unit ? from_line_table(unit, address, body, arena) : NULL;
}

static bool holds_code(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine || dwarf_tag(die) == DW_TAG_lexical_block;
}

/* Moves @scope to its child that has @address. Returns false if none has. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		if (holds_code(&child) && dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* Whether @source is in one of the kernel's headers, and not in one beside the unit's own file. */
static bool is_kernel_header(struct unit *unit, const struct source *source, struct arena *arena)
{
	char *own = full_path(unit, dwarf_diename(&unit->die) ?: "", arena);

	*(strrchr(own, '/') ?: own) = '\0';
	return strstr(source->file, "include/") && !below(source->file, own);
}

const struct source *units_line(struct units *units, Dwarf_Addr address, struct arena *arena)
{
	struct unit *unit = find_unit(units, address);
	Dwarf_Die *body = unit ? find_span(&unit->bodies, address) : NULL, function, scope;
	struct source *source, *caller = NULL;

	if (!body)
		return unit ? from_line_table(unit, address, NULL, arena) : NULL;
	function = *body;
	scope = *body;
	for (int depth = 0; depth < MAX_NESTING && enter_scope(&scope, address); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		source = from_attributes(unit, &scope, DW_AT_call_file, DW_AT_call_line, &function,
					 arena);
		if (source) {
			source->caller = caller;
			caller = source;
		}
		function = scope;
	}
	source = from_line_table(unit, address, &function, arena);
	if (source)
		source->caller = caller;
	else
		source = caller;
	/* The line that asked is the one that calls kmalloc(), not one inside <linux/slab.h>. */
	while (source && source->caller && is_kernel_header(unit, source, arena))
		source = source->caller;
	return source;
}

/* The offset of the entry of which @die is a copy, be it inlined, a clone or out of line. */
static Dwarf_Off origin_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (int depth = 0; depth < MAX_NESTING; depth++) {
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die))
			break;
	}
	return dwarf_dieoffset(&die);
}

/* A list of the functions that have copies of one function. */
struct inliner {
	const char *name;
	struct inliner *next;
};

static void note_inliner(struct units *units, struct unit *unit, Dwarf_Off origin, const char *name)
{
	struct inliner **link = (struct inliner **)map_slot(&unit->inliners, origin);

	for (; *link; link = &(*link)->next) {
		if (streq((*link)->name, name))
			return;
	}
	*link = arena_alloc(&units->arena, sizeof(**link));
	(*link)->name = name;
}

static void scan_scope(struct units *units, struct unit *unit, Dwarf_Die *body, Dwarf_Die *scope,
		       int depth)
{
	Dwarf_Die child;

	for_each_child(&child, scope) {
		if (!holds_code(&child) || depth == MAX_NESTING)
			continue;
		/* The compiler may split a function, and then inline one part into the other. */
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
		    origin_of(child) != origin_of(*body))
			note_inliner(units, unit, origin_of(child), dwarf_diename(body) ?: "?");
		scan_scope(units, unit, body, &child, depth + 1);
	}
}

/* Only its own unit is searched: without link-time optimisation, no other can inline it. */
const char *units_inlined_in(struct units *units, Dwarf_Addr address, struct arena *arena)
{
	struct unit *unit = find_unit(units, address);
	Dwarf_Die *body = unit ? find_span(&unit->bodies, address) : NULL;
	const struct inliner *inliner;
	const char *result;
	char *names = NULL;
	struct span span;

	/* The body of a function that is also inlined refers to an entry that all copies share. */
	if (!body || !dwarf_hasattr(body, DW_AT_abstract_origin))
		return body ? "" : NULL;
	if (!unit->scanned) {
		vec_for_each(span, &unit->bodies)
			scan_scope(units, unit, &span.die, &span.die, 0);
	}
	unit->scanned = true;
	for (inliner = map_get(&unit->inliners, origin_of(*body)); inliner; inliner = inliner->next)
		xappendf(&names, "%s%s", names ? ", " : "", inliner->name);
	result = arena_strdup(arena, names ?: "");
	free(names);
	return result;
}
