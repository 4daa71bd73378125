"""As much of ClickHouse's HTTP interface as the tests use, in front of chDB.

Usage: chdb_http.py PORT FOLDER. It has no login, and runs one statement at a time.
"""

import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from chdb.session import Session

SESSION = Session(sys.argv[2])
TURN = threading.Lock()


def run(statement: str) -> bytes:
    with TURN:
        return bytes(SESSION.query(statement, "TabSeparated").bytes())


def insert(statement: str, rows: bytes) -> bytes:
    """The rows go through a file, so that the engine parses them as it would a request's body."""
    target, _, row_format = statement.rpartition(" FORMAT ")
    with tempfile.NamedTemporaryFile() as file:
        file.write(rows)
        file.flush()
        return run(f"{target} FROM INFILE '{file.name}' FORMAT {row_format}")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        body = b"".join(self.pieces_of_body())
        in_url = parse_qs(urlsplit(self.path).query).get("query")
        try:
            status, answer = 200, insert(in_url[0], body) if in_url else run(body.decode())
        except Exception as error:  # chDB's errors have no class of their own.
            status, answer = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def pieces_of_body(self) -> Iterator[bytes]:
        if self.headers.get("Transfer-Encoding") != "chunked":
            yield self.rfile.read(int(self.headers.get("Content-Length", "0")))
            return
        size = None
        while size != 0:
            size = int(self.rfile.readline(), 16)
            yield self.rfile.read(size)
            self.rfile.readline()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
