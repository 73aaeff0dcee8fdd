"""The one way to the registry, embedded or not. It sends paths exactly as given and adds no credentials."""

import ssl
from collections.abc import AsyncIterable, Mapping
from typing import Any, NamedTuple

import aiohttp
import orjson
from multidict import CIMultiDict
from yarl import URL

from compatgate_proxy.errors import Unavailable
from compatgate_proxy.metrics import Metrics

Headers = Mapping[str, str] | CIMultiDict[str]
HOP_BY_HOP = (
    *("Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection"),
    *("TE", "Trailer", "Transfer-Encoding", "Upgrade"),
)
_CONNECTIONS = 256
_IDLE_SECONDS = 10  # below the idle time-outs of Jetty and common load balancers


class NotSent(Unavailable):
    """The request never left, so it surely changed nothing."""


class Reply(NamedTuple):
    status: int
    headers: CIMultiDict[str]
    """Those that may be passed on."""
    body: bytes

    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return None

    def error(self) -> tuple[int, str]:
        """The code and the message. Some registries leave out either."""
        body = self.json()
        body = body if isinstance(body, dict) else {}
        code = body.get("error_code")
        return code if type(code) is int and code else self.status, str(body.get("message") or f"HTTP {self.status}")


class Upstream:
    def __init__(
        self,
        url: str,
        metrics: Metrics,
        *,
        timeout: float,
        tls: ssl.SSLContext | None = None,
        socket: str | None = None,
    ) -> None:
        """`socket` is the embedded registry's."""
        self.is_embedded = socket is not None
        self.base_path = URL(url).raw_path.rstrip("/")
        self.timeout = timeout
        self._origin = str(URL(url).origin())
        self._metrics = metrics
        connector: aiohttp.BaseConnector
        if socket:
            connector = aiohttp.UnixConnector(socket, limit=_CONNECTIONS, keepalive_timeout=_IDLE_SECONDS)
        else:
            connector = aiohttp.TCPConnector(ssl=tls or True, limit=_CONNECTIONS, keepalive_timeout=_IDLE_SECONDS)
        self._session = aiohttp.ClientSession(
            connector=connector,
            timeout=aiohttp.ClientTimeout(total=timeout, ceil_threshold=timeout + 1),
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie is one caller's credential
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self, method: str, target: str, headers: Headers, body: bytes | AsyncIterable[bytes] | None = None
    ) -> Reply:
        """`target` is an encoded path with its query."""
        url = URL(f"{self._origin}{self.base_path}{target}", encoded=True)
        try:
            async with self._session.request(method, url, headers=headers, data=body, allow_redirects=False) as reply:
                passed_on = reply.headers.copy()
                for name in HOP_BY_HOP:
                    passed_on.popall(name, None)
                return Reply(reply.status, passed_on, await reply.read())
        except aiohttp.ClientConnectorError as error:
            cause = "its TLS handshake failed" if isinstance(error, aiohttp.ClientSSLError) else "no connection"
            failure: Unavailable = NotSent(f"the registry cannot be reached ({cause})")
        except TimeoutError:
            failure = Unavailable(f"the registry did not answer within {self.timeout:g} s")
        except (aiohttp.ClientError, OSError) as error:
            # Only the class: the text of these errors can quote the request's headers.
            failure = Unavailable(f"the connection to the registry broke ({type(error).__name__})")
        self._metrics.upstream_errors.inc()
        raise failure

    def unusable(self, reply: Reply) -> Unavailable:
        self._metrics.upstream_errors.inc()
        if isinstance(reply.json(), dict) and reply.status >= 400:
            return Unavailable(f"the registry answered {reply.status}: {reply.error()[1][:300].rstrip('.')}")
        return Unavailable(f"the registry answered {reply.status} with something that is not its API")
