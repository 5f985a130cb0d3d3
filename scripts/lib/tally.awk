# Turns the log of one bats file (TAP) or of `ctest --verbose` (cmocka's lines) into one line a test:
#     passed|failed|skipped <TAB> name
# Variables: status, the runner's exit status; strict, "true" if only the kernel may cause a skip.

function result(outcome, name) {
	print outcome "\t" name
	count++
	failures += (outcome == "failed")
}

function skip(name, reason) {
	if (strict == "true" && reason !~ /^kernel:/)
		result("failed", name " (CI allows no such skip: " reason ")")
	else
		result("skipped", name " (" reason ")")
}

/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0 }

/^(not )?ok [0-9]+ / {
	name = $0
	sub(/^(not )?ok [0-9]+ /, "", name)
	if ($1 == "not")
		result("failed", name)
	else if (match(name, / # skip( |$)/))
		skip(substr(name, 1, RSTART - 1), substr(name, RSTART + RLENGTH))
	else
		result("passed", name)
}

# ctest puts the program's number before each line. What a test printed last is why it skipped.
/^[0-9]+: / {
	line = substr($0, length($1) + 2)
	if (line ~ /^\[ RUN +\]/) {
		running[$1] = $NF
		said[$1] = ""
	} else if (running[$1] != "" && line ~ /^\[ +(OK|FAILED|SKIPPED) +\]/) {
		if (line ~ /^\[ +SKIPPED/)
			skip(running[$1], said[$1])
		else
			result(line ~ /^\[ +OK/ ? "passed" : "failed", running[$1])
		running[$1] = ""
	} else {
		said[$1] = line
	}
}

# A crash, a leak or a time-out fails no single test.
END {
	if (!failures && (status != 0 || !count || count < planned))
		result("failed", "the run ended with status " status " after " count + 0 " tests")
}
