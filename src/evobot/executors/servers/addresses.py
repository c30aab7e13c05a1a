"""Where a server listens."""

import re
from typing import NamedTuple

from evobot.errors import EvobotError, quoted

MAX_PORT = 65535

_NAME = r"[\w-]{1,63}(?:\.[\w-]{1,63})*"
_ADDRESS = re.compile(rf"(?:\[([0-9a-fA-F:]+)\]|({_NAME})):(\d{{1,5}})", re.ASCII)


class ServerAddress(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def check_listenable(self) -> None:
        if not self.host:  # The system would take that for every interface.
            fix = "use 127.0.0.1, or 0.0.0.0 for all interfaces"
            raise EvobotError(f"it is empty; {fix}", "`host=`")
        if not 0 <= self.port <= MAX_PORT:
            fix = f"use 1 to {MAX_PORT}, or 0 for any"
            raise EvobotError(f"there is no port {self.port}; {fix}", "`port=`")


def parse_address(text: str) -> ServerAddress:
    """Read `host:port`. The host is a name, an IPv4 address, or an IPv6 address in brackets."""
    found = _ADDRESS.fullmatch(text.strip())
    if not found or not 1 <= int(found[3]) <= MAX_PORT:
        fix = "write host:port, such as 127.0.0.1:8001"
        raise EvobotError(f"{quoted(text)} is not a server's address; {fix}")
    return ServerAddress(found[1] or found[2], int(found[3]))


def parse_addresses(text: str) -> list[ServerAddress]:
    """Read addresses separated by commas. Repeats are kept: each is one more connection."""
    return [parse_address(address) for address in text.split(",")]
