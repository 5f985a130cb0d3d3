# shellcheck shell=bash
# For bash and zsh: `sessions [-C DIR] cd NAME` changes this shell's folder.

function sessions {
	local folders=() tree
	while (($# > 2)) && [[ $1 == -C ]]; do
		folders+=(-C "$2")
		shift 2
	done
	if (($# == 2)) && [[ $1 == cd && $2 != -* ]]; then
		# The dot keeps a line feed that ends the path.
		tree=$(command sessions "${folders[@]}" path "$2" && echo .) || return
		cd -- "${tree%??}" || return
	else
		command sessions "${folders[@]}" "$@"
	fi
}
