# shellcheck shell=bash
# Sessions with every kind of work in them. Load after helpers, git and forge.

# Makes dirty-MODE, with uncommitted work, and merged-MODE, whose pull request has merged.
start_sessions_with_work() {
	local mode name number=0
	commit_file .gitignore .env
	commit_file src/tracked
	start_github
	for mode in "$@"; do
		for name in {dirty,merged}-"$mode"; do
			if [[ $mode == clone ]]; then start "$name" --clone; else start "$name"; fi
			inside "$name" "echo $name >committed; git add committed; git commit -qm Work
				git branch side; git tag mark
				echo stashed >README.md; git stash -q
				echo secret >.env; chmod 600 .env; mkdir ~/notes; echo note >~/notes/today"
		done
		inside "dirty-$mode" 'echo staged >README.md; git add README.md; echo unstaged >README.md
			rm src/tracked; echo untracked >script; chmod 750 script; ln -s nowhere link'
		sessions fetch "merged-$mode" >/dev/null
		github_squash $((++number)) "sessions/merged-$mode" \
			"refs/sandboxes/merged-$mode/sessions/merged-$mode"
	done
}

# work_in NAME: all of that, as the agent sees it.
work_in() {
	inside "$1" 'find . ~ -printf "%p %y %m %l\n" | sort; find . ~ -type f -exec cksum {} + | sort
		git status -sb; git diff --cached; git show stash HEAD side mark'
}
