"""Which user of this machine is at the other end of a connection."""

import os
import platform
from pathlib import Path

_ROOT = 0
# Linux lists every TCP socket here: its address, its peer's address, and its user.
_SOCKET_TABLES = ("/proc/net/tcp", "/proc/net/tcp6")
_ADDRESS, _PEER, _USER = 1, 2, 7
# A table that changes while it is read can lack a line, so it is read up to this many times.
_READINGS = 3


def is_other_user(client_port: int, server_port: int) -> bool:
    """Whether another user opened a loopback connection. False where the system does not say."""
    # Under WSL the browser is a Windows program, which has no socket in these tables.
    if not os.access(_SOCKET_TABLES[0], os.R_OK) or "microsoft" in platform.release().lower():
        return False
    for _ in range(_READINGS):
        if users := _users(client_port, server_port):
            return not users <= {os.geteuid(), _ROOT}
    return True


def _users(port: int, peer_port: int) -> set[int]:
    tables = [table.read_text() for table in map(Path, _SOCKET_TABLES) if table.exists()]
    return {
        int(fields[_USER])
        for fields in map(str.split, "".join(tables).splitlines())
        if fields[_ADDRESS].endswith(f":{port:04X}") and fields[_PEER].endswith(f":{peer_port:04X}")
    }
