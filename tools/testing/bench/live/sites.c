// SPDX-License-Identifier: GPL-2.0
/* The back end: does to the compiler's patchable entries what ftrace does to its sites. */
#include "live.h"

#include <asm/sections.h>
#include <os.h>

#include "arch/x86/trampoline.h"
#include "engine/state.h"
#include "kcompat/ftrace_ips.h"

#define SITE_BYTES 5

static KP_DECLARE_ARRAY(unsigned long, hooked);

/* Makes the site at @ip call @hook, or do nothing if that is NULL. */
void live_site_patch(unsigned long ip, const void *hook)
{
	u8 code[SITE_BYTES] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	s32 distance = (unsigned long)hook - ip - SITE_BYTES;
	int i;

	if (hook) {
		code[0] = 0xe8;
		memcpy(code + 1, &distance, sizeof(distance));
	}
	for (i = 0; i < SITE_BYTES; i++)
		WRITE_ONCE(((u8 *)ip)[i], code[i]);
}

/* Turns the compiler's five NOPs into one. False if the function has no site. */
bool live_site_prepare(unsigned long ip)
{
	static bool writable;

	if (!writable)
		writable = !os_protect_memory(PTR_ALIGN_DOWN(&_stext[0], PAGE_SIZE),
					      PAGE_ALIGN(_etext - _stext) + PAGE_SIZE, 1, 1, 1);
	if (ip < (unsigned long)_stext || ip >= (unsigned long)_etext ||
	    memcmp((void *)ip, "\x90\x90\x90\x90\x90", SITE_BYTES))
		return false;
	live_site_patch(ip, NULL);
	return true;
}

int kp_ftrace_ip_of(unsigned long function, unsigned long *ip, struct kp_error *err)
{
	*ip = function;
	return 0;
}

static void stop(void)
{
	while (hooked.count)
		live_site_patch(hooked.at[--hooked.count], NULL);
}

static int update(struct kp_target *targets, size_t count, struct kp_error *err)
{
	stop();
	if (kp_array_reserve(&hooked, count))
		return kp_fail(err, -ENOMEM, "out of memory for the list of sites");
	kp_engine.stub_start = (unsigned long)kp_trampoline;
	kp_engine.stub_size = kp_trampoline_end - kp_trampoline;
	for (; hooked.count < count; hooked.count++) {
		hooked.at[hooked.count] = targets[hooked.count].ip;
		live_site_patch(targets[hooked.count].ip, kp_trampoline);
	}
	return 0;
}

const struct kp_backend live_backend = {
	.name = "uml",
	.exit = KP_EXIT_SWAP,
	.update = update,
	.stop = stop,
};
