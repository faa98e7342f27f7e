"""Writing files so that a crash never leaves half of one."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from cqnb.errors import CqnbError

_HELD_OPEN = (5, 32)  # Windows' errors while a virus scanner or an indexer has the file
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1)  # seconds


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` once the block succeeds."""
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.touch()
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _move(scratch, target)
    except OSError as error:
        raise CqnbError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def _move(source: Path, target: Path) -> None:
    for pause in _PAUSES:
        try:
            source.replace(target)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _HELD_OPEN:
                raise
        time.sleep(pause)
    source.replace(target)
