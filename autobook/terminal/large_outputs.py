"""Writing an output that may be too large to hold in memory."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from autobook.errors import AutobookError
from autobook.store.files import move, remove, sync_folder, unlimited
from autobook.terminal.outputs import require_free


@contextlib.contextmanager
def delivering(output: Path | None, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """As `deliver`, for a writer. After an error, a file that was there is as it was."""
    require_free(output, inputs)
    if output is None or str(output) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif output.is_dir():
        raise AutobookError(f"cannot write {output}: it is a folder")
    elif output.exists() and not output.is_file():
        with output.open("wb") as file:
            yield file
    elif (target := Path(os.path.realpath(output))).parent.is_dir():
        scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with Path(unlimited(scratch)).open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            move(scratch, target)
        finally:
            remove(scratch)
        sync_folder(target.parent)
    else:
        raise AutobookError(f"cannot write {output}: its folder does not exist")
