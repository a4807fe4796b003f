"""Log lines: one JSON object each, with secrets blanked out."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

_HIDDEN = "[hidden]"
_SECRETS = [
    # Whatever stands where a link's code goes: one that was mistyped or cut short is most of a secret.
    (re.compile(r"((?:/|%2F)(?:join|return|sign-in)(?:/|%2F))[\w-]+", re.IGNORECASE), rf"\1{_HIDDEN}"),
    # Our tokens and codes, wherever they are. A hash of content is longer, and stays.
    (re.compile(r"(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])"), _HIDDEN),
    (re.compile(r"(Bearer\s+)[^\s'\"]+", re.IGNORECASE), rf"\1{_HIDDEN}"),
    (re.compile(r"(://[^\s:/@]*:)[^\s/]+@"), rf"\1{_HIDDEN}@"),
    (re.compile(r"((?:password|secret|token|signature|credential|api[_-]?key)=)[^\s&'\"]+", re.I), rf"\1{_HIDDEN}"),
    (re.compile(r"\bsk-[\w-]{8,}"), _HIDDEN),
]


def redact(text: str) -> str:
    for pattern, replacement in _SECRETS:
        text = pattern.sub(replacement, text)
    return text


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request = getattr(record, "request", None)
        route = getattr(request, "resolver_match", None)
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": redact(record.getMessage()),
            "method": getattr(request, "method", None),
            "route": route.view_name if route else None,
            "status": getattr(record, "status_code", None),
            "address": getattr(record, "address", None),
            "traceback": redact(self.formatException(record.exc_info)) if record.exc_info else None,
        }
        return json.dumps({key: value for key, value in line.items() if value is not None})
