"""Enters the jail and becomes the program. Its arguments: `RULE... -- PROGRAM ARGUMENT...`.

A rule is `read=PATH`, `write=PATH`, `port=NUMBER` or `unset=VARIABLE`. This runs before every cell,
under `python -I -S`, so it imports little, and of nono only the native module.
"""

import os
import sys

_BROKEN_PIPE, _FILE_TOO_LARGE = 13, 25
_CAPABILITIES_VERSION = 0x20080522
_OVER_FILES = 0b1011
"""CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER, none of which lifts a Landlock rule."""
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_MOVE, _CONNECT = 1 << 13, 1 << 16
_ABI_WITH_SOCKETS = 9


def _enter(rules: dict[str, list[str]]) -> None:
    nono = __import__("_nono_py")
    allowed = nono.CapabilitySet()
    for kind, mode in (("read", nono.AccessMode.READ), ("write", nono.AccessMode.READ_WRITE)):
        for path in filter(os.path.exists, rules[kind]):
            (allowed.allow_path if os.path.isdir(path) else allowed.allow_file)(path, mode)
    allowed.block_network()
    for port in rules["port"]:
        allowed.allow_localhost_port(int(port))
    if sys.platform == "linux":
        # Landlock alone would let UDP through.
        nono.apply_seccomp(allowed)
        _give_up_privileges()
        _close_sockets(rules["write"])
    else:
        nono.apply(allowed)


def _give_up_privileges() -> None:
    """With them, root reads any process's environment from /proc in spite of Landlock."""
    if os.geteuid() != 0:
        return
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    header = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0)
    held = (ctypes.c_uint32 * 6)()
    libc.capget(header, held)
    kept = held[1] & _OVER_FILES
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "root's privileges cannot be given up")


def _close_sockets(writable: list[str]) -> None:
    """nono leaves Unix sockets open, such as Docker's. A recent Landlock can close them."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)

    def call(*arguments: object) -> int:
        wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
        result: int = libc.syscall(*wide)
        if result < 0:
            raise OSError(ctypes.get_errno(), "Unix sockets cannot be closed")
        return result

    if call(_CREATE_RULESET, None, 0, 1) < _ABI_WITH_SOCKETS:
        return
    # Every ruleset forbids moves between folders, unless it allows them.
    ruleset = call(_CREATE_RULESET, (_MOVE | _CONNECT).to_bytes(8, sys.byteorder), 8, 0)
    for path in filter(os.path.exists, writable):
        rights = _MOVE | _CONNECT if os.path.isdir(path) else _CONNECT
        opened = os.open(path, getattr(os, "O_PATH"))  # noqa: B009 (macOS has none)
        rule = rights.to_bytes(8, sys.byteorder) + opened.to_bytes(4, sys.byteorder)
        call(_ADD_RULE, ruleset, 1, rule, 0)
        os.close(opened)
    call(_RESTRICT_SELF, ruleset, 0)


def main(*arguments: str) -> None:
    # `signal` would import `enum`, which takes longer than all the rest.
    signal = __import__("_signal")
    end = arguments.index("--")
    rules: dict[str, list[str]] = {"read": [], "write": [], "port": [], "unset": []}
    for rule in arguments[:end]:
        kind, _, value = rule.partition("=")
        rules[kind].append(value)
    # Python's own start has changed these.
    for number in (_BROKEN_PIPE, _FILE_TOO_LARGE):
        signal.signal(number, signal.SIG_DFL)
    for name in rules["unset"]:
        os.environ.pop(name, None)
    try:
        _enter(rules)
        os.execv(arguments[end + 1], arguments[end + 1 :])
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        sys.exit(f"the jail did not start: {error}")
