// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdint.h>

#include "lib/near.h"

#include "../../../module/symbols/naming.h"

#define LONGEST_COMPARED 128
#define FAR SIZE_MAX

/* @name without leading underscores and system call prefixes: "__x64_sys_read" gives "read". */
static const char *stem(const char *name)
{
	static const char *const prefixes[] = {
		"x64_", "ia32_", "arm64_", "se_", "do_", "compat_", "ksys_", "sys_",
	};

	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			name += strlen(prefixes[i]);
	}
	return name;
}

/*
 * The number of insertions, deletions, changes and swaps from @a to @b, or FAR
 * if above @most.
 */
static size_t edit_distance(const char *a, const char *b, size_t most)
{
	size_t m = strlen(a), n = strlen(b), rows[3][LONGEST_COMPARED + 1];

	if (n > LONGEST_COMPARED || m > n + most || n > m + most)
		return FAR;
	for (size_t j = 0; j <= n; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= m; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *second = rows[(i + 1) % 3];
		size_t least = i;

		row[0] = i;
		for (size_t j = 1; j <= n; j++) {
			bool same = tolower((unsigned char)a[i - 1]) ==
				    tolower((unsigned char)b[j - 1]);

			row[j] = min_u64(min_u64(above[j], row[j - 1]) + 1, above[j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = min_u64(row[j], second[j - 2] + 1);
			least = min_u64(least, row[j]);
		}
		if (least > most)
			return FAR;
	}
	return rows[m % 3][n] <= most ? rows[m % 3][n] : FAR;
}

/*
 * Ranks clones and names with the same stem() first, then typos, then names
 * that contain @wanted.
 */
static size_t distance(const char *wanted, const char *name)
{
	size_t length = strlen(wanted), edits;

	if (kp_name_matches(stem(wanted), NULL, stem(name)))
		return 0;
	edits = edit_distance(wanted, name, length < 8 ? 1 : 2);
	if (edits != FAR)
		return 1 + edits;
	if (strlen(stem(wanted)) >= 4 && strstr(name, stem(wanted)))
		return 4 + strlen(name);
	return FAR;
}

void near_offer(struct near *near, const char *name)
{
	size_t far = distance(near->wanted, name), place = 0;

	if (far == FAR)
		return;
	for (; place < near->count && near->best[place].distance <= far; place++) {
		if (streq(near->best[place].name, name))
			return;
	}
	if (place == NEAR_NAMES)
		return;
	near->count = min_u64(near->count + 1, NEAR_NAMES);
	memmove(&near->best[place + 1], &near->best[place],
		(near->count - place - 1) * sizeof(near->best[0]));
	near->best[place].name = name;
	near->best[place].distance = far;
}

char *near_names(const struct near *near)
{
	char *names = xstrdup("");

	for (size_t i = 0; i < near->count; i++) {
		/*
		 * If a clone or a name with the same stem() was found, leave out the
		 * guesses.
		 */
		if (near->best[0].distance || !near->best[i].distance)
			xappendf(&names, "%s%s", i ? ", " : "", near->best[i].name);
	}
	return names;
}
