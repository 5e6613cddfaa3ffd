#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Times one load with and without one profiler. It runs in the benchmark's
# guests, where a nanosecond is an instruction, and as it is on real hardware.
set -euf

usage() {
	cat >&2 <<'END'
usage: measure.sh build     build what it needs, for the running kernel or $KDIR
       measure.sh compare   time a call and two loops under each tool at hand
       measure.sh [OPTION...] TOOL RULES LOAD ROUNDS

TOOL    prof_metrics, budget (kprof record --budget 10%), function_graph,
        function_profiler, funclatency or bpftrace; or, to count only,
        funccount or bpftrace_count
RULES   what to hook; for prof_metrics also @FILE
LOAD    getppid, unlink, write, send, switch, stream, file, tcp, everywhere,
        empty, clones, work, tree or dump (whose ROUNDS is the number of nodes)

-w FUNCTION     print the calls and the mean time that the tool reports for it
-p NAME=VALUE   a parameter for prof_metrics
-r RULES        first start another recording with these rules; up to six times
-R DIRECTORY    run a BPF tool with this as its root
-z COUNT        keep so many threads asleep in pmf_sleeper
-o FILE         save /proc/net/prof_metrics

All but "build" load test modules into the running kernel, and need root.
END
	exit 2
}

die() {
	echo "measure.sh: $*" >&2
	exit 1
}

self=$(readlink -f "$0")
checkout=${self%/tools/testing/bench/*}
products=/run/pm
[ -d $products ] || products=$checkout/build/bench
PATH=$products/bin:$PATH:/usr/sbin:/sbin

sysfs=/sys/kernel/prof_metrics
tracing=/sys/kernel/tracing

# Prints the value of a file's last "name value" line, and fails if there is none.
field() {
	awk -v name="$1" '$1 == name { value = $2 }
		END { if (value == "") exit 1; print value }' "$2"
}

# In bytes, without the caches and the free pages that each CPU keeps.
memory_in_use() {
	awk -v page="$page_size" '
		/^(MemTotal|Shmem):/ { used += $2 * 1024 }
		/^(MemFree|Buffers|Cached|SReclaimable):/ { used -= $2 * 1024 }
		$1 == "count:" { used -= $2 * page }
		END { printf "%.0f\n", used }' /proc/meminfo /proc/zoneinfo
}

# Loads. None runs in a pipeline, whose other commands would run in its time.

fixture() {
	echo "$*" >/dev/kp_fixture
	cat /dev/kp_fixture
}

load_everywhere() {
	awk '$1 == "processor" { print $3 }' /proc/cpuinfo >cpus
	while read -r cpu; do
		taskset -c "$cpu" file_loop "$rounds"
		taskset -c "$cpu" tcp_loop "$rounds"
	done <cpus
}

# The pool of nodes is topped up by polling, so a tree this big grows in steps.
load_dump() {
	for _ in $(seq 100); do
		[ "$(field nodes /proc/net/prof_metrics)" -lt "$rounds" ] || break
		fixture paths 1 "$rounds" >/dev/null
		sleep 1
	done
	before=$(busy_clock)
	cat /proc/net/prof_dump >/dev/null
	echo "ns $(($(busy_clock) - before))"
}

# Prints the picoseconds that one round took.
run_load() {
	case $load in
	getppid | unlink | write | send) syscall_loop "$load" "$rounds" ;;
	switch) in_turns ping_pong "$rounds" ;;
	stream) in_turns long_calls "$rounds" ;;
	file | tcp) "${load}_loop" "$rounds" ;;
	empty | clones | tree) fixture "$load" "$rounds" ;;
	work) fixture work "$rounds" 100 ;;
	everywhere | dump) "load_$load" ;;
	*) usage ;;
	esac >result

	case $load in
	getppid | unlink | write | send | stream) echo "$(field mean_ns result)000" ;;
	# Their means waver by more than the differences that they are to show.
	switch) echo "$(field median_ns result)000" ;;
	empty) field best_ps result ;;
	*) echo $(($(field ns result) * 1000 / rounds)) ;;
	esac
}

# Any one run may be hit by some unrelated kernel thread.
median_of_runs() {
	for _ in $(seq "$runs"); do
		run_load
	done >samples
	sort -n samples | sed -n "$(((runs + 1) / 2))p"
}

# Tools: each has attach_ and detach_, and a report_ that comes in between.
# Whatever is left attached is detached on the way out.

# Each lasts as long as its descriptor, and 3 is start_peer's.
start_other_recordings() {
	fd=4
	for other in $others; do
		eval "exec $fd<>/proc/net/prof_control"
		for command in create "set filter $other" "set enable 1"; do
			eval "printf %s \"\$command\" >&$fd" || die "refused: $command"
		done
		fd=$((fd + 1))
	done
}

attach_prof_metrics() {
	start_other_recordings
	case $rules in
	@*) cat "${rules#@}" ;;
	*) echo "$rules" ;;
	esac >$sysfs/filter || die "$(cat $sysfs/error)"
}

report_prof_metrics() {
	cat /proc/net/prof_metrics >metrics
	[ -z "$saved" ] || cp metrics "$saved"
	awk -v name="$watched" '
		/^[a-z]/ { print $1, $2 }
		NF >= 9 && $9 == name && !seen++ {
			printf "calls %s\nreported_ps %.0f\n", $1, $3 * 1000 / $1
		}' metrics
	[ -z "$watched" ] || awk -v name="name=$watched" '
		$1 == "function" && $3 == name && match($0, / exit=[a-z]+/) {
			print "exit_" substr($0, RSTART + 6, RLENGTH - 6), 1
		}' /proc/net/prof_dump
}

detach_prof_metrics() {
	echo >$sysfs/filter
}

# With every function hooked, other calls would push the watched ones out of
# the ring buffer.
attach_function_graph() {
	[ "$rules" != '*' ] || echo "$watched" >$tracing/set_graph_function
	echo "$rules" >$tracing/set_ftrace_filter
	echo function_graph >$tracing/current_tracer
}

# The ring buffer holds only the last calls.
report_function_graph() {
	[ -n "$watched" ] || return 0
	echo 0 >$tracing/tracing_on
	echo funcgraph-tail >$tracing/trace_options
	grep -E " us .* $watched( \[.*\])?(\(\)| \[.*\]\(\))?(;| \*/)" $tracing/trace |
		awk '{ for (i = 1; $(i + 1) != "us"; i++); us += $i }
			END { printf "calls %d\nreported_ps %.0f\n", NR, NR ? us * 1e6 / NR : 0 }'
	echo nofuncgraph-tail >$tracing/trace_options
}

