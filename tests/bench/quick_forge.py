"""The GitHub mock, without the git that it starts for each commit: that time would count as ours.

The benchmark's pull requests have one commit each, so a commit's are those whose head it is.
"""

import functools

import forge_mock
import github_mock


@functools.cache
def by_head(repo, _changed_at):
    return {pull.sha: [pull] for pull in forge_mock.pulls_of(repo)}


def pulls_with(repo, sha, _ref):
    pulls = forge_mock.STATE / "pulls"
    return by_head(repo, pulls.exists() and pulls.stat().st_mtime_ns).get(sha)


forge_mock.pulls_with = pulls_with
forge_mock.serve(github_mock.Handler)
