"""The address of the broker. The settings need it, and should not wait for kombu to load."""

from urllib.parse import parse_qsl, urlencode, urlsplit


def broker_url(url: str) -> str:
    """With `rediss://`, have the server's certificate checked unless the address says otherwise. kombu would not."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    return parts._replace(query=urlencode({"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query)))).geturl()
