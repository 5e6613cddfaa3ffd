// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <sys/stat.h>

#include "source/search.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define OPEN_DIRECTORIES 32
#define REFUSALS_SHOWN 3

/*
 * struct candidate - a file that may be a debug file
 * @id: its build id once it has been opened, or "" if it has none; NULL before
 * @given: it is from --symbols, and @by_name: it was not found in a directory
 * @refused: the user has been told that it is of no use
 */
struct candidate {
	char *path, *id;
	bool given, by_name, refused;
};

struct candidates {
	struct candidate **at;
	size_t count, room;
};

/* @refused has the files of the right name that were of no use. */
struct search {
	const char *module, *id;
	struct debug_file *found;
	struct candidates refused;
};

/* Every file that has been considered. nftw() lets its callback have no argument. */
static struct candidates known;
static bool has_additions, walking_given;

static struct candidate *add_candidate(const char *path, bool given)
{
	struct candidate *candidate = xzalloc(sizeof(*candidate));

	candidate->path = xstrdup(path);
	candidate->given = given;
	vec_push(&known, candidate);
	return candidate;
}

static bool has_name(const char *path, const char *pattern)
{
	return !fnmatch(pattern, basename(path), FNM_EXTMATCH);
}

static int visit(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if ((type == FTW_F || type == FTW_SL) &&
	    has_name(path, "@(vmlinux|vmlinux-*|*.ko|*.ko.@(xz|gz|zst)|*.debug|debuginfo)"))
		add_candidate(path, walking_given);
	return 0;
}

/* Links to directories are not followed, but for @directory itself. */
static int walk(const char *directory, bool given)
{
	char *root = xasprintf("%s/.", directory), *real = realpath(root, NULL);
	int status;

	walking_given = given;
	status = real ? nftw(real, visit, OPEN_DIRECTORIES, FTW_PHYS) : -1;
	free(real);
	free(root);
	return status;
}

void search_add(const char *path)
{
	struct stat status;

	has_additions = true;
	if (stat(path, &status) || (S_ISDIR(status.st_mode) && walk(path, true)))
		exit(fail("--symbols: cannot read %s: %s", path, strerror(errno)));
	if (!S_ISDIR(status.st_mode))
		add_candidate(path, true)->by_name = true;
}

bool search_has_additions(void)
{
	return has_additions;
}

/* Whether the file at @path is called as that of @module would be, where "-" stands for "_". */
static bool is_named_for(const char *path, const char *module)
{
	const char *name = basename(path);

	if (!*module)
		return starts_with(name, "vmlinux");
	for (; *module; module++, name++) {
		if (*name != *module && (*name != '-' || *module != '_'))
			return false;
	}
	return starts_with(name, ".ko");
}

static struct debug_file *open_candidate(struct candidate *candidate)
{
	struct debug_file *file = debug_file_open(candidate->path);

	if (!candidate->id)
		candidate->id = xstrdup(file ? debug_file_id(file) : "");
	return file;
}

static void try_candidate(struct search *search, struct candidate *candidate)
{
	struct debug_file *file = NULL;

	if (search->found)
		return;
	if (!candidate->id || streq(candidate->id, search->id))
		file = open_candidate(candidate);
	if (file && streq(debug_file_id(file), search->id) && debug_file_load(file)) {
		search->found = file;
		return;
	}
	debug_file_close(file);
	/* A distribution's stripped module is no news, and nor is a file that does not exist. */
	if (streq(candidate->id, search->id) ? candidate->given :
	    is_named_for(candidate->path, search->module) && (*candidate->id || candidate->given))
		vec_push(&search->refused, candidate);
}

__printf(2, 3) static void try_path(struct search *search, const char *format, ...)
{
	struct candidate *candidate, *same = NULL;
	va_list args;
	char *path;

	va_start(args, format);
	path = xvasprintf(format, args);
	va_end(args);
	vec_for_each(candidate, &known) {
		if (streq(candidate->path, path))
			same = candidate;
	}
	try_candidate(search, same ?: add_candidate(path, false));
	free(path);
}

static void try_named(struct search *search, bool given)
{
	struct candidate *candidate;

	vec_for_each(candidate, &known) {
		if (candidate->given == given && is_named_for(candidate->path, search->module))
			try_candidate(search, candidate);
	}
}

/* A file may have been renamed. Unpacking every module of a kernel would take minutes. */
static void try_renamed(struct search *search)
{
	struct candidate *candidate;

	vec_for_each(candidate, &known) {
		if (candidate->given && !is_named_for(candidate->path, search->module) &&
		    (candidate->by_name || !has_name(candidate->path, "*.ko.@(xz|gz|zst)")))
			try_candidate(search, candidate);
	}
}

