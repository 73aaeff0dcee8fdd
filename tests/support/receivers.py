"""Servers on loopback that take the place of a chat service and of a mail server."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller

from tests.support.gate import eventually
from tests.support.postgres import free_port


def as_read(text: str) -> str:
    """Drop the invisible spaces that keep a name from becoming a link."""
    return text.replace("\u200b", "")


class Chat(ThreadingHTTPServer):
    """An HTTP server with a channel at every path.

    with Chat() as chat, Gate(folder, "--notifications", chat.address_file(folder, "shop", "finance")) as gate:
        assert "A change waits for you" in chat.wait_for("finance", "orders")[0]
    """

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.posts: list[tuple[str, Any]] = []
        """The channel and the JSON of each post that was accepted."""
        self.dead: set[str] = set()
        """The channels that answer 404."""
        self.stalled: set[str] = set()
        """The channels that do not answer until `release` is set."""
        self.release = threading.Event()

    def __enter__(self) -> "Chat":
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.release.set()
        self.shutdown()
        self.server_close()

    def address(self, channel: str) -> str:
        return f"json://{self.host}/{channel}"

    def address_file(self, folder: Path, *teams: str) -> Path:
        """Write a file for `--notifications`, with a channel for each team and one called `fallback`."""
        addresses = {"teams": {team: self.address(team) for team in teams}, "fallback": self.address("fallback")}
        path = folder / "notifications.yaml"
        path.write_text(json.dumps(addresses))
        return path

    def messages(self, channel: str, containing: str = "") -> list[str]:
        """Return a channel's messages as a person reads them: the title, and from the next line on the body."""
        texts = [as_read(f"{post['title']}\n{post['message']}") for name, post in self.posts if name == channel]
        return [text for text in texts if containing in text]

    def wait_for(self, channel: str, containing: str = "", count: int = 1) -> list[str]:
        eventually(lambda: len(self.messages(channel, containing)) >= count)
        return self.messages(channel, containing)


class _Handler(BaseHTTPRequestHandler):
    server: Chat

    def do_POST(self) -> None:
        channel = self.path.strip("/")
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if channel in self.server.stalled:
            self.server.release.wait(60)
        is_dead = channel in self.server.dead
        if not is_dead:
            self.server.posts.append((channel, post))
        self.send_response(404 if is_dead else 200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_: object) -> None:
        pass


class Mailbox:
    def __init__(self) -> None:
        self.port = free_port()
        self.mails: list[tuple[list[str], EmailMessage]] = []
        """The recipients and the content of each mail."""

    def address(self, recipient: str) -> str:
        return f"mailto://127.0.0.1:{self.port}?from=gate@example.com&to={recipient}"

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Any) -> str:
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@contextmanager
def mail_server() -> Iterator[Mailbox]:
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, server_hostname="localhost")
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
