"""A Hub in memory on a loopback port, with the routes that models and datasets need."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

ID = "([^/]+/[^/]+)"
HEADER = r"---\n(.*?)\n---"
ROUTES = [
    ("POST", "/api/repos/create", "create_repo"),
    ("POST", "/api/validate-yaml", "validate_card"),
    ("POST", f"/api/models/{ID}/branch/([^/]+)", "create_branch"),
    ("POST", f"/api/models/{ID}/preupload/([^/]+)", "choose_upload_modes"),
    ("POST", f"/{ID}.git/info/lfs/objects/batch", "offer_uploads"),
    ("GET", f"/api/models/{ID}/xet-write-token/([^/]+)", "offer_xet_token"),
    ("PUT", "/lfs/(.+)", "store_large_file"),
    ("POST", f"/api/models/{ID}/commit/([^/]+)", "commit"),
    ("GET", f"/api/models/{ID}(?:/revision/([^/]+))?", "describe"),
    ("GET", f"/api/models/{ID}/tree/([^/]+)(?:/(.+))?", "list_files"),
    ("GET", "/api/(datasets/[^/]+/[^/]+)(?:/revision/([^/]+))?", "describe_dataset"),
    ("GET", "/(datasets/[^/]+/[^/]+)/resolve/([^/]+)/(.+)", "download"),
    ("GET", f"/{ID}/resolve/([^/]+)/(.+)", "download"),
]


class Refusal(Exception):
    def __init__(self, status, message, code=""):
        self.status, self.message, self.code = status, message, code


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})  # by hash, each file's bytes
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})

    def resolve(self, revision):
        commit = self.branches.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return commit

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]

    def add_commit(self, files, branch="main"):
        commit = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[commit], self.branches[branch] = files, commit
        return commit


class StandInHub:
    TOKEN, USER = "hf_stand_in", "user"

    def __init__(self):
        self.reset()
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, self.url = self, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def reset(self):
        self.repos, self.large_files, self.downloads = {}, {}, []
        self.refusal = None  # the answer to every request, if set
        self.answers = {}  # by a part of "METHOD /path": a `Refusal`, or what a route returns

    def add_dataset(self, name, files):
        self.repos.setdefault(f"datasets/{name}", Repo(private=False)).add_commit(files)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.hub, self.reply_headers = self.server.hub, {}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, reply = 200, self.route()
        except Refusal as refusal:
            status, reply = refusal.status, {"error": refusal.message}
            self.reply_headers |= {"X-Error-Code": refusal.code, "X-Error-Message": refusal.message}
        if isinstance(reply, tuple):
            status, reply = reply
        if not isinstance(reply, bytes):
            reply = json.dumps(reply).encode()
            self.reply_headers["Content-Type"] = "application/json"
        self.send_response(status)
        for name, value in (self.reply_headers | {"Content-Length": len(reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass

    def route(self):
        if self.hub.refusal:
            raise self.hub.refusal
        request = f"{self.command} {self.path}"
        for answer in (answer for part, answer in self.hub.answers.items() if part in request):
            if isinstance(answer, Refusal):
                raise answer
            return answer
        if self.command == "POST" and not self.logged_in():
            raise Refusal(401, "Invalid credentials in Authorization header")
        for method, pattern, name in ROUTES:
            match = re.fullmatch(pattern, urlsplit(self.path).path)
            if match and method == self.command.replace("HEAD", "GET"):
                return getattr(self, name)(*(unquote(part) for part in match.groups() if part))
        raise Refusal(404, f"The stand-in has no route {self.command} {self.path}")

    def logged_in(self):
        return self.headers.get("Authorization") == f"Bearer {self.hub.TOKEN}"

    def repo(self, name):
        repo = self.hub.repos.get(name)
        if repo is None or (repo.private and not self.logged_in()):
            raise Refusal(404 if self.logged_in() else 401, "Repository not found", "RepoNotFound")
        return repo

    def create_repo(self):
        asked = json.loads(self.body)
        owner = asked.get("organization") or self.hub.USER
        if owner != self.hub.USER:
            raise Refusal(403, f"You don't have the rights to create a model under {owner}")
        name = f"{owner}/{asked['name']}"
        status = 409 if name in self.hub.repos else 200
        private = bool(asked.get("private")) or asked.get("visibility") == "private"
        self.hub.repos.setdefault(name, Repo(private))
        return status, {"url": f"{self.hub.url}/{name}"}

    def validate_card(self):
        header = re.match(HEADER, json.loads(self.body)["content"], re.DOTALL)
        try:
            yaml.safe_load(header[1] if header else "")
        except yaml.YAMLError:
            return 400, {"errors": [{"message": "Invalid YAML in README.md"}]}
        return {}

    def create_branch(self, name, branch):
        branches = self.repo(name).branches
        if branch in branches:
            raise Refusal(409, "Reference already exists")
        branches[branch] = branches["main"]
        return {}

    def choose_upload_modes(self, name, revision):
        self.repo(name).resolve(revision)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = ["lfs" if path.endswith((".safetensors", ".bin")) else "regular" for path in paths]
        return {
            "files": [
                {"path": path, "uploadMode": mode, "shouldIgnore": False}
                for path, mode in zip(paths, modes, strict=True)
            ]
        }

    def offer_uploads(self, name):
        return {
            "objects": [
                file | {"actions": {"upload": {"href": f"{self.hub.url}/lfs/{file['oid']}"}}}
                for file in json.loads(self.body)["objects"]
            ]
        }

    def offer_xet_token(self, name, revision):
        """Send the client to /xet/ here, where there is no route: only failures can be tested."""
        url, token, expiry = f"{self.hub.url}/xet", "stand-in", 2**32
        self.reply_headers |= {"X-Xet-Cas-Url": url, "X-Xet-Access-Token": token}
        self.reply_headers["X-Xet-Token-Expiration"] = expiry
        return {"casUrl": url, "accessToken": token, "exp": expiry}

    def store_large_file(self, digest):
        if hashlib.sha256(self.body).hexdigest() != digest:
            raise Refusal(400, "The file doesn't match its hash")
        self.hub.large_files[digest] = self.body
        return {}

    def commit(self, name, branch):
        files = dict(self.repo(name).files(branch))
        for line in map(json.loads, self.body.splitlines()):
            kind, change = line["key"], line["value"]
            if kind == "file":
                files[change["path"]] = base64.b64decode(change["content"])
            elif kind == "lfsFile":
                files[change["path"]] = self.hub.large_files[change["oid"]]
            elif kind == "deletedFile":
                del files[change["path"]]
        reply, url = {}, f"{self.hub.url}/{name}"
        if "create_pr" in parse_qs(urlsplit(self.path).query):
            number = 1 + sum(ref.startswith("refs/pr/") for ref in self.repo(name).branches)
            branch, reply["pullRequestUrl"] = f"refs/pr/{number}", f"{url}/discussions/{number}"
        commit = self.repo(name).add_commit(files, branch)
        return reply | {"commitUrl": f"{url}/commit/{commit}", "commitOid": commit}

    def describe(self, name, revision="main"):
        repo = self.repo(name)
        files = [{"rfilename": path} for path in repo.files(revision)]
        return {
            "id": name,
            "sha": repo.resolve(revision),
            "private": repo.private,
            "siblings": files,
        }

    def describe_dataset(self, name, revision="main"):
        card = self.repo(name).files(revision).get("README.md", b"").decode()
        header = re.match(HEADER, card, re.DOTALL)
        return self.describe(name, revision) | {"cardData": header and yaml.safe_load(header[1])}

    def list_files(self, name, revision, folder=""):
        return [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in self.repo(name).files(revision).items()
            if path.startswith(folder)
        ]

    def download(self, name, revision, path):
        self.reply_headers["X-Repo-Commit"] = self.repo(name).resolve(revision)
        data = self.repo(name).files(revision).get(path)
        if data is None:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        self.reply_headers["ETag"] = f'"{hashlib.sha1(data).hexdigest()}"'
        self.hub.downloads.append(path)
        return data
