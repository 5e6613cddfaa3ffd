#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs as /srv/check in a throw-away system: install, use and remove the product
# in the way that /srv/way names, "packages" or "clone".
#
# Compiling under emulation takes too long. So "check compile" first does the
# steps that compile in a copy of the same system, on the host's CPU, and packs
# the files that they leave.
set -euxo pipefail

export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

kdir=$(echo /lib/modules/*/build)
version=$(cat /srv/VERSION)

# DKMS keeps this log only when its build has failed.
log=/var/lib/dkms/prof_metrics/$version/build/make.log
trap '{ set +x; } 2>/dev/null; [ ! -f "$log" ] || tail -n 40 "$log"' EXIT

fails() {
	if "$@"; then
		echo "This should have failed: $*"
		exit 1
	fi
}

files() {
	find /usr /var/lib/dkms /etc/systemd -xdev ! -type d ! -name 'mok.*' \
		! -name '*.pyc' | sort
	find /usr /var/lib/dkms -xdev -type d \( -name 'prof?metrics*' -o -name kprof \)
}

pack() {
	tar -c --format=posix -f "/srv/$1.tar" "${@:2}"
}

unpack() {
	tar -x -C / --keep-directory-symlink -f "/srv/$1.tar"
}

compile_packages() {
	touch /tmp/start
	dpkg -i /srv/prof-metrics-dkms_*.deb
	find /usr /var/lib/dkms /var/lib/dpkg -cnewer /tmp/start |
		pack dkms --no-recursion -T -
}

compile_clone() {
	git clone -q file:///srv/repository.git /root/checkout
	make -C /root/checkout -j"$(nproc)" all tools man KDIR="$kdir"
	make -C /root/checkout install-dkms-sources
	dkms build "prof_metrics/$version" -k "$(ls /lib/modules)"
	pack checkout /root/checkout
	pack dkms /var/lib/dkms/prof_metrics
}

forget_last_compilation() {
	dpkg -P prof-metrics-dkms
	rm -rf /root/checkout /var/lib/dkms/prof_metrics /usr/src/prof_metrics-*
}

check_record() {
	test "$(modinfo -F version prof_metrics)" = "$version"
	test "$(kprof --version)" = "kprof $version"
	man -w kprof kprof-record kprof-serve

	modprobe prof_metrics
	modprobe -r prof_metrics
	kprof record -f vfs_write -o run.prof -- \
		dd if=/dev/zero of=/dev/null count=1000 status=none
	kprof export --format folded --value calls run.prof | grep -x 'vfs_write 1000'
}

check_example() {
	rm -rf example
	cp -r "$1/share/prof_metrics/example" .
	make -C "$kdir" M="$PWD/example" 2>&1 | tee make.log
	fails grep -i 'undefined\|no symbol version' make.log

	modprobe prof_metrics
	insmod example/prof_example.ko
	echo hello >/dev/prof_example
	grep '^metric .* group=example .*value=1\b' /proc/net/prof_dump
	rmmod prof_example prof_metrics
}

check_service() {
	fails systemctl is-active kprof-serve
	fails systemctl is-enabled kprof-serve

	install -D "$1/share/prof_metrics/modprobe.conf" /etc/modprobe.d/prof_metrics.conf
	systemctl start kprof-serve
	curl -fsS --retry 30 --retry-delay 1 --retry-connrefused -o scrape \
		http://127.0.0.1:9747/metrics
	grep '^prof_function_calls_total{.*function="vfs_read"} [1-9]' scrape
	test "$(stat -c %u "/proc/$(systemctl show -P MainPID kprof-serve)")" != 0
	fails setpriv --reuid=65534 --regid=65534 --clear-groups cat /proc/net/prof_dump
	rm /etc/modprobe.d/prof_metrics.conf
}

check_gone() {
	files | diff before -
	fails modprobe prof_metrics
	fails systemctl is-active kprof-serve
}

from_packages() {
	unpack dkms
	dpkg -i /srv/kprof_*.deb
	modinfo -F signer prof_metrics | grep DKMS
	check_record
	check_example /usr
	check_service /usr

	rmmod prof_metrics
	dpkg -P kprof prof-metrics-dkms
	check_gone
}

# As Documentation/install.rst has it.
check_signing() {
	openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 \
		-subj /CN=prof_metrics -keyout mok.key -outform DER -out mok.der
	"$kdir/scripts/sign-file" sha256 mok.key mok.der "$(modinfo -n prof_metrics)"
	test "$(modinfo -F signer prof_metrics)" = prof_metrics
}

from_clone() {
	unpack checkout
	make -C /root/checkout install
	mv /root/checkout /root/away
	check_signing
	check_record
	check_example /usr/local
	systemd-sysusers
	systemctl daemon-reload
	check_service /usr/local

	systemctl stop kprof-serve
	rmmod prof_metrics
	mv /root/away /root/checkout
	make -C /root/checkout uninstall
	check_gone

	unpack dkms
	make -C /root/checkout install-dkms
	check_record
	check_example /usr/local
	make -C /root/checkout uninstall-dkms
	check_gone
}

cd /tmp
if [ "${1-}" = compile ]; then
	forget_last_compilation
	"compile_$(cat /srv/way)"
else
	files >before
	"from_$(cat /srv/way)"
	echo "All checks passed."
fi
