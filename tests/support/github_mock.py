#!/usr/bin/env python3
"""A GitHub Enterprise server on loopback, with REST and GraphQL. See forge_mock.py."""

import json
import re

import forge_mock as forge
import graphql_subset

API = "/api/v3"
REF = "refs/pull/%d/head"


def repository_json(full_name):
    owner, name = full_name.split("/")
    parent = forge.parent_of(full_name)
    return {"name": name, "full_name": full_name, "owner": {"login": owner},
            "default_branch": "main", "has_pull_requests": forge.option("pulls-off") != full_name,
            **({"parent": repository_json(parent)} if parent else {})}


def written_by(login):
    """Members of an organisation need not have write access."""
    return {"user": {"login": login, "id": forge.user_id(login)}, "author_association": "MEMBER"}


def comments_json(number, on_lines):
    place = {"path": "task.txt", "line": 1} if on_lines else {}
    return [{"id": c.id, "body": c.body, **written_by(c.author), **place}
            for c in forge.comments_of(number) if (c.state != "general") == on_lines]


def threads_node(number, first):
    nodes = [{"isResolved": c.state == "resolved",
              "comments": lambda first, c=c: {"nodes": [{"databaseId": c.id}][:first]}}
             for c in forge.comments_of(number) if c.state != "general"]
    return {"pageInfo": {"hasNextPage": False, "endCursor": None}, "nodes": nodes[:first]}


def owner_of(pull):
    return pull.head_repo.partition("/")[0]


def associated(repo, sha):
    """Only open and merged pull requests are associated with a commit."""
    pulls = forge.pulls_with(repo, sha, REF)
    return pulls and [pull for pull in pulls if pull.state != "closed"]


