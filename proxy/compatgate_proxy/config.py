"""The server's settings. Each field is a `serve` option and an environment variable, `COMPATGATE_…`."""

import re
import ssl
from base64 import b64encode
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from yarl import URL

from compatgate_proxy.errors import StartError
from compatgate_proxy.files import DEFAULT_ENCODING, text_encoding
from compatgate_rules.schema import Limits

_DEFAULT_LIMITS = Limits()
_HEADER = re.compile(r"(?P<name>[\w!#$%&'*+.^`|~-]+):[ \t]*(?P<value>[!-~][ -~]*)", re.ASCII)
_RESERVED_HEADERS = re.compile("authorization|accept(-encoding)?|content-.*|connection|transfer-encoding", re.I)


class Address(NamedTuple):
    host: str
    port: int


def parse_address(value: object) -> Address:
    host, colon, port = str(value).rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:8081")
    return Address(host.strip("[]") or "0.0.0.0", int(port))


def _parse_registry_url(value: str) -> str:
    url = URL(value)
    if url.scheme not in ("http", "https") or not url.host or url.query_string or "," in value:
        raise ValueError("expected one URL, such as http://registry:8081")
    if url.user or url.password:
        raise ValueError(
            "leave credentials out of the URL: every caller's credentials are passed on, "
            "and the gate's own go in COMPATGATE_UPSTREAM_AUTH"
        )
    return value.rstrip("/")


def _parse_public_url(value: str) -> str:
    url = URL(value)
    if url.scheme not in ("http", "https") or not url.host or url.path_qs != "/" or url.user:
        raise ValueError("expected a URL without a path, such as https://compatgate.example")
    return str(url.origin())


def _parse_issuer(value: str) -> str:
    """Keep the text as it is, because an ID token must name exactly this issuer."""
    url = URL(value)
    if url.scheme not in ("http", "https") or not url.host or url.query_string or url.fragment or url.user:
        raise ValueError("expected the issuer's URL, such as https://login.example/realms/staff")
    if url.scheme == "http" and url.host not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("the issuer must use https, unless it is on this machine")
    return value


def _split_grants(value: object) -> object:
    """Split the variable at its line breaks, so that a group can have commas, or else at its commas."""
    if not isinstance(value, str):
        return value
    return tuple(filter(str.strip, value.split("\n" if "\n" in value else ",")))


def _parse_allowed_writes(value: object) -> object:
    """Normalise `METHOD /path` entries, which come as a list from options and with commas from the environment."""
    entries = value.split(",") if isinstance(value, str) else value
    if not isinstance(entries, list | tuple):
        return ()
    return tuple(_parse_allowed_write(str(entry)) for entry in entries)


def _parse_allowed_write(entry: str) -> str:
    match entry.split():
        case [method, path] if path.startswith("/"):
            return f"{method.upper()} {path}"
    raise ValueError('expected a method and a path pattern, such as "POST /dek-registry/*"')


def parse_headers(text: str) -> dict[str, str]:
    """Read `Name: value` entries, separated by commas or lines. An error quotes no value, which may be a secret."""
    headers: dict[str, str] = {}
    entries = filter(None, (entry.strip() for entry in re.split(r"[,\n]", text)))
    for number, entry in enumerate(entries, 1):
        header = _HEADER.fullmatch(entry)
        if header is None:
            raise ValueError(f'entry {number} is not a header in ASCII, such as "target-sr-cluster: lsrc-123"')
        name = header["name"]
        if _RESERVED_HEADERS.fullmatch(name):
            raise ValueError(f"Compatgate sets the header {name} itself")
        if name.lower() in map(str.lower, headers):
            raise ValueError(f"the header {name} is given twice")
        headers[name] = header["value"]
    return headers


def _check_headers(value: SecretStr) -> SecretStr:
    parse_headers(value.get_secret_value())
    return value


