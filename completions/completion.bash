# Completion of sessions(1) for bash. The program itself works out what fits.

_sessions_program() {
	local at=1
	while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} != -- ]]; do ((at++)); done
	if declare -F _command_offset >/dev/null; then
		_command_offset $((at + 1))
	elif ((at + 1 == COMP_CWORD)) && [[ $1 != */* ]]; then
		compopt -o filenames
		mapfile -t COMPREPLY < <(compgen -c -- "$1")
	else
		compopt -o default
	fi
}

_sessions() {
	local answer
	if [[ $3 == [\<\>] || $3 == '>>' ]]; then
		compopt -o default
		return
	fi
	mapfile -t answer < <(command sessions __complete --bash -- \
		"${COMP_LINE:0:COMP_POINT}" "$2" "$COMP_TYPE" 2>/dev/null)
	COMPREPLY=("${answer[@]:1}")
	case ${answer[0]-} in
	words) [[ ${COMPREPLY[0]-} != *[/:] ]] || compopt -o nospace ;;
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	program) _sessions_program "$2" ;;
	esac
}

complete -F _sessions sessions
