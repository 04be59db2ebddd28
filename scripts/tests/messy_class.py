"""Seeded downloads as the learning systems make them, of work as students send it, with what each should come to.

A tree is a dictionary from names to text or to further trees. A tree under an archive's name is packed as one.
"""

import io
import random
import struct
import unicodedata
import uuid
import zipfile
import zlib

import libarchive

PACKING = {
    ".tar": ("pax", None),
    ".tar.gz": ("pax", "gzip"),
    ".tgz": ("gnutar", "gzip"),
    ".tar.bz2": ("pax", "bzip2"),
    ".tar.xz": ("pax", "xz"),
    ".7z": ("7zip", None),
}
ARCHIVES = (".zip", ".ZIP", ".rar", *PACKING)
FIRST = ("Ada", "José", "Zoë", "Mary Ann", "Jean-Luc", "明", "D'Arcy", "Late")
LAST = ("Lovelace", "Núñez", "van der Berg", "O'Neil", "李", "Smith")


def rar(files):
    """RAR 4 without compression, since libarchive writes none."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    data = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, content in files.items():
        size, path = len(content), name.encode()
        head = struct.pack("<IIBIIBBHI", size, size, 3, zlib.crc32(content), 0, 20, 0x30, len(path), 0o100644)
        data += block(0x74, 0x8000, head + path) + content
    return data + block(0x7B, 0x4000, b"")


def packed(name, tree):
    files, data = flat(tree), io.BytesIO()
    if name.endswith(".rar"):
        return rar(files)
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(path, content)
    else:
        kinds = next(kinds for suffix, kinds in PACKING.items() if name.endswith(suffix))
        options = "compression-level=1" if kinds[1] or kinds[0] == "7zip" else ""
        with libarchive.custom_writer(data.write, *kinds, options=options) as archive:
            for path, content in files.items():
                archive.add_file_from_memory(path, len(content), content)
    return data.getvalue()


def flat(tree):
    files = {}
    for name, content in tree.items():
        if not isinstance(content, dict):
            files[name] = content.encode() if isinstance(content, str) else content
        elif name.endswith(ARCHIVES):
            files[name] = packed(name, content)
        else:
            files.update({f"{name}/{path}": data for path, data in flat(content).items()})
    return files


def put(folder, tree):
    for name, content in flat(tree).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def leaves(tree):
    """The path of every file, through archives too."""
    for name, content in tree.items():
        name = unicodedata.normalize("NFC", name)
        yield from (f"{name}/{path}" for path in leaves(content)) if isinstance(content, dict) else [name]


def renamed(dice, name):
    stem, suffix = name.split(".")
    marks = ("", "", "", "-1", " (2)", " - Copy", f"-{uuid.UUID(int=dice.getrandbits(128))}")
    suffixes = (suffix, suffix, suffix.upper(), f"{suffix}.txt", {"cpp": "cc", "h": "hpp"}[suffix])
    return f"{dice.choice((stem, stem.title()))}{dice.choice(marks)}.{dice.choice(suffixes)}"


def handed_in(dice, work, skeleton):
    """The files that a student uploads, and either their work or some words of the cause."""
    bare = {renamed(dice, name.split("/")[1]): text for name, text in work.items()}
    archive, other = dice.choice(ARCHIVES), dice.choice(ARCHIVES)
    junk = {".DS_Store": "x", "__MACOSX": {"._pack.h": "x"}, "build": {"pack.h": "x"}, "times_64_64_cold.csv": "x"}
    first, *rest = bare.items()
    return dice.choice(
        [
            (bare, work),
            ({**bare, "report.pdf": "x"}, work),
            ({f"hw{archive}": {"lab 2": {"step2": bare, "Makefile": "x", **junk}}}, work),
            ({f"plots{other}": {"a.png": "x", "b.png": "x"}, f"code{archive}": bare}, work),
            ({"Makefile": "x", f"code{archive}": {"src": bare}}, work),
            ({f"outer{archive}": {f"inner{other}": bare, "notes.txt": "x"}}, work),
            ({f"hw{archive}": {**skeleton, "mine": bare}}, work),
            ({first[0]: first[1], f"rest{archive}": dict(rest)}, work),
            ({**bare, f"plots{archive}": "cut short"}, work),
            ({"report.pdf": "x"}, "it has none of"),
            ({f"hw{archive}": "cut short"}, f"hw{archive} cannot be read"),
            ({f"hw{archive}": {"v1": {"pack.h": "a"}, "v2": {"pack.h": "b"}}}, "could be any of"),
        ]
    )


def canvas(dice, first, last, number, files, anonymous=False):
    late = "LATE_" * (dice.random() < 0.2)
    name = "".join(filter(str.isalnum, (last + first).lower()))
    student = f"anon_a{number:04}" if anonymous else f"{name}_{number}"
    prefix = f"{late}{student}" if anonymous else f"{name}_{late}{number}"
    return student, {f"{prefix}_{9000 + 10 * number + n}_{file}": files[file] for n, file in enumerate(files)}


def anonymous_canvas(*arguments):
    return canvas(*arguments, anonymous=True)


def moodle(dice, first, last, number, files, folders=True):
    student, end = f"{first} {last}_{number}", dice.choice(("", "_"))
    prefix = f"{student}_assignsubmission"
    tree = {f"{prefix}_file{end}": files} if folders else {f"{prefix}_file_{name}": files[name] for name in files}
    text = f"{prefix}_onlinetext{end + '/' if folders else '_'}onlinetext.html"
    return student, {**tree, text: "x"} if dice.random() < 0.3 else tree


def flat_moodle(*arguments):
    return moodle(*arguments, folders=False)


def blackboard(dice, first, last, number, files):
    user, tree = dice.choice((f"u{number}", f"a_b{number}", f"a.b_{number}")), {}
    earlier = [{"pack.h": f"draft {day}"} for day in range(dice.randrange(3))] if "pack.h" in str(files).lower() else []
    for day, attempt in enumerate([*earlier, files], 1):
        prefix = f"HW_3 Packing_{user}_attempt_2027-01-0{day}-10-00-00"
        tree[f"{prefix}.txt"] = f"Name: {first} {last} ({user})\r\nAssignment: HW_3 Packing\r\n"
        tree.update({f"{prefix}_{name}": content for name, content in attempt.items()})
    return user, tree


def by_hand(dice, first, last, number, files):
    student = f"{first} {last} #{number}"
    return student, {unicodedata.normalize("NFD", student) + dice.choice(("", "", ".zip", ".tar.gz")): files}


SYSTEMS = (canvas, anonymous_canvas, moodle, flat_moodle, blackboard, by_hand)


def messy_class(seed, system, size, skeleton):
    """A tree with one download in it, and what each student should come to."""
    dice, download, expected = random.Random(seed), {}, {}
    for number in dice.sample(range(1, 3000), size):
        work = {name: f"// {name} of {number}\r\n" for name in skeleton}
        files, right = handed_in(dice, work, skeleton)
        student, tree = system(dice, dice.choice(FIRST), dice.choice(LAST), number, files)
        download.update(tree)
        expected[student] = right
    download.update(dice.choice([{}, {"index.html": "x"}, {".DS_Store": "x", "roster.csv": "x"}]))
    wrapper = "late" if system is by_hand and size == 1 else "CS 267-HW3"  # which could be that one student's name
    inner = dice.choice([download, {wrapper: download}, {"submissions (1).zip": download, "notes.txt": "x"}])
    return {dice.choice(("submissions", "submissions.zip", "submissions.tar.gz")): inner}, expected
