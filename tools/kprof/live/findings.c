// SPDX-License-Identifier: GPL-2.0
/*
 * Until the module is loaded, its choices have to be foreseen. So this repeats the conditions
 * of module/kcompat/compat.h and module/arch/ARCH/support.c: change them together.
 */
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "live/findings.h"
#include "live/live.h"

#define VERSION(major, minor) ((major) * 1000 + (minor))
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define FEW_FUNCTIONS "It takes at most 2,000 functions, so give -f with a command or --under. "

void findings_add(struct findings *findings, const char *name, enum verdict verdict,
		  const char *remedy, const char *format, ...)
{
	struct finding *finding = arena_alloc(&findings->arena, sizeof(*finding));
	va_list args;
	char *found;

	va_start(args, format);
	found = xvasprintf(format, args);
	va_end(args);
	*finding = (struct finding){ name, arena_strdup(&findings->arena, found), remedy, verdict };
	vec_push(&findings->all, finding);
	free(found);
}

void findings_free(struct findings *findings)
{
	free(findings->all.at);
	arena_free(&findings->arena);
}

/* The start of a small file, or "" if it cannot be read. It lasts as long as @findings. */
static char *text_of(struct findings *findings, const char *path)
{
	char *text = arena_alloc(&findings->arena, 256);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, 255);

	if (length > 0 && text[length - 1] == '\n')
		text[length - 1] = '\0';
	if (fd >= 0)
		close(fd);
	return text;
}

/* The choice that a file such as "none [integrity] confidentiality" has marked, or "". */
static const char *choice_of(struct findings *findings, const char *path)
{
	char *choice = strchr(text_of(findings, path), '[');

	return choice ? strtok(choice, "[]") ?: "" : "";
}

/* 0 if @release does not begin with one. */
static unsigned int version_of(const char *release)
{
	unsigned short major, minor;

	return release && sscanf(release, "%hu.%hu", &major, &minor) == 2 ? VERSION(major, minor) : 0;
}

static void judge_version(struct findings *findings, const char *release)
{
	if (!version_of(release))
		findings_add(findings, "kernel", VERDICT_UNKNOWN, "The module needs Linux 6.1 or later.",
			     "its version is not given");
	else if (version_of(release) < VERSION(6, 1))
		findings_add(findings, "kernel", VERDICT_BLOCKED, "Install Linux 6.1 or later.",
			     "Linux %s", release);
	else
		findings_add(findings, "kernel", VERDICT_OK, "", "Linux %s", release);
}

static void judge_options(struct findings *findings, const struct kconfig *config)
{
	static const char *const needed[] = {
		"64BIT", "MODULES", "FUNCTION_TRACER", "DYNAMIC_FTRACE", "TRACEPOINTS", "KALLSYMS",
		"SYSFS", "PROC_FS", "NET",
	};
	char *missing = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!kconfig_has(config, needed[i]))
			xappendf(&missing, " CONFIG_%s", needed[i]);
	}
	if (missing)
		findings_add(findings, "options", VERDICT_BLOCKED, "Use a kernel that is built with these.",
			     "%s lacks%s", config->path, missing);
	else
		findings_add(findings, "options", VERDICT_OK, "", "%s has all that are needed",
			     config->path);
	free(missing);
}

static void judge_btf(struct findings *findings, bool in_kernel, bool in_modules)
{
	if (!in_kernel)
		findings_add(findings, "btf", VERDICT_LIMITED,
			     "Arguments and fields have no names for --split and --when, and errors are guessed from values. On x86-64, backtraces stop at hooked calls. Use a kernel with CONFIG_DEBUG_INFO_BTF.",
			     "the kernel has none");
	else if (!in_modules)
		findings_add(findings, "btf", VERDICT_LIMITED,
			     "The types of modules' arguments and results are unknown. Use a kernel with CONFIG_DEBUG_INFO_BTF_MODULES.",
			     "the kernel has it, but its modules do not");
	else
		findings_add(findings, "btf", VERDICT_OK, "", "the kernel has it");
}

