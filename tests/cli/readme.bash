# shellcheck shell=bash

README=$BATS_TEST_DIRNAME/../../README.md

# readme_block LANGUAGE NUMBER: the lines of that fenced block.
readme_block() {
	awk -v fence="\`\`\`$1" -v wanted="$2" '
		/^```/ { inside = $0 == fence && ++seen == wanted; next }
		inside' "$README"
}
