#!/usr/bin/env python3
"""A GitLab server on loopback, with the merge request API. See forge_mock.py."""

import json
import re
from urllib.parse import unquote

import forge_mock as forge

REF = "refs/merge-requests/%d/head"


def project_id(repo):
    """None for a deleted fork. A stranger's fork need not be on disk."""
    known = forge.repositories()
    if "/" not in repo:
        return None
    return known.index(repo) + 1 if repo in known else 999


def find_project(name):
    """By id, or by a path that came as one URL segment."""
    return next((repo for repo in forge.repositories() if str(project_id(repo)) == name),
                forge.find_repository(unquote(name)))


def state_of(pull):
    return "opened" if pull.state == "open" else pull.state


def project_json(repo):
    parent = forge.parent_of(repo)
    level = "disabled" if forge.option("pulls-off") == repo else "enabled"
    return {"id": project_id(repo), "path_with_namespace": repo, "default_branch": "main",
            "merge_requests_access_level": level,
            **({"forked_from_project": project_json(parent)} if parent else {})}


def pipeline_json(pull):
    """It has the number of its merge request for an id."""
    states = forge.checks_of(pull.sha).values()
    for state, status in (("failed", "failed"), ("pending", "running"), ("passed", "success")):
        if state in states:
            return {"id": pull.number, "project_id": project_id(pull.repo), "status": status}
    return None


def note_json(comment):
    position = {"new_path": "task.txt", "new_line": 1} if comment.state != "general" else None
    return {"id": comment.id, "body": comment.body, "system": False, "position": position,
            "author": {"id": forge.user_id(comment.author), "username": comment.author},
            "resolved": comment.state == "resolved"}


class Handler(forge.Handler):
    def refuse_rate(self, reset):
        self.send(429, b"Retry later\n", {"RateLimit-Remaining": 0, "RateLimit-Reset": reset})

    def page_headers(self, page, last):
        return {"X-Page": page, "X-Next-Page": page + 1 if page < last else ""}

    def request_json(self, pull):
        return {
            "id": 5000 + pull.number,
            "iid": pull.number,
            "project_id": project_id(pull.repo),
            "state": None if self.fault == "no-state" else state_of(pull),
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": project_id(pull.head_repo),
            "target_project_id": project_id(pull.repo),
            "sha": None if self.fault == "no-sha" else self.shown_sha(pull),
            "merge_commit_sha": "f" * 40 if pull.state == "merged" else None,
            "web_url": f"http://{self.headers['Host']}/{pull.repo}/-/merge_requests/{pull.number}",
        }

    def serve_api(self):
        if self.access() == "wrong" or (self.body and not self.headers.get("Authorization")):
            return self.refuse(401, "401 Unauthorized")
        if self.path == "/api/v4/version":
            return self.refuse(401, "401 Unauthorized")
        match = re.fullmatch(r"/api/v4/projects/([^/]+)(/.*)?", self.url.path)
        repo = match and find_project(match[1])
        if not repo or self.access() == "none":
            return self.refuse(404, "404 Project Not Found")
        if (self.command, match[2]) == ("POST", "/merge_requests"):
            return self.create(repo, json.loads(self.body))
        return self.serve_project(repo, match[2])

    def serve_project(self, repo, rest):
        if not rest:
            return self.send_json(200, project_json(repo))
        if forge.option("pulls-off") == repo and "/merge_requests" in rest:
            return self.refuse(403, "403 Forbidden")
        for login, writes in forge.USERS.items():
            if rest == f"/members/all/{forge.user_id(login)}":
                return self.send_json(200, {"access_level": 30 if writes else 20})
        if rest == "/merge_requests":
            return self.send_page([self.request_json(pull) for pull in self.filtered(repo)])
        for pull in forge.pulls_of(repo):
            if rest == f"/merge_requests/{pull.number}":
                return self.send_json(
                    200, {**self.request_json(pull), "head_pipeline": pipeline_json(pull)})
            if rest == f"/pipelines/{pull.number}/jobs":
                return self.send_page([
                    {"name": name, "allow_failure": False, "failure_reason": "script_failure"}
                    for name, state in forge.checks_of(pull.sha).items()
                    if state == self.query["scope"]])
            if rest.startswith(f"/merge_requests/{pull.number}/"):
                return self.serve_feedback(pull, rest.rpartition("/")[2])
        commit = re.fullmatch(r"/repository/commits/(\w+)/merge_requests", rest)
        if not commit:
            return self.refuse(404, "404 Not found")
        pulls = forge.pulls_with(repo, commit[1], REF)
        if pulls is None:
            return self.refuse(404, "404 Commit Not Found")
        return self.send_page([self.request_json(pull) for pull in pulls])

    def serve_feedback(self, pull, what):
        verdicts = dict(forge.reviews_of(pull.number)).items()
        if what == "approvals":
            return self.send_json(200, {"approved_by": [
                {"user": {"username": login}} for login, state in verdicts if state == "approved"]})
        if what == "reviewers":
            return self.send_page([
                {"user": {"username": login},
                 "state": state.replace("changes_requested", "requested_changes")}
                for login, state in verdicts])
        if what == "discussions":
            system = {**note_json(forge.Comment(999, "writer", "general", "added 1 commit")),
                      "system": True}
            notes = [system, *map(note_json, forge.comments_of(pull.number))]
            return self.send_page([{"notes": [note]} for note in notes])
        return self.refuse(404, "404 Not found")

    def filtered(self, repo):
        branch = None if forge.option("ignore-head") else self.query.get("source_branch")
        return [pull for pull in forge.pulls_of(repo) if branch in (None, pull.branch)
                and self.query.get("state", "all") in ("all", state_of(pull))]

    def create(self, source, body):
        target = find_project(str(body.get("target_project_id", project_id(source))))
        branch, base = body["source_branch"], body["target_branch"]
        if not forge.branch_tip(source, branch):
            return self.refuse(400, {"source_branch": ["does not exist"]})
        if not forge.branch_tip(target, base):
            return self.refuse(400, {"target_branch": ["does not exist"]})
        if forge.is_duplicate(target, source, branch):
            return self.refuse(
                409, ["Another open merge request already exists for this source branch"])
        pull = forge.open_pull(target, source, branch, base, REF, body)
        return self.send_json(201, self.request_json(pull))


if __name__ == "__main__":
    forge.serve(Handler)
