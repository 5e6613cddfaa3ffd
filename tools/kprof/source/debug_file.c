// SPDX-License-Identifier: GPL-2.0
/* Opens the file, and turns the names in a dump into addresses for units.c. */
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/debug_file.h"
#include "source/units.h"

/* The kernel takes a function to end where the next symbol starts, so its sizes have padding. */
#define MAX_PADDING 64
/* A function's size in a dump counts from its ftrace site, and stops at this. */
#define MAX_SITE_OFFSET 16
#define MAX_FUNCTION_SIZE 0xffff

/*
 * struct symbol - a function in the file's symbol table
 * @transient: it is init or exit code
 * @twin: the next of the same name, in the order of the dump's instances
 */
struct symbol {
	Dwarf_Addr address;
	u64 size;
	bool transient;
	struct symbol *twin;
};

struct debug_file {
	Dwfl *dwfl;
	Dwfl_Module *module;
	char *id;
	struct units *units;
	struct map symbols;
	struct arena arena;
};

/* libdwfl's own search would ask the debuginfod servers in $DEBUGINFOD_URLS. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file_name, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_nothing,
	.section_address = dwfl_offline_section_address,
};

static int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

struct debug_file *debug_file_open(const char *path)
{
	int length, fd = open_regular(path);
	const unsigned char *bytes;
	struct debug_file *file;
	GElf_Addr unused;

	if (fd < 0)
		return NULL;
	file = xzalloc(sizeof(*file));
	file->dwfl = dwfl_begin(&callbacks);
	if (!file->dwfl)
		exit(fail("out of memory"));
	/* On success, libdwfl owns the descriptor. */
	file->module = dwfl_report_offline(file->dwfl, "", path, fd);
	if (!file->module) {
		close(fd);
		debug_file_close(file);
		return NULL;
	}
	dwfl_report_end(file->dwfl, NULL, NULL);
	length = dwfl_module_build_id(file->module, &bytes, &unused);
	for (int i = 0; i < length; i++)
		xappendf(&file->id, "%02x", bytes[i]);
	return file;
}

void debug_file_close(struct debug_file *file)
{
	if (!file)
		return;
	units_free(file->units);
	dwfl_end(file->dwfl);
	map_free(&file->symbols);
	arena_free(&file->arena);
	free(file->id);
	free(file);
}

const char *debug_file_id(const struct debug_file *file)
{
	return file->id ?: "";
}

static bool is_transient(Elf *elf, GElf_Word section)
{
	const char *name;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(elf_getscn(elf, section), &header))
		return false;
	name = elf_strptr(elf, names, header.sh_name);
	return name && (starts_with(name, ".init") || starts_with(name, ".exit"));
}

static void add_symbol(struct debug_file *file, const char *name, struct symbol symbol)
{
	struct symbol **link = (struct symbol **)map_slot_text(&file->symbols, 0, name, "");

	while (*link && ((*link)->transient != symbol.transient ? symbol.transient :
			 (*link)->address < symbol.address))
		link = &(*link)->twin;
	symbol.twin = *link;
	*link = memcpy(arena_alloc(&file->arena, sizeof(symbol)), &symbol, sizeof(symbol));
}

bool debug_file_load(struct debug_file *file)
{
	Dwarf_Addr bias, address;
	Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);
	int count = dwarf ? dwfl_module_getsymtab(file->module) : 0;

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Sym entry;
		Elf *elf;
		const char *name = dwfl_module_getsym_info(file->module, i, &entry, &address,
							   &section, &elf, NULL);

		if (name && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
			add_symbol(file, name, (struct symbol){ address - bias, entry.st_size,
								is_transient(elf, section) });
	}
	if (file->symbols.count)
		file->units = units_new(dwarf);
	return file->units;
}

/* Whether the kernel could have given @symbol this @size. */
static bool has_size(const struct symbol *symbol, u64 size)
{
	return size >= min_u64(sat_sub(symbol->size, MAX_SITE_OFFSET), MAX_FUNCTION_SIZE) &&
	       size <= symbol->size + MAX_PADDING;
}

/*
 * Static functions can share a name. Returns the only one of them that has this @size, or else
 * the one that is @instance, if that has it. The size is needed because instances do not count
 * the functions that ftrace cannot hook.
 */
static const struct symbol *find_symbol(const struct debug_file *file, const char *name, u64 size,
					u64 instance)
{
	const struct symbol *symbol = map_get_text(&file->symbols, 0, name, ""), *fitting = NULL;
	u64 position = 0, fits = 0;

	if (!symbol || !symbol->twin)
		return symbol;
	for (; symbol; symbol = symbol->twin, position++) {
		if (!has_size(symbol, size))
			continue;
		if (position == instance)
			return symbol;
		fitting = symbol;
		fits++;
	}
	return fits == 1 ? fitting : NULL;
}

void debug_file_place_function(struct debug_file *file, struct function *function,
			       struct arena *arena)
{
	const struct symbol *symbol = find_symbol(file, function->name, function->size,
						  function->instance);

	if (!symbol)
		return;
	function->source = units_definition(file->units, symbol->address, arena);
	function->inlined_in = units_inlined_in(file->units, symbol->address, arena);
}

/* The instance of the function @name if that is the last on the path of @site, or U64_MAX. */
static u64 instance_on_path(const struct site *site, const char *name)
{
	const struct function *last = site->node ? site->node->function : NULL;

	return last && streq(last->name, name) && streq(last->module, site->module) ?
	       last->instance : U64_MAX;
}

void debug_file_place_site(struct debug_file *file, struct site *site, struct arena *arena)
{
	char *name = xstrdup(site->at), *plus = strchrnul(name, '+');
	u64 offset = strtoull(plus, NULL, 16);
	const struct symbol *symbol;

	*plus = '\0';
	symbol = find_symbol(file, name, site->size, instance_on_path(site, name));
	/* A site is a return address. That is past the call, and often on the next line. */
	if (symbol && offset <= symbol->size)
		site->source = units_line(file->units, symbol->address + sat_sub(offset, 1), arena);
	free(name);
}
