"""Blocks and logs every attempt of a Python process to resolve or reach anything but loopback.

With this directory on PYTHONPATH, Python imports it at start-up, so it also covers each of Ray's processes.
It appends JSON lines to the file that NETWORK_GUARD_LOG names.
"""

import ipaddress
import json
import os
import socket
import sys
from pathlib import Path

_LOG_PATH = Path(os.environ["NETWORK_GUARD_LOG"])


def append_record(**record):
    with _LOG_PATH.open("a") as log:
        log.write(json.dumps(record) + "\n")


def is_local(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "", "localhost", socket.gethostname())


def block_foreign_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not is_local(host := host.decode() if isinstance(host, bytes) else host):
        append_record(blocked=host, command=sys.orig_argv[:3])
        raise OSError(f"the network guard blocked {host}")


sys.addaudithook(block_foreign_hosts)
append_record(guarded=sys.orig_argv[:3])
