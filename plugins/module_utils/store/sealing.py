"""Encryption by passphrase: a header, the salt, the nonce, AES-256-GCM under a key from scrypt, and the tag."""

import io
import secrets
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

HEADER = b"slipway sealed 1\n"
_SALT, _NONCE, _TAG = 16, 12, 16
_CHUNK = 1 << 20


class Unopenable(Exception):
    """A wrong passphrase and changed content look the same."""


class Seal:
    """Closes with `passphrase`, and opens with that or the one before it."""

    def __init__(self, passphrase: str | None, old_passphrase: str | None = None) -> None:
        self.passphrase = passphrase
        self._known = [each for each in (passphrase, old_passphrase) if each]
        # That of what was last opened, so that reading and then writing derives one key. Nonces are always new.
        self._salt = secrets.token_bytes(_SALT)

    def close(self, source: IO[bytes], target: IO[bytes]) -> None:
        if not self.passphrase:
            raise RuntimeError("there is no passphrase to seal with")
        nonce = secrets.token_bytes(_NONCE)
        cipher = Cipher(algorithms.AES(_key(self.passphrase, self._salt)), modes.GCM(nonce)).encryptor()
        target.write(HEADER + self._salt + nonce)
        while chunk := source.read(_CHUNK):
            target.write(cipher.update(chunk))
        target.write(cipher.finalize() + cipher.tag)

    def open(self, source: IO[bytes], target: IO[bytes]) -> str:
        """The passphrase that fits. What is in `target` can be trusted only once this has returned."""
        for passphrase in self._known:
            with suppress(Unopenable):
                self._open(passphrase, source, target)
                return passphrase
        raise Unopenable

    def _open(self, passphrase: str, source: IO[bytes], target: IO[bytes]) -> None:
        target.seek(0)
        remaining = source.seek(0, io.SEEK_END) - len(HEADER) - _SALT - _NONCE - _TAG
        source.seek(0)
        if remaining < 0 or source.read(len(HEADER)) != HEADER:
            raise Unopenable
        salt, nonce = source.read(_SALT), source.read(_NONCE)
        cipher = Cipher(algorithms.AES(_key(passphrase, salt)), modes.GCM(nonce)).decryptor()
        while chunk := source.read(min(remaining, _CHUNK)):
            remaining -= len(chunk)
            target.write(cipher.update(chunk))
        try:
            target.write(cipher.finalize_with_tag(source.read(_TAG)))
        except InvalidTag:
            raise Unopenable from None
        self._salt = salt


@lru_cache(maxsize=4096)
def _key(passphrase: str, salt: bytes) -> bytes:
    """The costs are part of the format that the header names."""
    # Keyboards differ in how they compose an accent.
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Scrypt(salt, length=32, n=2**16, r=8, p=1).derive(typed)
