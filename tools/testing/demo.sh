#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo" runs in the guest, with busybox's shell. "chroot /host"
# reaches the host's programs, and files left in /run/share are copied to
# build/demo.
set -e

show() {
	printf '\n# %s\n' "$*"
	"$@"
}

echo "Linux $(uname -r) in QEMU, where 1 ns is one instruction."
cd /run/pm/modules
show insmod prof_metrics.ko 'filter=tcp_*,vfs_*'

printf '\nCopying an 8 MiB file over loopback TCP.\n'
dd if=/dev/zero of=/tmp/sent bs=64k count=128 2>/dev/null
nc -l -p 5001 -e sh -c 'cat >/tmp/received' &
until netstat -ltn | grep -q :5001; do
	sleep 0.1
done
nc 127.0.0.1 5001 </tmp/sent
wait
cmp /tmp/sent /tmp/received

show head -n 60 /proc/net/prof_metrics
show rmmod prof_metrics
