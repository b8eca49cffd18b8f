"""One server on loopback that stands in for S3, Google Cloud Storage, the Hugging Face hub and a web server.

It serves `files`, and a test sets `fault` to answer some requests otherwise.
"""

import hashlib
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.sax.saxutils import escape

PAGE, COMMIT = 2, "c0ffee" * 6 + "c0de"


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str]

    def starts_within(self, name: str) -> bool:
        """Whether it reads that file, and not from the start."""
        return self.path.endswith(name) and not self.headers.get("range", "bytes=0-").startswith("bytes=0-")


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    #: The connection closes after so many bytes of the body.
    cut: int | None = None


class StandIn(ThreadingHTTPServer):
    request_queue_size, daemon_threads = 256, True

    def __init__(self, files: dict[str, bytes]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.url, self.sent = dict(files), f"http://127.0.0.1:{self.server_port}", 0
        self.requests: list[Request] = []
        self.fault: Callable[[Request], Reply | None] = lambda _: None
        #: Where the hub sends a request for a file, if not to itself.
        self.content_server = ""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """A client may well leave before a reply ends."""

    def tag(self, name: str) -> str:
        return hashlib.sha1(self.files[name]).hexdigest()

    def answer(self, request: Request) -> Reply:
        query = {key: values[0] for key, values in parse_qs(request.query).items()}
        if "list-type" in query:
            return self.bucket_page(query.get("prefix", ""), query.get("continuation-token", ""))
        if request.path == "/api/models/org/net/revision/main":
            return Reply(200, json.dumps({"sha": COMMIT}).encode())
        if request.path.startswith(tree := f"/api/models/org/net/tree/{COMMIT}"):
            return self.hub_page(request.path, request.path.removeprefix(tree).lstrip("/"), query.get("cursor", ""))
        if found := re.fullmatch(f"/org/net/resolve/{COMMIT}/(.*)", request.path):
            return Reply(
                302, headers={"Location": f"{self.content_server}/models/{quote(found[1])}?Signature=SECRET-signed"}
            )
        return self.file(request.path.removeprefix("/models/"), request.headers.get("range", ""))

    def file(self, name: str, asked: str) -> Reply:
        if name not in self.files:
            return Reply(404)
        data, headers = (
            self.files[name],
            {"ETag": f'"{self.tag(name)}"', "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"},
        )
        if not (bounds := re.fullmatch(r"bytes=(\d+)-(\d+)", asked)):
            return Reply(200, data, headers)
        first, last = int(bounds[1]), min(int(bounds[2]), len(data) - 1)
        if first > last:
            return Reply(416)
        return Reply(206, data[first : last + 1], headers | {"Content-Range": f"bytes {first}-{last}/{len(data)}"})

    def page(self, prefix: str, after: str) -> tuple[list[str], bool]:
        names = sorted(name for name in self.files if name.startswith(prefix) and name > after)
        return names[:PAGE], len(names) > PAGE

    def bucket_page(self, prefix: str, after: str) -> Reply:
        names, has_more = self.page(prefix, after)
        rows = "".join(
            f'<Contents><Key>{escape(name)}</Key><Size>{len(self.files[name])}</Size><ETag>"{self.tag(name)}"</ETag>'
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for name in names
        )
        more = (
            f"<IsTruncated>true</IsTruncated><NextContinuationToken>{escape(names[-1])}</NextContinuationToken>"
            if has_more
            else ""
        )
        return Reply(200, f"<ListBucketResult>{more}{rows}</ListBucketResult>".encode())

    def hub_page(self, path: str, folder: str, after: str) -> Reply:
        names, has_more = self.page(folder, after)
        items = [{"type": "file", "path": name, "size": len(self.files[name]), "oid": self.tag(name)} for name in names]
        link = {"Link": f'<{self.url}{path}?cursor={quote(names[-1])}>; rel="next"'} if has_more else {}
        return Reply(200, json.dumps(items).encode(), link)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: StandIn

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        request = Request(self.command, unquote(url.path), url.query, {k.lower(): v for k, v in self.headers.items()})
        self.server.requests.append(request)
        reply = self.server.fault(request) or self.server.answer(request)
        self.send_response(reply.status)
        for name, value in ({"Content-Length": str(len(reply.body))} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.server.sent += len(reply.body)
            self.wfile.write(reply.body[: reply.cut])
        self.close_connection |= reply.cut is not None

    do_HEAD = do_GET
