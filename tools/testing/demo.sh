#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo" runs in the guest, with busybox's shell. "chroot /host"
# reaches the host's programs, and files left in /run/share are copied to
# build/demo.
set -e

ask() {
	printf '\n\n=== %s\n' "$1"
}

# Prints a command as one would type it, and runs it.
show() {
	printf '\n#'
	for word; do
		case $word in
		*[\ *]*) printf " '%s'" "$word" ;;
		*) printf ' %s' "$word" ;;
		esac
	done
	echo
	"$@"
}

# kprof needs the host's libraries.
kprof() {
	chroot /host /usr/bin/env -C /run/share kprof "$@" 2>&1
}

hostname demo
echo "Linux $(uname -r) in QEMU, where 1 ns is one instruction."
cd /run/pm/modules
show insmod prof_metrics.ko 'filter=vfs_*'
show file_loop 1000 /tmp
printf '\n# The top of the function table in /proc/net/prof_metrics:\n'
grep -m 1 -A 4 '^# *calls' /proc/net/prof_metrics
printf '\n# echo > /sys/kernel/prof_metrics/filter\n'
echo >/sys/kernel/prof_metrics/filter

ask 'Where does the time go?'
show kprof record --timing rotate --under tcp_sendmsg -n 12 -- tcp_loop 1000
show kprof report --tree --min 10% kprof.dump
show kprof html -o kprof.html kprof.dump

ask 'Why was this call slow?'
show kprof slow vfs_write -n 1 -- file_loop 2000 /tmp

ask 'Who returned the error?'
show kprof errors -e EINVAL -- bad_option 3

ask 'Who did it wait for?'
show kprof waits -n 1 -f '__x64_sys_*' --function __x64_sys_read -- sh -c '(sleep 0.2; echo) | cat'

ask 'Which line of this driver leaks?'
ln -s "$KP_SYMBOLS/kp_leaky.ko" /run/share
# A leak makes kprof exit with 1.
show kprof leaks --module kp_leaky --repeat 3 -- sh -c 'insmod kp_leaky.ko at_init=1; rmmod kp_leaky' ||
	[ $? = 1 ]
rm /run/share/kp_leaky.ko
show rmmod prof_metrics

echo
echo 'Open build/demo/kprof.html in a browser. The profile is build/demo/kprof.dump.'
