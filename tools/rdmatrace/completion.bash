# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion. Commands and options come from --help, so they cannot go stale.

_rdmatrace() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=

	case $previous in
	--by) choices='op peer connection device process pid user job mount export file host client rank' ;;
	--fail-on) choices='info warning error' ;;
	--source) choices='auto bpf tracefs' ;;
	--format) choices='html perfetto openmetrics csv' ;;
	*)
		if [[ $COMP_CWORD == 1 || $previous == help ]]; then
			choices="--help --version $("$1" --help |
				sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
		elif [[ $word == -* ]]; then
			choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null |
				sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p')
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# With no match, the shell completes file names.
complete -o default -F _rdmatrace rdmatrace
