// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "kcompat/compat.h"
#include "choice.h"
#include "probes.h"

const struct kp_backend *const kp_backends[] = {
#ifdef KP_HAVE_FAST_BACKEND
	&kp_ftrace_backend,
#endif
#ifdef KP_HAVE_FPROBE_BACKEND
	&kp_fprobe_backend,
#endif
#ifdef CONFIG_KRETPROBES
	&kp_kretprobe_backend,
#endif
	NULL
};

static const struct {
	const char *name;
	const char *needs;
} requirements[] = {
	{ "ftrace", "x86-64 and CONFIG_DYNAMIC_FTRACE_WITH_ARGS, or arm64 and CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS" },
	{ "fprobe", "CONFIG_FPROBE and Linux 6.5 or later" },
	{ "kretprobe", "CONFIG_KPROBES and CONFIG_KRETPROBES" },
};

static const char *why_unusable(const struct kp_backend *backend)
{
	return backend->unusable ? backend->unusable() : NULL;
}

static const struct kp_backend *find_best(struct kp_error *err)
{
	const struct kp_backend *const *each, *unproven = NULL;

	for (each = kp_backends; *each; each++) {
		if (why_unusable(*each))
			continue;
		if (!(*each)->unproven || !(*each)->unproven())
			return *each;
		unproven = unproven ?: *each;
	}
	if (unproven)
		return unproven;
	return ERR_PTR(kp_fail(err, -EOPNOTSUPP,
			       "no back end works here: the kernel needs CONFIG_FPROBE or CONFIG_KRETPROBES"));
}

/* Returns an ERR_PTR(), with the cause in @err, if there is none or it is unsafe. */
const struct kp_backend *kp_backend_find(const char *name, struct kp_error *err)
{
	const struct kp_backend *const *each;
	size_t i;

	if (!strcmp(name, "auto"))
		return find_best(err);

	for (each = kp_backends; *each; each++) {
		if (strcmp(name, (*each)->name))
			continue;
		if (!why_unusable(*each))
			return *each;
		return ERR_PTR(kp_fail(err, -EOPNOTSUPP, "the %s back end is unsafe here: %s",
				       name, why_unusable(*each)));
	}
	for (i = 0; i < ARRAY_SIZE(requirements); i++) {
		if (!strcmp(name, requirements[i].name))
			return ERR_PTR(kp_fail(err, -EOPNOTSUPP, "the %s back end needs %s", name,
					       requirements[i].needs));
	}
	return ERR_PTR(kp_fail(err, -EINVAL,
			       "no back end is called %s: choose auto, ftrace, fprobe or kretprobe",
			       name));
}

u64 kp_backends_missed(void)
{
	const struct kp_backend *const *backend;
	u64 missed = 0;

	for (backend = kp_backends; *backend; backend++)
		if ((*backend)->missed)
			missed += (*backend)->missed();
	return missed;
}
