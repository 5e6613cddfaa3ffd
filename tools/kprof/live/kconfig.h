/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel's configuration, as in /boot/config-RELEASE. */
#ifndef KPROF_KCONFIG_H
#define KPROF_KCONFIG_H

#include "lib/util.h"

/*
 * struct kconfig - a configuration; all zeroes is none
 * @path: the file that it came from
 * @version: the kernel's version, from the file's heading, or NULL
 * @options: those that are y or m, without "CONFIG_"
 */
struct kconfig {
	const char *path, *version;
	VEC(const char *) options;
	struct arena arena;
};

/* Reads @path, gzipped or not. On failure it prints the cause. */
int kconfig_read(struct kconfig *config, const char *path);
/* Reads the configuration of the running kernel, @release, if it is in a usual place. */
void kconfig_find(struct kconfig *config, const char *release);

bool kconfig_has(const struct kconfig *config, const char *option);
void kconfig_free(struct kconfig *config);

#endif