static void judge_unwinder(struct findings *findings, const struct kconfig *config,
			   const char *backend)
{
	bool ours = streq(backend, "ftrace"), orc = kconfig_has(config, "UNWINDER_ORC");

	if (ours && kconfig_has(config, "ARM64"))
		findings_add(findings, "unwinder", VERDICT_LIMITED,
			     "While recording, backtraces and perf show kp_stubs in place of a hooked function's caller. The fprobe and kretprobe back ends keep them whole.",
			     "frame records");
	else if (ours && kconfig_has(config, "UNWINDER_FRAME_POINTER"))
		findings_add(findings, "unwinder", VERDICT_LIMITED,
			     "Functions that may take arguments on the stack are skipped: kprof list shows which. To time those, choose the fprobe or kretprobe back end.",
			     "frame pointers");
	else if (ours && orc && kconfig_has(config, "CC_IS_CLANG"))
		findings_add(findings, "unwinder", VERDICT_LIMITED,
			     "While recording, backtraces and perf stop at a hooked call. The fprobe and kretprobe back ends keep them whole.",
			     "ORC, in a kernel that Clang built");
	else
		findings_add(findings, "unwinder", VERDICT_OK, "", "%s",
			     orc ? "ORC" : kconfig_has(config, "UNWINDER_GUESS") ? "guesses" : "frame pointers");
}

/* Why "auto" will pass the ftrace back end over, or NULL. */
static const char *against_ftrace(const struct kconfig *config)
{
	if (kconfig_has(config, "ARM64")) {
		if (!kconfig_has(config, "DYNAMIC_FTRACE_WITH_CALL_OPS"))
			return "ftrace needs CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS";
		if (kconfig_has(config, "LIVEPATCH") && kconfig_has(config, "LTO"))
			return "ftrace is unsafe with both CONFIG_LIVEPATCH and CONFIG_LTO";
		return NULL;
	}
	if (!kconfig_has(config, "X86_64"))
		return "ftrace needs x86-64 or arm64";
	if (!kconfig_has(config, "DYNAMIC_FTRACE_WITH_ARGS"))
		return "ftrace needs CONFIG_DYNAMIC_FTRACE_WITH_ARGS";
	if (kconfig_has(config, "UNWINDER_FRAME_POINTER") &&
	    (!kconfig_has(config, "DEBUG_INFO_BTF") || kconfig_has(config, "CC_IS_CLANG")))
		return "with frame pointers, ftrace needs BTF and GCC";
	if (kconfig_has(config, "KMSAN"))
		return "ftrace is unproven with CONFIG_KMSAN, but can be chosen by name";
	return NULL;
}

static const char *foresee_backend(const struct kconfig *config, unsigned int version)
{
	const char *against = against_ftrace(config);

	if (!against)
		return "ftrace";
	if (kconfig_has(config, "FPROBE") && (!version || version >= VERSION(6, 5)))
		return "fprobe";
	if (kconfig_has(config, "KRETPROBES"))
		return "kretprobe";
	return strstr(against, "unproven") ? "ftrace" : "";
}

/* @how says whether @backend is in use or only foreseen. */
static void judge_backend(struct findings *findings, const struct kconfig *config,
			  unsigned int version, const char *backend, const char *how)
{
	const char *against = config->path ? against_ftrace(config) : NULL;
	bool few = streq(backend, "kretprobe") || (version >= VERSION(6, 14) && version <= VERSION(6, 18));

	if (!*backend)
		findings_add(findings, "backend", VERDICT_BLOCKED,
			     "Use a kernel with CONFIG_FPROBE or CONFIG_KRETPROBES.", "there is none: %s", against);
	else if (streq(backend, "ftrace"))
		findings_add(findings, "backend", VERDICT_OK, "", "ftrace, the fast one, %s", how);
	else
		findings_add(findings, "backend", VERDICT_LIMITED,
			     arena_printf(&findings->arena,
					  "A call costs several times what it does with ftrace. %s" LIVE_SYSFS "/backend lists the back ends, and takes a name.",
					  few ? FEW_FUNCTIONS : ""),
			     "%s %s%s%s", backend, how, against ? ": " : "", against ?: "");
}

void findings_of_config(struct findings *findings, const struct kconfig *config)
{
	const char *backend = foresee_backend(config, version_of(config->version));

	judge_version(findings, config->version);
	judge_options(findings, config);
	judge_btf(findings, kconfig_has(config, "DEBUG_INFO_BTF"),
		  kconfig_has(config, "DEBUG_INFO_BTF_MODULES"));
	judge_unwinder(findings, config, backend);
	judge_backend(findings, config, version_of(config->version), backend, "would be used");
}

static void judge_module(struct findings *findings, const char *release)
{
	if (live_is_loaded())
		findings_add(findings, "module", VERDICT_OK, "", "version %s is loaded",
			     text_of(findings, "/sys/module/prof_metrics/version"));
	else if (streq(text_of(findings, "/proc/sys/kernel/modules_disabled"), "1"))
		findings_add(findings, "module", VERDICT_BLOCKED,
			     "That lasts until a reboot. Load the module earlier in the boot.",
			     "not loaded, and kernel.modules_disabled is set");
	else if (access(arena_printf(&findings->arena, "/lib/modules/%s/build/Makefile", release), F_OK))
		findings_add(findings, "module", VERDICT_UNKNOWN,
			     "Unless the module is built already, install the headers of this kernel: linux-headers or kernel-devel.",
			     "not loaded, and there are no headers to build it with");
	else
		findings_add(findings, "module", VERDICT_OK, "",
			     "not loaded; the headers to build it with are installed");
}

