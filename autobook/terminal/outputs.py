"""Writing a command's data to stdout or to a file."""

from pathlib import Path

from autobook.errors import AutobookError
from autobook.terminal.messages import emit


def deliver(text: str, output: Path | None) -> None:
    from autobook.store.files import write_durably

    if output is None or str(output) == "-":
        emit(text)
    elif output.is_dir() or not output.resolve().parent.is_dir():
        problem = "it is a folder" if output.is_dir() else "its folder does not exist"
        raise AutobookError(f"cannot write {output}: {problem}")
    elif output.exists() and not output.is_file():
        output.write_bytes(text.encode(errors="replace"))
    else:
        write_durably(output.resolve(), text.encode(errors="replace"))
