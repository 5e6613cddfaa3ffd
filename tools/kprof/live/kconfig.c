// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <zlib.h>

#include "live/kconfig.h"

/* A distribution's configuration has some 300 KiB. */
#define MAX_BYTES (16 << 20)

static void read_line(struct kconfig *config, const char *line)
{
	char word[128], value;

	if (sscanf(line, " CONFIG_%127[A-Za-z0-9_]=%c", word, &value) == 2 && strchr("ym", value))
		vec_push(&config->options, arena_strdup(&config->arena, word));
	else if (sscanf(line, "# Linux/%*s %127s", word) == 1)
		config->version = arena_strdup(&config->arena, word);
}

/* Returns NULL, or why @path cannot be used. */
static const char *read_file(struct kconfig *config, const char *path)
{
	gzFile file = gzopen(path, "rbe");
	const char *cause = NULL;
	char line[1024];
	int error;

	if (!file)
		return strerror(errno);
	while (gztell(file) <= MAX_BYTES && gzgets(file, line, sizeof(line)))
		read_line(config, line);
	gzerror(file, &error);
	if (error)
		cause = error == Z_ERRNO ? strerror(errno) : "its compressed data is damaged";
	else if (gztell(file) > MAX_BYTES)
		cause = "it is longer than the limit of 16 MiB";
	else if (!config->options.count)
		cause = "it is no kernel configuration: no line reads CONFIG_NAME=y";
	gzclose(file);
	if (cause)
		kconfig_free(config);
	else
		config->path = arena_strdup(&config->arena, path);
	return cause;
}

int kconfig_read(struct kconfig *config, const char *path)
{
	const char *cause = read_file(config, path);

	return cause ? fail("cannot read %s: %s", path, cause) : 0;
}

void kconfig_find(struct kconfig *config, const char *release)
{
	static const char *const places[] = {
		"/proc/config.gz", "/boot/config-%s", "/lib/modules/%s/config",
		"/lib/modules/%s/build/.config",
	};

	for (size_t i = 0; i < ARRAY_SIZE(places) && !config->path; i++) {
		char *path = xasprintf(places[i], release);

		read_file(config, path);
		free(path);
	}
}

bool kconfig_has(const struct kconfig *config, const char *option)
{
	const char *each;

	vec_for_each(each, &config->options) {
		if (streq(each, option))
			return true;
	}
	return false;
}

void kconfig_free(struct kconfig *config)
{
	free(config->options.at);
	arena_free(&config->arena);
	*config = (struct kconfig){};
}