detach_function_graph() {
	echo nop >$tracing/current_tracer
	echo >$tracing/set_ftrace_filter
	echo >$tracing/set_graph_function
	echo 1 >$tracing/tracing_on
}

attach_function_profiler() {
	echo "$rules" >$tracing/set_ftrace_filter
	echo 1 >$tracing/function_profile_enabled
}

report_function_profiler() {
	[ -n "$watched" ] || return 0
	find $tracing/trace_stat -name 'function*' -exec cat {} + |
		awk -v name="$watched" '$1 == name { calls += $2; us += $3 }
			END { printf "calls %d\nreported_ps %.0f\n", calls,
				calls ? us * 1e6 / calls : 0 }'
}

detach_function_profiler() {
	echo 0 >$tracing/function_profile_enabled
	echo >$tracing/set_ftrace_filter
}

# Starts a program, and waits for its line that begins with "Tracing".
start_peer() {
	mkfifo peer.pipe
	${peer_root:+chroot "$peer_root"} stdbuf -oL "$@" >peer.pipe 2>peer.errors &
	peer=$!
	exec 3<peer.pipe
	while read -r word _ <&3; do
		[ "$word" != Tracing ] || return 0
	done
	die "$1 did not start: $(cat peer.errors)"
}

stop_peer() {
	kill -INT "$peer"
	cat <&3 >peer.output
	wait "$peer" || :
}

attach_funclatency() {
	# Debian 13 has renamed it.
	program=funclatency
	[ ! -e "$peer_root/usr/sbin/funclatency-libbpf" ] || program=funclatency-libbpf
	start_peer $program "$rules"
}