_Address = Annotated[Address, NoDecode, BeforeValidator(parse_address)]
_Seconds = Annotated[float, Field(gt=0, le=10**9)]
_Count = Annotated[int, Field(gt=0)]


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COMPATGATE_", env_ignore_empty=True, frozen=True)

    upstream: Annotated[str, AfterValidator(_parse_registry_url)] | None = Field(
        None, description="The registry's URL, with any base path. Without it the embedded registry is used."
    )
    policy: Path | None = Field(None, description="The policy file. It is read again when it changes.")
    encoding: Annotated[str, AfterValidator(text_encoding)] = Field(
        DEFAULT_ENCODING, description="The encoding of the files that options name, unless they have a byte order mark."
    )
    observe: bool = Field(False, description="Record every decision and refuse nothing, whatever the policy's mode.")
    data_dir: Path = Field(
        Path("compatgate-data"), description="Where the SQLite ledger, embedded registry and first admin token go."
    )
    database: SecretStr | None = Field(
        None, description="The ledger: sqlite:///FILE or postgresql://…. By default, ledger.db in the data folder."
    )
    listen: _Address = Field("127.0.0.1:8081", description="The registry port.")  # type: ignore[assignment]
    admin_listen: _Address = Field("127.0.0.1:9081", description="The admin port.")  # type: ignore[assignment]
    public_url: Annotated[str, AfterValidator(_parse_public_url)] | None = Field(
        None, description="Where browsers reach the admin port. Rejections and approvals then have a link."
    )

    oidc_issuer: Annotated[str, AfterValidator(_parse_issuer)] | None = Field(
        None, description="Let people sign in to the console at this OpenID Connect provider."
    )
    oidc_client_id: str = Field("compatgate", min_length=1, description="The gate's client id at that provider.")
    oidc_grant: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_grants)] = Field(
        (), description='Give a group a role for a team, such as "payments-leads=approver:payments". Repeatable.'
    )
    oidc_groups_claim: str = Field("groups", min_length=1, description="The claim that lists a person's groups.")
    oidc_scopes: str | None = Field(
        None, description="The scopes to ask for. By default, profile and email, and groups if the provider has it."
    )

    allow_write: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_parse_allowed_writes)] = Field(
        (), description='Forward a write that the gate does not know, such as "POST /dek-registry/*". Repeatable.'
    )
    approval_seconds: _Seconds = Field(604_800, description="How long an approval lasts, from the first request.")
    max_pending_approvals: _Count = Field(
        1000, description="With this many approvals pending, `check --request-approval` opens no more."
    )
    rejection_cache_seconds: float = Field(5, ge=0, description="How long a rejection is repeated without a check.")
    id_cache_seconds: float = Field(60, ge=0, description="How long a schema read by id is cached. 0 turns it off.")
    stale_seconds: float = Field(
        3600, ge=0, description="How old an answer may be that is repeated while the registry is down. 0 turns it off."
    )
    share_stale_answers: bool = Field(
        False, description="Repeat those answers to any client, for a registry whose tokens rotate."
    )
    upstream_timeout: _Seconds = Field(10, description="Seconds to wait for the registry.")
    lag_seconds: _Seconds = Field(
        30, description="How long a version that is missing from the registry counts as lag and not as deleted."
    )
    sweep_seconds: float = Field(
        300, ge=0, description="How often to look for versions that bypassed the gate. 0 turns it off."
    )

    retention_days: float = Field(0, ge=0, description="Delete decisions older than this. 0 keeps them all.")
    observed_days: float = Field(30, gt=0, description="Forget a client that has fetched no schema for this long.")

    kafka_bootstrap: str | None = Field(None, description="Kafka brokers, for events and for listing consumer groups.")
    kafka_topic: str = Field(
        "compatgate.events", pattern=r"^[A-Za-z0-9_.-]{1,249}$", description="The topic for events."
    )
    kafka_config: Path | None = Field(
        None, description="More librdkafka settings, such as SASL and TLS: KEY=VALUE lines."
    )
    groups_seconds: float = Field(300, ge=0, description="How often to list Kafka's consumer groups. 0 turns it off.")
    webhook_url: SecretStr | None = Field(None, description="Post held and rejected changes to this URL.")
    notifications: Path | None = Field(
        None, description="The file of each team's Slack, Teams or e-mail addresses. It is read again when it changes."
    )

    max_body_bytes: _Count = Field(8 * 1024 * 1024, description="The largest request body.")
    max_depth: Annotated[int, Field(gt=0, le=400)] = Field(
        _DEFAULT_LIMITS.max_depth, description="The deepest nesting of a schema's JSON, or of its Protobuf messages."
    )
    max_fields: _Count = Field(
        _DEFAULT_LIMITS.max_fields, description="The most fields in a schema and its references."
    )
    max_references: _Count = Field(500, description="The most references of a schema, direct and indirect.")
    check_timeout: _Seconds = Field(20, description="Seconds that one check may take.")
    check_memory_mb: Annotated[int, Field(ge=256)] = Field(
        2048, description="The address space of one check worker, in megabytes."
    )
    workers: _Count = Field(
        2, description="How many checks run at once, each in a process. One more serves quick checks behind slow ones."
    )
    idle_seconds: _Seconds = Field(75, description="Close a client's connection that makes no progress for this long.")
    max_requests: _Count = Field(2000, description="The most requests in flight. Beyond that the gate answers 503.")

    tls_cert: Path | None = Field(None, description="Serve the registry port over TLS with this PEM certificate.")
    tls_key: Path | None = Field(None, description="Its key, unless that is in the same file.")
    tls_client_ca: Path | None = Field(None, description="Require client certificates signed by this CA.")
    admin_tls_cert: Path | None = Field(None, description="Serve the admin port over TLS with this PEM certificate.")
    admin_tls_key: Path | None = Field(None, description="Its key, unless that is in the same file.")
    admin_tls_client_ca: Path | None = Field(None, description="Require client certificates signed by this CA.")
    upstream_ca: Path | None = Field(None, description="Trust this CA, not the system's, for the registry.")
    upstream_cert: Path | None = Field(None, description="Present this PEM certificate to the registry.")
    upstream_key: Path | None = Field(None, description="Its key, unless that is in the same file.")

    admin_token: SecretStr | None = Field(None, description="A token with the admin role.")
    oidc_client_secret: SecretStr | None = Field(None, description="The gate's secret at the OpenID Connect provider.")
    webhook_secret: SecretStr | None = Field(None, description="The key with which webhook calls are signed.")
    upstream_auth: SecretStr | None = Field(
        None, description="Read-only credentials for background work: USER:PASSWORD, or an Authorization value."
    )
    registry_headers: Annotated[SecretStr, AfterValidator(_check_headers)] | None = Field(
        None, description='More headers for background work, such as "target-sr-cluster: lsrc-123, Name: value".'
    )

    @property
    def ledger_url(self) -> str:
        return self.database.get_secret_value() if self.database else f"sqlite:///{self.data_dir / 'ledger.db'}"

    @property
    def limits(self) -> Limits:
        return Limits(self.max_depth, self.max_fields)

    @property
    def upstream_authorization(self) -> dict[str, str]:
        """The headers of the gate's own reads. They are never added to a caller's request."""
        headers = parse_headers(self.registry_headers.get_secret_value()) if self.registry_headers else {}
        return headers | authorization(self.upstream_auth.get_secret_value() if self.upstream_auth else None)


