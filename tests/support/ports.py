"""Ports on loopback that no other test file can be given."""

import socket

RESERVED = {}


def reserve_port(port=0):
    """Gives this port, or a free one. A server can listen on it, and until then it refuses.

    The kernel passes over a bound port when it picks one. Yet it lets a server bind that port by
    its number, if both sockets have SO_REUSEADDR and this one does not listen.
    """
    if port not in RESERVED:
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", port))
        port = holder.getsockname()[1]
        RESERVED[port] = holder
    return port