# It gives only a histogram, so this is the least that the mean can be.
detach_funclatency() {
	stop_peer
	awk '$2 == "->" { calls += $5; ns += $1 * $5 }
		END { printf "calls %d\nreported_ps %.0f\n", calls,
			calls ? ns * 1000 / calls : 0 }' peer.output
}

# It runs the command once its probes are attached. Only the load "work", whose
# reported time is compared, pays for a sum beside the histogram.
attach_bpftrace() {
	sum=
	[ "$load" != work ] || sum="@sum = sum(\$ns);"
	echo Tracing >ready
	start_peer bpftrace -c "$(command -v tail) -f $PWD/ready" -e "
		kfunc:$rules { @start[tid] = nsecs; }
		kretfunc:$rules /@start[tid]/ {
			\$ns = nsecs - @start[tid];
			@times = hist(\$ns);
			$sum
			delete(@start[tid]);
		}"
}

detach_bpftrace() {
	stop_peer
	awk '/^\[.*\|/ { sub(/ *\|.*/, ""); calls += $NF }
		$1 == "@sum:" { ns = $2 }
		END { printf "calls %d\nreported_ps %.0f\n", calls,
			calls ? ns * 1000 / calls : 0 }' peer.output
}

# The shell starts it with SIGINT ignored, and Python would leave that so.
attach_funccount() {
	start_peer env --default-signal=INT PYTHONUNBUFFERED=1 funccount-bpfcc "$rules"
}

detach_funccount() {
	stop_peer
	awk '$2 ~ /^[0-9]+$/ { calls += $2 } END { printf "calls %d\n", calls }' peer.output
}

attach_bpftrace_count() {
	echo Tracing >ready
	start_peer bpftrace -c "$(command -v tail) -f $PWD/ready" \
		-e "kfunc:$rules { @calls = count(); }"
}

detach_bpftrace_count() {
	stop_peer
	awk '$1 == "@calls:" { print "calls", $2 }' peer.output
}

# The command says when kprof has attached, and ends the recording when told to.
attach_budget() {
	mkfifo finished
	start_peer kprof record --all --budget 10% -q -o budget.dump -f "$rules" \
		-- sh -c 'echo Tracing; read -r _ <finished'
}

report_budget() {
	report_prof_metrics
}

detach_budget() {
	echo 1<>finished
	cat <&3 >peer.output
	wait "$peer" || die "kprof failed: $(cat peer.errors)"
}

clean_up() {
	set +e
	[ -z "$attached" ] || "detach_$tool" >/dev/null 2>&1
	[ ! -d $sysfs ] || rmmod prof_metrics
	[ ! -c /dev/kp_fixture ] || rmmod kp_fixture
	cd / && rm -rf "$scratch"
}

check_machine() {
	[ "$(id -u)" = 0 ] || die "this needs root"
	[ -d "$products/modules" ] || die "run \"$0 build\" first"
	[ ! -d $sysfs ] || die "prof_metrics is in use: unload it first"
	[ ! -c /dev/kp_fixture ] || die "kp_fixture is in use: unload it first"
	case $tool in
	function_*)
		if [ "$(cat $tracing/current_tracer)" != nop ] ||
			grep -qv '^#' $tracing/set_ftrace_filter; then
			die "ftrace is in use"
		fi
		;;
	esac
}

