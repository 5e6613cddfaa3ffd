/* SPDX-License-Identifier: GPL-2.0 */
/* The socket of "kprof serve". */
#ifndef KPROF_LISTEN_H
#define KPROF_LISTEN_H

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT "9747"

struct addrinfo;

/* Parses "PORT", "IPV4:PORT" or "[IPV6]:PORT", or ends with a usage error. */
struct addrinfo *listen_parse(const char *text);

/* Returns a listening socket, or -1 after saying why. */
int listen_open(const struct addrinfo *address);

/* Says where @fd listens, with the port that the kernel chose for port 0. */
void listen_announce(int fd);

#endif