def authorization(credentials: str | None) -> dict[str, str]:
    """Build the Authorization header from `USER:PASSWORD`, a bearer token, or a value that names its own scheme."""
    value = (credentials or "").strip()
    if not value:
        return {}
    if not value.lower().startswith(("basic ", "bearer ")):
        value = f"Basic {b64encode(value.encode()).decode()}" if ":" in value else f"Bearer {value}"
    return {"Authorization": value}


def server_tls(option: str, cert: Path | None, key: Path | None, client_ca: Path | None) -> ssl.SSLContext | None:
    """Build a port's TLS context, or return None for plain HTTP. `option` is the prefix of the port's TLS flags."""
    if cert is None:
        if key or client_ca:
            raise StartError(f"--{option}-key and --{option}-client-ca need --{option}-cert")
        return None
    context = _load_tls_context(ssl.Purpose.CLIENT_AUTH, cert, key, client_ca)
    context.verify_mode = ssl.CERT_REQUIRED if client_ca else ssl.CERT_NONE
    return context


def client_tls(cert: Path | None, key: Path | None, ca: Path | None) -> ssl.SSLContext:
    if key and not cert:
        raise StartError(f"the key {key} needs its certificate")
    return _load_tls_context(ssl.Purpose.SERVER_AUTH, cert, key, ca)


def _load_tls_context(purpose: ssl.Purpose, cert: Path | None, key: Path | None, ca: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(purpose, cafile=ca)
        if cert:
            context.load_cert_chain(cert, key, password="")  # Without a password, OpenSSL would prompt for one.
    except OSError as error:
        files = ", ".join(str(path) for path in (cert, key, ca) if path)
        raise StartError(f"cannot load the TLS files {files}: {error.strerror or error}") from None
    return context