/* The places of debug packages' links, and of what debuginfod-find has fetched. */
static void try_by_id(struct search *search)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	try_path(search, DEBUG_ROOT "/.build-id/%.2s/%s.debug", search->id, search->id + 2);
	if (cache || home)
		try_path(search, "%s%s/debuginfod_client/%s/debuginfo", cache ?: home,
			 cache ? "" : "/.cache", search->id);
}

static void try_kernel(struct search *search, const char *release)
{
	static const char *const places[] = {
		DEBUG_ROOT "/boot/vmlinux-%s", DEBUG_ROOT "/lib/modules/%s/vmlinux",
		"/lib/modules/%s/build/vmlinux", "/boot/vmlinux-%s",
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		try_path(search, places[i], release);
}

/* Where depmod says that the module is installed, and the same place in the build tree. */
static void try_installed(struct search *search, const char *release)
{
	char *list = xasprintf("/lib/modules/%s/modules.dep", release), *line = NULL;
	FILE *file = fopen(list, "re");
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0) {
		*strchrnul(line, ':') = '\0';
		if (!is_named_for(line, search->module))
			continue;
		/* Distributions strip what they compress, and unpacking it takes a while. */
		if (!starts_with(line, "kernel/") || has_name(line, "*.ko"))
			try_path(search, "/lib/modules/%s/%s", release, line);
		if (starts_with(line, "kernel/")) {
			strstr(basename(line), ".ko")[strlen(".ko")] = '\0';
			try_path(search, "/lib/modules/%s/build/%s", release, line + strlen("kernel/"));
		}
	}
	if (file)
		fclose(file);
	free(line);
	free(list);
}

static void try_module(struct search *search, const char *release)
{
	static char *walked;
	char *package = xasprintf(DEBUG_ROOT "/lib/modules/%s", release);

	if (!walked || !streq(walked, package))
		walk(package, false);
	free(walked);
	walked = package;
	try_named(search, false);
	if (!search->found)
		try_installed(search, release);
}

/* Whoever builds a driver or a kernel often runs kprof in that directory. */
static void try_current_directory(struct search *search)
{
	char *dashed = xstrdup(search->module);

	for (char *at = dashed; (at = strchr(at, '_'));)
		*at = '-';
	try_path(search, *dashed ? "./%s.ko" : "./vmlinux%s", search->module);
	try_path(search, *dashed ? "./%s.ko" : "./vmlinux%s", dashed);
	free(dashed);
}

static void explain_refusals(const struct search *search)
{
	const char *name = *search->module ? search->module : "the kernel";
	struct candidate *candidate;
	size_t shown = 0;

	vec_for_each(candidate, &search->refused) {
		if (candidate->refused || shown++ >= REFUSALS_SHOWN)
			continue;
		candidate->refused = true;
		if (streq(candidate->id, search->id))
			note("refused %s: it is the right build of %s, but has no debug information",
			     candidate->path, name);
		else
			note("refused %s: it does not match %s as recorded. Its build id is %s, not %s",
			     candidate->path, name, *candidate->id ? candidate->id : "missing",
			     search->id);
	}
}

struct debug_file *search_debug_file(const char *release, const char *module, const char *id)
{
	struct search search = { module, id };

	/* All three are from a dump, which must not lead the search elsewhere. */
	if (strlen(id) < 4 || id[strspn(id, "0123456789abcdef")] || strchr(module, '/'))
		return NULL;
	try_named(&search, true);
	try_by_id(&search);
	if (!search.found && *release && *release != '.' && !strchr(release, '/'))
		(*module ? try_module : try_kernel)(&search, release);
	try_current_directory(&search);
	try_renamed(&search);
	if (!search.found)
		explain_refusals(&search);
	free(search.refused.at);
	return search.found;
}

static bool has_build(const struct profile *profile, const char *id)
{
	const struct build *build;
	const struct site *site;

	vec_for_each(build, &profile->builds) {
		if (streq(build->id, id))
			return true;
	}
	vec_for_each(site, &profile->sites) {
		if (streq(site->build, id))
			return true;
	}
	return false;
}

void search_refuse_strangers(const struct profile *profile)
{
	struct candidate *candidate;

	vec_for_each(candidate, &known) {
		if (!candidate->by_name || candidate->refused)
			continue;
		if (!candidate->id)
			debug_file_close(open_candidate(candidate));
		if (*candidate->id && has_build(profile, candidate->id))
			continue;
		candidate->refused = true;
		note("refused %s: %s", candidate->path,
		     *candidate->id ? "its build id does not match anything that was recorded" :
				      "it is not an ELF file with a build id");
	}
}
