/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watches the kernel defer work and run it, for engine/follow.h. means_traced.c has the means
 * with tracepoints, and means_hooked.c those for which functions have to be hooked.
 */
#ifndef KP_BACKEND_MEANS_H
#define KP_BACKEND_MEANS_H

#include <net/sock.h>

#include "lib/error.h"
#include "profile/ticket.h"

/**
 * struct kp_function_place - Where one of the kernel's own functions is.
 * @entry: Its first instruction, or 0 if it was inlined or cannot be hooked.
 * @ip: Its ftrace ip.
 */
struct kp_function_place {
	unsigned long entry;
	unsigned long ip;
};

typedef struct kp_function_place kp_function_finder(const char *name);

/* A bit for each &enum kp_means of means_hooked.c that this kernel has let it attach to. */
extern u32 kp_means_hooked;

/* These sleep, and the caller keeps them apart. To detach twice is harmless. */
int kp_means_hook(kp_function_finder *find, struct kp_error *err);
void kp_means_unhook(void);
int kp_means_trace(struct kp_error *err);
void kp_means_untrace(void);

/* Stands in for the callback of a socket, and tells it from a later one at its address. */
static inline unsigned long kp_socket_identity(const struct sock_common *sk)
{
	return (__force u64)sk->skc_addrpair ^ (__force u32)sk->skc_portpair;
}

/* For &kp_tickets.is_due. */
bool kp_means_is_due(const struct kp_ticket *ticket);

#endif
