import gzip
import io
import tarfile
import tracemalloc
import zipfile

import pytest

from autobook.errors import RecordError
from autobook.importing import archives

GAME = b"(;SZ[9];B[ee])"


def contents(path):
    return [
        str(file.content) if isinstance(file.content, RecordError) else file.content.read()
        for file in archives.input_files(path)
    ]


def header(name, size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


def member(name, data, kind=tarfile.REGTYPE):
    return header(name, len(data), kind) + data + bytes(-len(data) % 512)


FIRST, END = member("a.sgf", GAME), bytes(1024)


@pytest.mark.parametrize(
    ("name", "data", "taken"),
    [
        ("a.ob", b"From: Ann\n\n" + GAME, True),
        ("a.txt", b"\n" + GAME, True),
        ("a", GAME.decode().encode("utf-16"), True),
        ("book.dat", b"# mine\n9 E5 | C3\n", True),
        ("README", b"For example:\n" + GAME, False),
    ],
)
def test_a_record_is_found_by_its_name_or_its_start(name, data, taken, tmp_path):
    (tmp_path / name).write_bytes(data)
    (tmp_path / "z.tar").write_bytes(member(name, data) + END)
    assert contents(tmp_path) == [data if taken else "not a record by its name"] * 2


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (header("x", 2 << 30, tarfile.GNUTYPE_LONGNAME), "a tar header is over 64 KB"),
        (header("x", 2 << 30, tarfile.XHDTYPE), "a tar header is over 64 KB"),
        (member("x", b"name", tarfile.GNUTYPE_LONGNAME) * 2000, "damaged"),
        (header("x", 0, tarfile.GNUTYPE_SPARSE) + END, "sparse"),
        (b"", "cut short"),
        (FIRST[:100], "cut short"),
        (b"?" + FIRST[1:] + FIRST + END, "damaged"),
    ],
    ids=range(7),
)
def test_a_tar_that_cannot_be_read_to_its_end_says_why(rest, cause, tmp_path):
    (tmp_path / "a.tar").write_bytes(FIRST + rest)
    game, error = contents(tmp_path)
    assert game == GAME
    assert cause in error


def test_a_compressed_tars_checksum_is_checked(tmp_path):
    packed = gzip.compress(FIRST + END * 100, compresslevel=0)
    (tmp_path / "a.tgz").write_bytes(packed.replace(b"B[ee]", b"B[dd]"))
    assert "CRC" in contents(tmp_path)[-1]


def test_a_zip_with_too_large_an_index_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ZIP_INDEX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(30):
            archive.writestr(f"{number}.sgf", GAME)
    (error,) = contents(tmp_path)
    assert "a zip's index is over" in error


def test_bzip2_in_a_zip_is_expanded_a_little_at_a_time(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.sgf", GAME + b" " * (8 << 20))
    tracemalloc.start()
    try:
        files = archives.input_files(tmp_path)
        start = next(files).content.read(len(GAME))
        peak = tracemalloc.get_traced_memory()[1]
        files.close()
    finally:
        tracemalloc.stop()
    assert start == GAME
    assert peak < 6 << 20


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_every_form_of_tar_gives_its_files_by_name(form, tmp_path):
    files = {"a.sgf": GAME, f"{'long ' * 25}/名人.sgf": GAME * 999, "b.sgf": b"", "c.sgf": GAME}
    with tarfile.open(tmp_path / "a.tar", "w", format=form, pax_headers={"a": "b"}) as archive:
        for name, data in files.items():
            for kind in (tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.REGTYPE):
                info = tarfile.TarInfo(name)
                info.type, info.size, info.mtime = kind, len(data), 1.5
                archive.addfile(info, io.BytesIO(data) if info.isreg() else None)
    found = archives.input_files(tmp_path / "a.tar")
    assert [(each.name.partition("a.tar/")[2], each.content.read(9000)) for each in found] == [
        (name, data[:9000]) for name, data in files.items()
    ]
