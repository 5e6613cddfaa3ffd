// SPDX-License-Identifier: GPL-2.0
/* Finding and loading the module. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/live.h"

static bool first_line_has(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	char line[128] = "";
	bool found;

	if (!file)
		return false;
	found = fgets(line, sizeof(line), file) && strstr(line, text);
	fclose(file);
	return found;
}

static struct utsname kernel_names(void)
{
	struct utsname names;

	uname(&names);
	return names;
}

/* What to do if the kernel's policy forbids the module, or NULL. */
static const char *policy_advice(void)
{
	static const char lockdown[] = "/sys/kernel/security/lockdown";

	if (first_line_has("/proc/sys/kernel/modules_disabled", "1"))
		return "kernel.modules_disabled is set, which lasts until a reboot. Load the module earlier in the boot";
	if (first_line_has(lockdown, "[integrity]") ||
	    first_line_has(lockdown, "[confidentiality]"))
		return "the kernel is in lockdown, as under Secure Boot, and takes only signed modules. Sign the module and enrol the key with mokutil --import";
	if (first_line_has("/sys/module/module/parameters/sig_enforce", "Y"))
		return "the kernel takes only signed modules. Sign the module with a key that it trusts";
	return NULL;
}

static const char *advice(int error)
{
	switch (error) {
	case EPERM:
	case ENOKEY:
	case EKEYREJECTED:
		return policy_advice() ?:
			"either it takes CAP_SYS_MODULE, which containers lack, or the kernel is in lockdown and the module must be signed";
	default:
		return "dmesg gives the cause";
	}
}

static int load_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;

	if (fd < 0)
		return fail("cannot open %s: %s", path, strerror(errno));
	error = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;
	close(fd);
	if (error == ENOEXEC)
		return fail("cannot load %s (%s): it is not a module for this kernel, %s. Run make again",
			    path, strerror(error), kernel_names().release);
	if (error && error != EEXIST)
		return fail("cannot load %s (%s): %s", path, strerror(error), advice(error));
	if (!live_is_loaded())
		return fail("%s is loaded now, but it is not prof_metrics", path);
	return 0;
}

/* Runs modprobe, and leaves the first line that it said in @message. */
static void run_modprobe(char *message, size_t size)
{
	FILE *from;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	pid = fork();
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execlp("modprobe", "modprobe", "prof_metrics", NULL);
		execl("/sbin/modprobe", "modprobe", "prof_metrics", NULL);
		_exit(127);
	}
	close(ends[1]);
	from = fdopen(ends[0], "r");
	if (from) {
		if (fgets(message, size, from))
			message[strcspn(message, "\n")] = '\0';
		while (getc(from) != EOF)
			continue;
		fclose(from);
	}
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

/*
 * The module of the checkout that this program was built in, for the caller to
 * free, or NULL. Only a program in tools/kprof has one: root must not load
 * whatever lies two levels above some other directory.
 */
static char *checkout_module(void)
{
	static const char place[] = "/tools/kprof";
	char *program = realpath("/proc/self/exe", NULL), *directory;
	char *path = NULL;
	int root;

	if (!program)
		return NULL;
	directory = dirname(program);
	root = (int)strlen(directory) - (int)strlen(place);
	if (root >= 0 && streq(directory + root, place))
		path = xasprintf("%.*s/prof_metrics.ko", root, directory);
	free(program);
	if (path && !access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

int live_load(const char *path)
{
	char message[512] = "";
	char *built;

	if (live_is_loaded())
		return 0;
	if (geteuid())
		return fail("the module prof_metrics is not loaded, and only root may load it. Use sudo");
	if (path)
		return load_file(path);

	run_modprobe(message, sizeof(message));
	if (live_is_loaded())
		return 0;
	built = checkout_module();
	if (built) {
		int status = load_file(built);

		free(built);
		return status;
	}
	if (strstr(message, "insert"))
		return fail("%s: %s", message, policy_advice() ?: advice(0));
	return fail("cannot find the module prof_metrics for kernel %s. Build it with make, install it with make install, or give --module PATH",
		    kernel_names().release);
}