# With and without the tool, a first run warms up.
measure() {
	check_machine
	attached=
	page_size=$(getconf PAGESIZE 2>/dev/null || echo 4096)
	scratch=$(mktemp -d /dev/shm/measure.XXXXXX)
	trap clean_up EXIT
	trap 'exit 1' HUP INT TERM
	cd "$scratch"
	insmod "$products/modules/kp_fixture.ko"

	case $tool:$load in
	budget:* | *:dump | *:everywhere) runs=1 ;;
	*:file | *:tcp) runs=3 ;;
	*) runs=5 ;;
	esac
	all_rounds=$rounds
	# The loops are steady only over several of RCU's grace periods.
	case $load in
	file | tcp) rounds=$((rounds / 10 + 2000)) ;;
	esac
	case $load in
	dump) bare=0 ;;
	everywhere) bare=$(run_load) ;;
	*)
		run_load >/dev/null
		bare=$(median_of_runs)
		;;
	esac
	rounds=$all_rounds

	memory=$(memory_in_use)
	case $tool in
	prof_metrics | budget)
		# shellcheck disable=SC2086 # one word for each parameter
		insmod "$products/modules/prof_metrics.ko" $parameters
		;;
	esac
	attached=yes
	start=$(busy_clock)
	"attach_$tool"
	echo "attach_ns $(($(busy_clock) - start))"
	[ -z "$sleepers" ] || fixture sleepers "$sleepers" >/dev/null

	first=$(run_load)
	hooked=$(median_of_runs)
	printf 'bare_ps %s\nfirst_ps %s\nhooked_ps %s\n' "$bare" "$first" "$hooked"
	echo "rounds $(((runs + 1) * rounds))"
	echo "machine_bytes $(($(memory_in_use) - memory))"
	case $tool in
	funclatency | funccount | bpftrace*) ;;
	*) "report_$tool" ;;
	esac

	attached=
	start=$(busy_clock)
	"detach_$tool"
	echo "detach_ns $(($(busy_clock) - start))"
}

at_hand() {
	case $1 in
	function_profiler) [ -e $tracing/function_profile_enabled ] ;;
	funclatency) command -v funclatency >/dev/null || command -v funclatency-libbpf >/dev/null ;;
	bpftrace) command -v bpftrace >/dev/null ;;
	esac
}

compare_one() {
	at_hand "$1" || return 0
	figures=$(sh "$self" "$@")
	echo "$figures" | awk -v tool="$1" -v load="$3" '{ ps[$1] = $2 } END {
		printf "%-8s %-18s %10.1f ns added to a round, %5.2f times slower\n",
			load, tool, (ps["hooked_ps"] - ps["bare_ps"]) / 1000,
			ps["hooked_ps"] / ps["bare_ps"] }'
}

compare() {
	for tool in prof_metrics function_graph function_profiler funclatency bpftrace; do
		compare_one $tool __task_pid_nr_ns getppid "${ROUNDS:-1000000}"
	done
	for load in file tcp; do
		for tool in prof_metrics function_graph function_profiler; do
			compare_one $tool '*' $load $((${ROUNDS:-1000000} / 50))
		done
	done
}

build() {
	kdir=${KDIR:-/lib/modules/$(uname -r)/build}
	fixture=$checkout/tools/testing/fixture
	mkdir -p "$products/modules" "$products/bin"
	make -C "$checkout" KDIR="$kdir" all tools
	make -C "$kdir" M="$fixture" modules
	cp "$checkout/prof_metrics.ko" "$fixture/kp_fixture.ko" "$products/modules"
	cp "$checkout/tools/kprof/kprof" "$products/bin"
	for program in busy_clock file_loop in_turns long_calls ping_pong syscall_loop tcp_loop; do
		cc -O2 -o "$products/bin/$program" "$checkout/tools/testing/workload/$program.c"
	done
}

watched='' parameters='' others='' sleepers='' saved='' peer_root=''
while getopts w:p:r:R:z:o: option; do
	case $option in
	w) watched=$OPTARG ;;
	p) parameters="$parameters $OPTARG" ;;
	r) others="$others $OPTARG" ;;
	R) peer_root=$OPTARG ;;
	z) sleepers=$OPTARG ;;
	o) saved=$(readlink -f "$(dirname "$OPTARG")")/${OPTARG##*/} ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))

case $#:${1:-} in
1:build | 1:compare) "$1" ;;
4:prof_metrics | 4:budget | 4:function_graph | 4:function_profiler | \
	4:funclatency | 4:bpftrace | 4:funccount | 4:bpftrace_count)
	tool=$1 rules=$2 load=$3 rounds=$4
	case $rules in
	@*) rules=@$(readlink -f "${rules#@}") ;;
	esac
	case $rounds in
	'' | 0* | *[!0-9]*) die "not a number of rounds: $rounds" ;;
	esac
	measure
	;;
*) usage ;;
esac
