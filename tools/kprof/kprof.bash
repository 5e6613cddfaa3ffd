# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for kprof. Commands and options come from kprof's own help.

_kprof_offer() {
	mapfile -t COMPREPLY < <(compgen "$@")
}

# Completes the last name of a list. There are too many to offer them all.
_kprof_functions() {
	[[ ${1##*,} ]] || return 0
	mapfile -t COMPREPLY < <(awk -v kept="${1%"${1##*,}"}" -v prefix="${1##*,}" '
		$2 ~ /^[tTwW]$/ && index($3, prefix) == 1 && $3 !~ /^__pfx_|\.cold/ { print kept $3 }
	' /proc/kallsyms 2>/dev/null)
}

_kprof_files() {
	compopt -o filenames 2>/dev/null
	_kprof_offer -f -- "$1"
}

_kprof() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} i

	COMPREPLY=()
	# Readline splits --option=value into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $word != = ]] || word=
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_kprof_offer -W "--help --version $("$program" --help 2>/dev/null |
			sed -n 's/^  \([a-z]*\) .*/\1/p')" -- "$word"
		return
	fi

	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			_kprof_offer -c -- "$word"
		else
			_kprof_files "$word"
		fi
		return
	done

	case $command:$previous in
	*:--by) _kprof_offer -W 'function task module' -- "$word" ;;
	*:--track)
		_kprof_offer -P "${word%"${word##*,}"}" \
			-W 'net locks wakeups slab pages vmalloc percpu' -- "${word##*,}"
		;;
	*:--timing) _kprof_offer -W 'all rotate off' -- "$word" ;;
	*:--errno | errors:-e | trace:-e)
		_kprof_offer -W 'EACCES EAGAIN EBUSY EEXIST EFAULT EINVAL EIO ENODEV ENOENT ENOMEM
			ENOSPC EOPNOTSUPP EPERM EPROBE_DEFER' -- "$word"
		;;
	record:--split | *:--pair) _kprof_functions "$word" ;;
	report:--value) ;;
	*:--counter) _kprof_offer -W 'slab pages vmalloc percpu' -- "$word" ;;
	export:--format | export:-F)
		_kprof_offer -W 'folded pprof callgrind chrome prometheus' -- "$word"
		;;
	diff:--value) _kprof_offer -W 'total_ns self_ns wall_ns' -- "$word" ;;
	*:--value)
		_kprof_offer -W 'self_ns calls sleep_ns wait_ns off_cpu_ns woken_ns irq_ns wall_ns
			slab_live_bytes pages_live_bytes' -- "$word"
		;;
	report:--sort | report:-s | top:--sort | top:-s)
		_kprof_offer -W 'calls self total sleep wait per_call p99 max name' -- "$word"
		;;
	*:--pid | *:-p)
		_kprof_offer -W "$(cd /proc && echo [0-9]*)" -- "$word"
		;;
	*:--cgroup)
		compopt -o filenames 2>/dev/null
		_kprof_offer -d -- "${word:-/sys/fs/cgroup/}"
		;;
	leaks:--module) _kprof_offer -W "$(cut -d' ' -f1 /proc/modules 2>/dev/null)" -- "$word" ;;
	check:--config | *:--module | *:--symbols) _kprof_files "$word" ;;
	*:--user) _kprof_offer -u -- "$word" ;;
	*)
		if [[ $word == -* ]]; then
			_kprof_offer -W "--help $("$program" "$command" --help 2>/dev/null |
				grep '^  *-' | grep -oE -- '--[a-z][a-z-]*')" -- "$word"
		elif [[ $command == list || $previous == slow || $previous == trace ||
			$previous =~ ^(-f|--filter|--function|--under|--per|--callers|--callees|--hist|--when|--trace)$ ]]; then
			_kprof_functions "$word"
		else
			_kprof_files "$word"
		fi
		;;
	esac
}

complete -F _kprof kprof