class Handler(forge.Handler):
    def refuse_rate(self, reset):
        self.refuse(403, "API rate limit exceeded",
                    {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset})

    def refuse_invalid(self, **error):
        self.send_json(422, {"message": "Validation Failed",
                             "errors": [{"resource": "PullRequest", **error}]})

    def web_url(self, pull):
        return f"http://{self.headers['Host']}/{pull.repo}/pull/{pull.number}"

    def pull_json(self, pull):
        """The shape of a list entry: it has `merged_at`, and no `merged`."""
        when = "2024-05-01T12:00:00Z"
        entry = {
            "number": pull.number,
            "html_url": self.web_url(pull),
            "state": "open" if pull.state == "open" else "closed",
            "title": f"Work on {pull.branch}",
            "closed_at": None if pull.state == "open" else when,
            "merged_at": when if pull.state == "merged" else None,
            # An unmerged pull request has one too: that of its test merge.
            "merge_commit_sha": "f" * 40,
            "head": {
                "label": f"{owner_of(pull)}:{pull.branch}",
                "ref": pull.branch,
                "sha": self.shown_sha(pull),
                "user": {"login": owner_of(pull)},
                "repo": repository_json(pull.head_repo) if "/" in pull.head_repo else None,
            },
            "base": {"ref": pull.base, "repo": repository_json(pull.repo)},
        }
        if self.fault == "no-state":
            del entry["merged_at"]
        return entry

    def serve_api(self):
        if not self.headers.get("User-Agent"):
            return self.refuse(403, "Please make sure your request has a User-Agent header")
        if self.headers.get("X-GitHub-Api-Version") != "2022-11-28":
            return self.refuse(400, "This server wants API version 2022-11-28")
        if self.access() == "wrong":
            return self.refuse(401, "Bad credentials")
        if self.command == "POST" and not self.headers.get("Authorization"):
            return self.refuse(401, "Requires authentication")
        if self.path == API + "/meta":
            return self.send_json(200, {"installed_version": "3.16.0"})
        if (self.command, self.path) == ("POST", "/api/graphql"):
            return self.serve_graphql()
        match = re.fullmatch(API + r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?",
                             self.url.path)
        # A private repository does not admit that it exists.
        if not match or self.access() == "none":
            return self.refuse(404, "Not Found")
        name, repo_id, rest = match.groups(default="")
        repo = forge.find_repository(name) if name else forge.repositories()[int(repo_id)]
        if not repo:
            return self.refuse(404, "Not Found")
        if name and name.lower() != repo.lower():
            location = f"{API}/repositories/{forge.repositories().index(repo)}{rest}"
            return self.refuse(301, "Moved Permanently",
                               {"Location": f"{location}?{self.url.query}"})
        if (self.command, rest) == ("POST", "/pulls"):
            return self.create(repo, json.loads(self.body))
        return self.serve_repository(repo, rest)

    def serve_repository(self, repo, rest):
        if not rest:
            return self.send_json(200, repository_json(repo))
        if forge.option("pulls-off") == repo and "/pulls" in rest:
            return self.refuse(404, "Not Found")
        if rest == "/pulls":
            return self.send_page([self.pull_json(pull) for pull in self.filtered(repo)])
        for pull in forge.pulls_of(repo):
            if rest == f"/pulls/{pull.number}":
                return self.send_json(200, self.pull_json(pull))
        commit = re.fullmatch(r"/commits/(\w+)/pulls", rest)
        if not commit:
            return self.serve_feedback(rest)
        pulls = associated(repo, commit[1])
        if pulls is not None:
            return self.send_page([self.pull_json(pull) for pull in pulls])
        if not forge.branch_tip(repo, "main"):
            return self.refuse(409, "Git Repository is empty.")
        return self.refuse(422, f"No commit found for SHA: {commit[1]}")

    def serve_feedback(self, rest):
        """Checks whose name begins with ci/ are commit statuses, and the others check runs."""
        kind, key, what = [*rest.split("/"), "", ""][1:4]
        checks = forge.checks_of(key).items() if self.query.get("page", "1") == "1" else []
        words = {"passed": "success", "failed": "failure"}
        if (kind, what) == ("commits", "check-runs"):
            runs = [{"name": name, "conclusion": words.get(state), "output": {"summary": state}}
                    for name, state in checks if not name.startswith("ci/")]
            return self.send_json(200, {"total_count": len(runs), "check_runs": runs})
        if (kind, what) == ("commits", "status"):
            return self.send_json(200, {"state": "pending", "statuses": [
                {"context": name, "state": words.get(state, state), "description": state}
                for name, state in checks if name.startswith("ci/")]})
        if (kind, what) == ("pulls", "reviews"):
            return self.send_page([
                {"id": i, "state": state.upper(), "body": "", **written_by(author)}
                for i, (author, state) in enumerate(forge.reviews_of(int(key)), 1)])
        if what == "comments":
            return self.send_page(comments_json(int(key), kind == "pulls"))
        if (kind, what) == ("collaborators", "permission"):
            return self.send_json(200, {"permission": "write" if forge.USERS[key] else "read"})
        return self.refuse(404, "Not Found")

    def filtered(self, repo):
        state = self.query.get("state", "open")
        owner, colon, branch = self.query.get("head", "").partition(":")
        pulls = forge.pulls_of(repo)
        if colon and not forge.option("ignore-head"):
            pulls = [p for p in pulls if (p.branch, owner_of(p).lower()) == (branch, owner.lower())]
        return [p for p in pulls if state in ("all", "open" if p.state == "open" else "closed")]

    def create(self, repo, body):
        owner, _, branch = body["head"].rpartition(":")
        head = forge.find_repository(
            body.get("head_repo") or (f"{owner}/{repo.split('/')[1]}" if owner else repo))
        if not head or not forge.branch_tip(head, branch):
            return self.refuse_invalid(field="head", code="invalid")
        if not forge.branch_tip(repo, body["base"]):
            return self.refuse_invalid(field="base", code="invalid")
        if forge.is_duplicate(repo, head, branch):
            return self.refuse_invalid(
                code="custom", message=f"A pull request already exists for {body['head']}.")
        pull = forge.open_pull(repo, head, branch, body["base"], REF, body)
        return self.send_json(201, self.pull_json(pull))

    def serve_graphql(self):
        if self.fault == "graphql-rate-limit":
            error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}
            return self.send_json(200, {"errors": [error]})
        root = {"repository": self.repository_node}
        return self.send_json(200, graphql_subset.run(json.loads(self.body), root))

    def repository_node(self, owner, name):
        repo = forge.find_repository(f"{owner}/{name}")
        if not repo:
            raise graphql_subset.FieldError(
                "NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        pulls = forge.pulls_of(repo)

        def by_branch(headRefName, first):
            if forge.option("pulls-off") == repo:
                raise graphql_subset.FieldError("NOT_FOUND", "Not Found")
            if self.fault == f"graphql-error={headRefName}":
                raise graphql_subset.FieldError("SERVICE_UNAVAILABLE", "Something went wrong")
            return self.connection_node([p for p in pulls if p.branch == headRefName], first)

        def commit(oid):
            found = associated(repo, oid)
            if found is None:
                return None
            return {"associatedPullRequests": lambda first: self.connection_node(found, first)}

        return {"nameWithOwner": repo, "pullRequests": by_branch, "object": commit,
                "pullRequest": lambda number: {
                    "reviewThreads": lambda first: threads_node(number, first)}}

    def connection_node(self, pulls, first):
        size = min(first, int(forge.option("page-size") or 100))
        return {"pageInfo": {"hasNextPage": len(pulls) > size},
                "nodes": [self.pull_node(pull) for pull in pulls[:size]]}

    def pull_node(self, pull):
        return {
            "number": pull.number,
            "state": None if self.fault == "no-state" else pull.state.upper(),
            "url": self.web_url(pull),
            "headRefOid": self.shown_sha(pull),
            "headRefName": pull.branch,
            "baseRefName": pull.base,
            "headRepository": {"nameWithOwner": pull.head_repo} if "/" in pull.head_repo else None,
            "headRepositoryOwner": {"login": owner_of(pull)},
        }


if __name__ == "__main__":
    forge.serve(Handler)
