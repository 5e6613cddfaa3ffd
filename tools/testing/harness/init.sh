#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The guest's first process. It mounts no 9p file system: QEMU cannot save a
# guest that has one.
set -e

/bin/busybox mkdir -p /sbin /usr/bin /usr/sbin /proc /sys /dev /tmp /run \
	/mnt /host /etc /lib/modules
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
export PATH=/run/pm/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp

mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /tmp
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tracefs tracefs /sys/kernel/tracing
mount -t debugfs debugfs /sys/kernel/debug
mount -t cgroup2 cgroup2 /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/:/bin/sh \
	>/etc/passwd
printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group
echo '127.0.0.1 localhost' >/etc/hosts
ip link set lo up

for module in /drivers/*.ko; do
	[ ! -f "$module" ] || insmod "$module"
done
rm -rf /drivers

# A second after boot, the kernel refines the TSC's frequency.
sleep 1.5
until [ -c /dev/vport0p1 ] || [ -c /dev/vport1p1 ]; do
	sleep 0.1
done
# Not exec: this shell stays, to reap orphans.
/agent /dev/vport*p1 </dev/null
exit
