// SPDX-License-Identifier: GPL-2.0
/* Makes the running UML kernel the engine's machine, and reaches the host's files. */
#include "live.h"

#include <linux/moduleparam.h>
#include <linux/vmalloc.h>
#include <asm/unistd.h>
#include <os.h>

#define PREEMPT_COUNT_OFFSET 20

static char *plan_path, *results_path;
core_param(plan, plan_path, charp, 0);
core_param(results, results_path, charp, 0);
static int results;

/*
 * UML keeps the preempt count at the foot of each task's stack, and the trampoline reads
 * it by name. So the task that is profiled moves to a stack whose address the linker knows.
 */
static char stack[THREAD_SIZE] __aligned(THREAD_SIZE) __used;
static_assert(offsetof(struct thread_info, preempt_count) == PREEMPT_COUNT_OFFSET);
asm(".globl machine_preempt_count; .set machine_preempt_count, stack + "
	__stringify(PREEMPT_COUNT_OFFSET));

/* There is one CPU, and it is the caller's. */
int machine_stop(int (*work)(void *arg), void *arg)
{
	return work(arg);
}

void machine_relax(void)
{
}

static u32 measure_khz(void)
{
	u64 ns = os_nsecs(), ticks = live_clock();

	while (os_nsecs() - ns < 10 * NSEC_PER_MSEC)
		;
	return (live_clock() - ticks) * NSEC_PER_MSEC / (os_nsecs() - ns);
}

u64 live_ns(s64 ticks)
{
	return max_t(s64, ticks, 0) * NSEC_PER_MSEC / machine.khz;
}

/* Grows while the host runs something else in UML's place. */
u64 live_descheduled_ns(void)
{
	long call = __NR_clock_gettime;
	struct __kernel_timespec ran;

	asm volatile("syscall" : "+a" (call) : "D" (CLOCK_THREAD_CPUTIME_ID), "S" (&ran)
		     : "rcx", "r11", "memory");
	return os_nsecs() - ran.tv_sec * NSEC_PER_SEC - ran.tv_nsec;
}

/* The host maps each of UML's pages when it is first used, which takes microseconds. */
static void touch_memory(void)
{
	unsigned long pfn;

	for (pfn = 0; pfn < max_mapnr; pfn++)
		if (!PageReserved(pfn_to_page(pfn)))
			asm volatile("orb $0, %0" : "+m" (*(char *)page_address(pfn_to_page(pfn))));
}

/* Returns the text, or NULL. */
char *live_read_plan(void)
{
	int fd = os_open_file(plan_path, of_read(OPENFLAGS()), 0);
	unsigned long long size;
	char *text;

	if (fd < 0 || os_file_size(plan_path, &size))
		return NULL;
	text = vzalloc(size + 1);
	return text && os_read_file(fd, memset(text, 0, size), size) == size ? text : NULL;
}

void live_print(const char *format, ...)
{
	char line[256];
	va_list args;
	int length;

	va_start(args, format);
	length = vscnprintf(line, sizeof(line), format, args);
	va_end(args);
	WARN_ON_ONCE(os_write_file(results, line, length) != length);
}

int live_host_run(int (*work)(void))
{
	static struct task_struct *tasks[2];
	void *own_stack = current->stack;
	int ret;

	if (!plan_path || !results_path)
		return -EINVAL;
	results = os_open_file(results_path, of_create(of_write(OPENFLAGS())), 0600);
	if (results < 0)
		return results;
	touch_memory();
	/* Nothing that a load wakes may take the CPU. */
	sched_set_fifo(current);
	tasks[0] = current;
	machine_task = current;
	machine = (struct machine){
		.online = 1, .running = { current }, .tasks = tasks, .khz = measure_khz(),
	};

	os_timer_disable();
	memcpy(stack, own_stack, sizeof(struct thread_info));
	current->stack = stack;
	ret = live_call_on_stack(work, stack + THREAD_SIZE);
	current->stack = own_stack;
	return ret;
}
