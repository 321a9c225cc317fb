"""Server settings. The defaults keep the store private."""

import secrets
from dataclasses import dataclass, field

from ..query_limits import Limits


@dataclass(frozen=True, slots=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    """0 selects any free port."""
    allowed_hosts: tuple[str, ...] = ()
    """Additional host names by which clients reach the server, such as a proxy's."""
    cors_origins: tuple[str, ...] = ()
    """Origins that may read from the server; "*" allows all."""
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """Required for every request if the server is reachable from another machine."""
    max_upload_bytes: int = 1 << 30
    max_analyze_kb: int = 2048
    """The maximum size of a request to /api/analyze."""
    max_texts: int = 1000
    """The maximum number of texts in a request to /api/analyze."""
    limits: Limits = field(default_factory=Limits)
    public: bool = False
    """Whether to serve any client without the token, read-only and without personal data."""
