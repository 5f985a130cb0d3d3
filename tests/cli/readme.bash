# shellcheck shell=bash

README=$BATS_TEST_DIRNAME/../../README.md

# page_block PAGE LANGUAGE NUMBER: the lines of that fenced block.
page_block() {
	awk -v fence="\`\`\`$2" -v wanted="$3" '
		/^```/ { inside = $0 == fence && ++seen == wanted; next }
		inside' "$1"
}

# readme_block LANGUAGE NUMBER
readme_block() {
	page_block "$README" "$@"
}

# page_languages PAGE: the language of each fenced block, on one line.
page_languages() {
	sed -n 's/^```\(.\)/\1/p' "$1" | xargs
}

# page_prose PAGE: its lines outside fenced blocks.
page_prose() {
	awk '/^```/ { fenced = !fenced; next } !fenced' "$1"
}

# page_anchors PAGE: the anchor of each heading, as GitHub spells it.
page_anchors() {
	page_prose "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

# broken_links PAGE...: prints each link that leads to a missing file or heading.
broken_links() {
	local page link file
	for page; do
		while read -r link; do
			file=${link%%#*}
			file=${page%/*}/${file:-${page##*/}}
			if [[ ! -e $file ]] || { [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" <(page_anchors "$file"); }; then
				echo "${page##*/}: $link"
			fi
		done < <(page_prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
	done
}
