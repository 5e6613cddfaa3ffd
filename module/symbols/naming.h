/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a function can be called. kprof includes this file too, so that a name means the same in
 * a rule and in each of its commands. Include the declarations of bool and of the string
 * functions first.
 */
#ifndef KP_SYMBOLS_NAMING_H
#define KP_SYMBOLS_NAMING_H

/* In a rule, the module of the kernel's own functions. Elsewhere theirs is "". */
#define KP_KERNEL_MODULE	"vmlinux"
/* The kernel's limit for a symbol, with its NUL. */
#define KP_SYMBOL_SIZE		512

/* Whether @text matches the shell's @pattern. */
typedef bool kp_glob_fn(const char *pattern, const char *text);

static inline bool kp_is_wildcard(char c)
{
	return c == '*' || c == '?' || c == '[';
}

static inline bool kp_is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

static inline bool kp_name_ends_with(const char *name, size_t length, const char *suffix)
{
	return length > strlen(suffix) && !memcmp(name + length - strlen(suffix), suffix, strlen(suffix));
}

/*
 * Takes the last suffix that the build has added off the first @length bytes of @name, and
 * returns the length that is left, or 0 if there is none. The compiler numbers its clones, as in
 * "f.isra.0", and the allocators have "_noprof" since Linux 6.10. "f.cold" is no function, and
 * stays as it is.
 */
static inline size_t kp_name_shorten(const char *name, size_t length)
{
	static const char *const clones[] = {
		".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".specialized.", NULL,
	};
	size_t i, end = length;

	while (end && name[end - 1] >= '0' && name[end - 1] <= '9')
		end--;
	for (i = 0; end < length && clones[i]; i++)
		if (kp_name_ends_with(name, end, clones[i]))
			return end - strlen(clones[i]);
	return kp_name_ends_with(name, length, "_noprof") ? length - strlen("_noprof") : 0;
}

/* The length of the name that the source code calls @name by. */
static inline size_t kp_name_stem(const char *name)
{
	size_t shorter, length = strlen(name);

	while ((shorter = kp_name_shorten(name, length)))
		length = shorter;
	return length;
}

/* Whether @wanted means @name, with or without its suffixes. @glob is NULL unless it is a pattern. */
static inline bool kp_name_matches(const char *wanted, kp_glob_fn *glob, const char *name)
{
	char shorter[KP_SYMBOL_SIZE];
	size_t length = 0;

	/* A pattern is tried on every function, and most differ before its first wildcard. */
	for (; wanted[length] && !kp_is_wildcard(wanted[length]); length++)
		if (wanted[length] != name[length])
			return false;
	length = strlen(name);
	if (glob ? glob(wanted, name) : !strcmp(wanted, name))
		return true;
	while ((length = kp_name_shorten(name, length)) && length < sizeof(shorter)) {
		memcpy(shorter, name, length);
		shorter[length] = '\0';
		if (glob ? glob(wanted, shorter) : !strcmp(wanted, shorter))
			return true;
	}
	return false;
}

/*
 * Whether what follows ":mod:" in a rule means @module. As in ftrace, "!" turns it round, and no
 * pattern matches the kernel itself, so "!*" and "!" mean just that.
 */
static inline bool kp_module_matches(const char *wanted, kp_glob_fn *glob, const char *module)
{
	bool negated = *wanted == '!';

	wanted += negated;
	if (!*module)
		return negated != !strcmp(wanted, KP_KERNEL_MODULE);
	return negated != (!*wanted || glob(wanted, module));
}

/*
 * Whether a rule that takes out @alias takes out its function. A system call without arguments
 * is its own 32-bit entry too, and "!__ia32_*" is not meant to drop it.
 */
static inline bool kp_alias_excludes(const char *alias)
{
	return strncmp(alias, "__ia32_", strlen("__ia32_"));
}

#endif
