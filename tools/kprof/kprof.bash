# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for kprof. Commands and options come from its own --help.

# Each of these prints the candidates for a word, one a line.
_kprof_commands()
{
	"$1" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\)  .*/\1/p'
}

_kprof_options()
{
	echo --help
	"$1" "$2" --help 2>/dev/null |
		sed -n 's/^ \+\(-[a-zA-Z], \)\?\(--[a-z-]\+\).*/\2/p'
}

# There are a hundred thousand, so wait for the first two letters.
_kprof_functions()
{
	[ ${#1} -lt 2 ] || prefix=$1 awk '
		$2 ~ /^[tTwW]$/ && index($3, ENVIRON["prefix"]) == 1 { print $3 }
	' /proc/kallsyms 2>/dev/null
}

_kprof_arguments()
{
	case $1 in
	--format | -F)
		printf '%s\n' folded pprof callgrind prometheus ;;
	--value)
		printf '%s\n' calls {self,sleep,wait,off_cpu,irq,wall}_ns \
			{slab,pages}_{live,peak,total}_bytes ;;
	--track)
		printf '%s\n' net locks slab pages ;;
	--backend)
		printf '%s\n' auto ftrace fprobe kretprobe ;;
	--filter | -f | --under | --callers | --hist | list | slow)
		_kprof_functions "$2" ;;
	esac
}

_kprof()
{
	local program=$1 word=$2 previous=$3 kept='' candidate i

	# Readline splits --option=value into three words.
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return 0
	done

	# Complete the last item of a list.
	[[ $word != *,* ]] || kept=${word%,*},
	word=${word##*,}
	while read -r candidate; do
		[[ $candidate != "$word"* ]] || COMPREPLY+=("$kept$candidate")
	done < <(
		if ((COMP_CWORD == 1)) || [ "$previous" = help ]; then
			_kprof_commands "$program"
		elif [[ $word == -* ]]; then
			_kprof_options "$program" "${COMP_WORDS[1]}"
		else
			_kprof_arguments "$previous" "$word"
		fi
	)
}

# With no candidate, the shell offers files.
complete -o default -F _kprof kprof
