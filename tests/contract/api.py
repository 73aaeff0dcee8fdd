"""Plain HTTP to a registry. Paths go out exactly as written, which most clients do not promise."""

import json
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from tests.support.peers import Feature, Peer

MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"


def record(*fields: str, name: str = "Order", **attributes: Any) -> dict[str, Any]:
    """Every field has a default, so any two records of one name are compatible."""
    columns = [{"name": field, "type": "int", "default": 0} for field in fields]
    return {"type": "record", "name": name, "fields": columns, **attributes}


def holder(*types: str, name: str = "Holder") -> dict[str, Any]:
    """A record that uses named types which it does not define."""
    return {"type": "record", "name": name, "fields": [{"name": used.lower(), "type": used} for used in types]}


def reference(name: str, subject: str, version: int = 1) -> dict[str, Any]:
    return {"name": name, "subject": subject, "version": version}


def body(schema: Any, **keys: Any) -> dict[str, Any]:
    return {"schema": json.dumps(schema), **keys}


@dataclass(frozen=True, slots=True)
class Api:
    peer: Peer

    def needs(self, *features: Feature) -> None:
        self.peer.needs(*features)

    def send(self, method: str, path: str, payload: Any = None, **headers: str) -> tuple[int, bytes]:
        url = urlsplit(self.peer.url)
        connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc, timeout=60)
        data = payload if payload is None or isinstance(payload, bytes) else json.dumps(payload).encode()
        try:
            connection.request(method, url.path + path, data, {"Content-Type": MEDIA_TYPE} | headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def call(self, method: str, path: str, payload: Any = None) -> Any:
        status, answer = self.send(method, path, payload)
        assert status == 200, answer
        return json.loads(answer)

    def refusal(self, method: str, path: str, payload: Any = None) -> tuple[int, int]:
        """The status and `error_code` of a request that must fail."""
        status, answer = self.send(method, path, payload)
        assert status >= 400, answer
        error = json.loads(answer)
        assert error["message"]
        return status, error["error_code"]

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def put(self, path: str, **keys: Any) -> Any:
        return self.call("PUT", path, keys)

    def delete(self, path: str) -> Any:
        return self.call("DELETE", path)

    def register(self, subject: str, schema: Any, **keys: Any) -> int:
        return int(self.call("POST", f"/subjects/{subject}/versions", body(schema, **keys))["id"])

    def look_up(self, subject: str, schema: Any, **keys: Any) -> Any:
        return self.call("POST", f"/subjects/{subject}", body(schema, **keys))

    def versions(self, subject: str, query: str = "") -> Any:
        return self.get(f"/subjects/{subject}/versions{query}")

    def version(self, subject: str, number: int | str = "latest") -> Any:
        return self.get(f"/subjects/{subject}/versions/{number}")
