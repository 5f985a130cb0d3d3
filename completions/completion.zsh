#compdef sessions
# Completion of sessions(1) for zsh. The program itself works out what fits.

_sessions() {
	local -a answer whole partial
	local line word entry typed=$PREFIX

	# Inside a quote that is still open, the opening mark is not part of PREFIX.
	[[ -z $compstate[quote] ]] || typed=$compstate[quote]$PREFIX${compstate[quote][-1]}
	answer=("${(@f)$(command sessions __complete -- \
		"${(@Q)words[2,CURRENT-1]}" "${(Q)typed}" 2>/dev/null)}")
	[[ $answer[1] != *$'\t'* ]] || compset -P 1 '*='
	case ${answer[1]%%$'\t'*} in
	files) _files ;;
	folders) _files -/ ;;
	program)
		compset -N '--'
		_normal
		;;
	words)
		for line in "${(@)answer[2,-1]}"; do
			word=${line%%$'\t'*}
			entry=${${word//\\/\\\\}//:/\\:}
			[[ $line != *$'\t'* ]] || entry+=:${line#*$'\t'}
			if [[ $word == *[/:] ]]; then partial+=("$entry"); else whole+=("$entry"); fi
		done
		_describe sessions whole -- partial -S ''
		;;
	*) return 1 ;;
	esac
}

if [[ $funcstack[1] == _sessions ]]; then
	_sessions "$@"
else
	(($+functions[compdef])) || { autoload -Uz compinit && compinit -i }
	compdef _sessions sessions
fi
