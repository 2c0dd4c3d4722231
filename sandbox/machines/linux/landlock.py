"""The kernel's guard behind the shell's path translation. It needs no privilege, and binds root too."""

import ctypes
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sandbox.machines.processes import LIBC

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
QUERY_VERSION = RULE_PATH_BENEATH = 1

EXECUTE, WRITE_FILE = 1 << 0, 1 << 1
REMOVE_AND_MAKE = 0b1_1111_1111 << 4
REFER, TRUNCATE = 1 << 13, 1 << 14
TCP_BIND_AND_CONNECT = 0b11
ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

# The dynamic loader has to be executable too.
LOADERS = [*Path("/").glob("lib*/ld-*"), *Path("/").glob("lib/*/ld-*")]


def version() -> int:
    """0 if this kernel has no Landlock."""
    return max(int(LIBC.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), QUERY_VERSION)), 0)


@contextmanager
def confinement(writable: Path, programs: Iterable[Path]) -> Iterator[Callable[[], None] | None]:
    """What a child calls so as to write only under `writable`, run only `programs`, and dial and signal nothing."""
    abi = version()
    if not abi:
        yield None
        return
    write = WRITE_FILE | REMOVE_AND_MAKE | (REFER if abi >= 2 else 0) | (TRUNCATE if abi >= 3 else 0)
    network = TCP_BIND_AND_CONNECT if abi >= 4 else 0
    scopes = ABSTRACT_SOCKETS_AND_SIGNALS if abi >= 6 else 0
    handled = struct.pack("=QQQ", write | EXECUTE, network, scopes)
    ruleset = _syscall(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)

    def restrict() -> None:
        LIBC.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _syscall(RESTRICT_SELF, ruleset, 0)

    try:
        _allow(ruleset, writable, write)
        _allow(ruleset, Path(os.devnull), WRITE_FILE)
        for program in (*programs, *LOADERS):
            _allow(ruleset, program, EXECUTE)
        yield restrict
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: Path, access: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        _syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, struct.pack("=Qi", access, descriptor), 0)
    finally:
        os.close(descriptor)


def _syscall(number: int, *arguments: object) -> int:
    result = int(LIBC.syscall(number, *arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock refused a call")
    return result
