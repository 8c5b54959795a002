"""Stopping a change to a book at each of its steps on disk."""

import itertools
import os
import re
import shutil

import pytest

from autobook.store.state import SCRATCH_FILE
from tests.support import snapshot

CHANGES = ("write", "fsync", "replace", "rename", "unlink", "mkdir")


def _files_at_each_step(action, folder):
    """What a kill would leave before each change, half way through each write, and at the end."""
    states = []

    def guard(name):
        real = getattr(os, name)

        def guarded(*arguments, **keywords):
            if name != "write":
                states.append(snapshot(folder) if folder.exists() else None)
                return real(*arguments, **keywords)
            descriptor, data = arguments
            half = real(descriptor, data[: len(data) // 2])
            states.append(snapshot(folder))
            return half + real(descriptor, data[half:])

        return guarded

    with pytest.MonkeyPatch.context() as patch:
        for name in CHANGES:
            patch.setattr(os, name, guard(name))
        action(folder)
    return [*states, snapshot(folder)]


def _restore(state, folder):
    shutil.rmtree(folder, ignore_errors=True)
    if state is None:
        return
    folder.mkdir()
    for name, contents in sorted(state.items()):
        if contents is False:
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(contents)


def each_kill(original, copy, action):
    """Make `copy` each different folder that a kill during `action` can leave, in turn."""
    _restore(snapshot(original) if original.exists() else None, copy)
    for step, (state, _) in enumerate(itertools.groupby(_files_at_each_step(action, copy))):
        _restore(state, copy)
        yield step


def fingerprint(folder):
    """The same for folders that differ only in random ids and in the scratch file's contents."""
    return frozenset(
        re.sub(r"[0-9a-f]{16}", "ID", f"{name} {name.name == SCRATCH_FILE or contents}")
        for name, contents in snapshot(folder).items()
    )
