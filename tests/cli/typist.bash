# shellcheck shell=bash

# press_keys SHELL SET_UP: each line of the input is what to type into that shell, " => ", and the
# words that must result. A ⇥ is the Tab key.
press_keys() {
	python3 -B "$BATS_TEST_DIRNAME/../support/typist.py" "$@"
}
