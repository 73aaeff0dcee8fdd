"""One JSON object a line, on standard error. JSON keeps a subject's or a field's text from forging a line."""

import json
import logging
import sys

from aiohttp.http import HttpProcessingError
from aiohttp.web import RequestPayloadError

from compatgate_proxy.clock import timestamp

_logger = logging.getLogger("compatgate")


def info(event: str, **fields: object) -> None:
    _logger.info(event, extra={"fields": fields})


def warning(event: str, **fields: object) -> None:
    _logger.warning(event, extra={"fields": fields})


def failure(event: str) -> None:
    """For the exception being handled, which is a fault of ours."""
    _logger.exception(event)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": timestamp(record.created),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError | RequestPayloadError):
            line["error"] = type(error).__name__  # a client's mistake, and its text may quote a credential
        elif record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def start() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)
