"""`python namespace.py COMMAND...` turns on a new network namespace's loopback, and runs the command."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

_UNSHARE = ["unshare", "--map-root-user", "--net", "--mount-proc", "--pid", "--kill-child"]
ISOLATED = [*_UNSHARE, sys.executable, __file__]

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def is_available():
    try:
        return subprocess.run([*ISOLATED, "true"], capture_output=True, check=False).returncode == 0
    except FileNotFoundError:
        return False


if __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    command = os.spawnvpe(os.P_NOWAIT, sys.argv[1], sys.argv[1:], os.environ | {"TSE_TEST_ISOLATED": "1"})
    while (ended := os.wait())[0] != command:  # as process 1, it inherits orphans
        pass
    sys.exit(os.waitstatus_to_exitcode(ended[1]))