static void judge_lockdown(struct findings *findings)
{
	const char *lockdown = choice_of(findings, "/sys/kernel/security/lockdown");
	/* An EFI variable's value follows four bytes of attributes. */
	const char *boot = text_of(findings, SECURE_BOOT)[4] == 1 ? "Secure Boot is on" : "no Secure Boot";
	bool enforced = streq(text_of(findings, "/sys/module/module/parameters/sig_enforce"), "Y");

	if (streq(lockdown, "confidentiality"))
		findings_add(findings, "lockdown", VERDICT_BLOCKED,
			     "That forbids all tracing. Boot with lockdown=integrity, and sign the module.",
			     "confidentiality; %s", boot);
	else if (streq(lockdown, "integrity") || enforced)
		findings_add(findings, "lockdown", live_is_loaded() ? VERDICT_OK : VERDICT_LIMITED,
			     live_is_loaded() ? "" : "Sign the module, as DKMS does, and enrol the key with mokutil --import.",
			     "only signed modules load; %s", boot);
	else if (!*lockdown && access("/sys/kernel/security/lsm", F_OK))
		findings_add(findings, "lockdown", live_is_loaded() ? VERDICT_OK : VERDICT_UNKNOWN,
			     live_is_loaded() ? "" : "Run: mount -t securityfs none /sys/kernel/security",
			     "not known without securityfs; %s", boot);
	else
		findings_add(findings, "lockdown", VERDICT_OK, "", "none; %s", boot);
}

static void judge_clock(struct findings *findings)
{
	const char *source = text_of(findings, CLOCK_SOURCE);

	if (!*source)
		findings_add(findings, "clock", VERDICT_UNKNOWN, "Mount sysfs on /sys.",
			     "the clock source cannot be read");
	else if (streq(source, "hpet") || streq(source, "acpi_pm") || streq(source, "pit"))
		findings_add(findings, "clock", VERDICT_LIMITED,
			     "Unless the TSC is stable all the same, each call costs microseconds and at most 1,000 functions can be hooked. dmesg says why the kernel left the TSC.",
			     "the clock source is %s, which is slow to read", source);
	else if (streq(source, "jiffies") || streq(source, "refined-jiffies"))
		findings_add(findings, "clock", VERDICT_LIMITED,
			     "Unless the CPU's counter is stable all the same, only counts mean anything. dmesg says why the kernel has no better clock.",
			     "the clock source is %s, which moves once a tick", source);
	else
		findings_add(findings, "clock", VERDICT_OK, "", "the clock source is %s", source);
}

void findings_of_machine(struct findings *findings)
{
	const char *backend = choice_of(findings, LIVE_SYSFS "/backend"), *how = "is in use";
	struct kconfig config = {};
	struct utsname names;

	uname(&names);
	kconfig_find(&config, names.release);
	judge_version(findings, names.release);
	if (config.path)
		judge_options(findings, &config);
	else if (live_is_loaded())
		findings_add(findings, "options", VERDICT_OK, "", "the module has loaded, so none is missing");
	else
		findings_add(findings, "options", VERDICT_UNKNOWN, "Name its file with --config.",
			     "the kernel's configuration is not in /proc, /boot or /lib/modules");
	if (streq(text_of(findings, "/proc/sys/kernel/ftrace_enabled"), "0"))
		findings_add(findings, "ftrace", VERDICT_BLOCKED, "Run: sysctl kernel.ftrace_enabled=1",
			     "it is switched off");
	judge_module(findings, names.release);
	judge_lockdown(findings);
	judge_btf(findings, !access("/sys/kernel/btf/vmlinux", F_OK),
		  !config.path || kconfig_has(&config, "DEBUG_INFO_BTF_MODULES"));
	judge_clock(findings);

	if (!*backend && config.path) {
		backend = foresee_backend(&config, version_of(names.release));
		how = "is auto's choice";
	}
	if (config.path)
		judge_unwinder(findings, &config, backend);
	else
		findings_add(findings, "unwinder", VERDICT_UNKNOWN, "Name its file with --config.",
			     "only the kernel's configuration tells");
	if (*backend || config.path)
		judge_backend(findings, &config, version_of(names.release), backend, how);
	else
		findings_add(findings, "backend", VERDICT_UNKNOWN, "Load the module, and run this as root.",
			     "only the module or the kernel's configuration tells");
	kconfig_free(&config);
}
