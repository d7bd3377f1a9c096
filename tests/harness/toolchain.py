# SPDX-License-Identifier: MIT
"""Builds Cortex-M firmware for the tests and benchmarks, and keeps the objects between runs."""

import functools
import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BOARD = ROOT / "examples/board"
MESON_BUILD = Path(os.environ.get("CYCSPAN_MESON_BUILD", ROOT / "build")).resolve()
CACHE = Path(os.environ.get("CYCSPAN_CACHE", ROOT / "build/firmware-cache")).resolve()

HARD_FLOAT = "-mfloat-abi=hard"
CPUS = {
    "m0": ["-mcpu=cortex-m0", "-mfloat-abi=soft"],
    "m0plus": ["-mcpu=cortex-m0plus", "-mfloat-abi=soft"],
    "m3": ["-mcpu=cortex-m3", "-mfloat-abi=soft"],
    "m4": ["-mcpu=cortex-m4", "-mfloat-abi=soft"],
    "m4f": ["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", HARD_FLOAT],
    "m7": ["-mcpu=cortex-m7", "-mfpu=fpv5-d16", HARD_FLOAT],
    "m23": ["-mcpu=cortex-m23", "-mfloat-abi=soft"],
    "m33": ["-mcpu=cortex-m33", "-mfpu=fpv5-sp-d16", HARD_FLOAT],
    # Unicorn cannot run Armv8.1-M, so this is Armv8-M code scheduled for the M55.
    "m55": ["-march=armv8-m.main+dsp", "-mtune=cortex-m55", "-mfpu=fpv5-sp-d16", HARD_FLOAT],
}
LIBC_SPECS: dict[str, list[str]] = {
    "none": [],
    "newlib": ["--specs=rdimon.specs"],
    "nano": ["--specs=nano.specs", "--specs=rdimon.specs"],
    "picolibc": ["--specs=picolibc.specs", "--oslib=semihost"],
}
CXX_SUFFIXES = {".cc", ".cpp"}


class BuildError(Exception):
    """A tool failed; the message holds its command and what it said."""

    def __init__(self, command: Sequence[str], output: str):
        super().__init__(f"{shlex.join(command)}\n{output}")
        self.output = output


@dataclass(frozen=True)
class Source:
    """Source text. The name's suffix gives its language, and `flags` are for this file alone."""

    text: str
    name: str = "main.c"
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class Options:
    cpu: str = "m4"
    compiler: str = "gcc"
    libc: str = "none"
    opt: str = "-O2"
    cflags: Sequence[str] = ()  # for the given sources
    ldflags: Sequence[str] = ()
    instrument: bool = False  # -finstrument-functions on the given sources; implies `core`
    core: bool = False
    core_flags: Sequence[str] = ()  # for the core and its adapters
    config: Mapping[str, object] = field(default_factory=dict)  # {"DEPTH": 8} sets CYSP_CFG_DEPTH
    adapters: Sequence[str] = ()  # folders under core/adapters; implies `core`
    board: bool = True  # False leaves out the start-up code and the linker script
    memory: Mapping[str, int] = field(default_factory=dict)  # FLASH, RAM, FLASH_SIZE, RAM_SIZE


def tool(*command: object) -> str:
    """Runs a program that must succeed, and returns all that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise BuildError(words, done.stdout)
    return done.stdout


def gcc_driver(cpu: str, libc: str, cxx: bool) -> list[str]:
    return ["arm-none-eabi-g++" if cxx else "arm-none-eabi-gcc", "-mthumb", *CPUS[cpu],
            *LIBC_SPECS[libc]]


@functools.cache
def clang_driver(cpu: str, libc: str, cxx: bool) -> list[str]:
    """Clang has no Arm C library of its own, so it borrows the headers that GCC would use."""
    said = tool(*gcc_driver(cpu, libc, cxx), "-E", "-v", "-x", "c++" if cxx else "c", os.devnull)
    listed = said.split("<...> search starts here:")[1].split("End of search list")[0].split()
    folders = [Path(folder).resolve() for folder in listed]
    return ["clang", "--target=arm-none-eabi", "-mthumb", *CPUS[cpu], "-fshort-enums",
            "-nostdlibinc", *(f"-isystem{f}" for f in folders if "gcc" not in f.parts)]


DRIVERS: dict[str, Callable[[str, str, bool], list[str]]] = {"gcc": gcc_driver,
                                                             "clang": clang_driver}
COMPILERS = list(DRIVERS)


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:24]


def _cached_object(key: str, depfile: Path) -> Path:
    """Names an object after its command and the contents of all that went into it."""
    rule = depfile.read_text().replace("\\\n", " ").split(":", 1)[1]
    inputs = [Path(name.replace("\\ ", " ")) for name in re.findall(r"(?:\\ |\S)+", rule)]
    contents = (hashlib.sha256(p.read_bytes()).digest() if p.exists() else None for p in inputs)
    return CACHE / f"{_digest([key, *contents])}.o"


def _compile(command: Sequence[str], source: Path) -> Path:
    key = _digest([*command, source, source.read_bytes()])
    depfile = CACHE / f"{key}.d"
    if depfile.exists() and (known := _cached_object(key, depfile)).exists():
        return known
    # Test files run side by side, so nothing appears in the cache until it is whole.
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        made, rule = Path(scratch, "object.o"), Path(scratch, "object.d")
        rule.write_text("object.o:")  # plain assembly has no dependencies to write
        tool(*command, "-MMD", "-MF", rule, "-MT", "object.o", "-c", source, "-o", made)
        return made.replace(_cached_object(key, rule.replace(depfile)))


def _path_of(source: str | Path | Source) -> Path:
    if isinstance(source, str) and re.search(r"\s", source):
        source = Source(source)
    if not isinstance(source, Source):
        return ROOT / "tests/firmware" / source
    path = CACHE / _digest([source.text]) / source.name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        partial = path.with_name(f"{os.getpid()}.part")
        partial.write_text(source.text)
        partial.replace(path)
    return path


def _sources_under(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix in {".c", ".S", *CXX_SUFFIXES})


def _compiler(options: Options, source: Path) -> list[str]:
    driver = DRIVERS[options.compiler]
    return [*driver(options.cpu, options.libc, source.suffix in CXX_SUFFIXES), options.opt, "-g",
            "-ffunction-sections", "-fdata-sections", f"-I{BOARD}",
            *(["-ffreestanding"] if options.libc == "none" else [])]


def _linker(options: Options, cxx: bool) -> list[str]:
    command = [*gcc_driver(options.cpu, options.libc, cxx), options.opt, "-g",
               "-Wl,--gc-sections,--build-id,-z,noexecstack,--no-warn-rwx-segments",
               *(f"-Wl,--defsym=BOARD_{name}={at:#x}" for name, at in options.memory.items())]
    if options.board:
        command += ["-nostartfiles", "-T", str(BOARD / "board.ld")]
    return command


@functools.cache
def _compile_core(command: tuple[str, ...], source: Path) -> Path:
    """The core does not change while a process runs."""
    return _compile(command, source)


def build(elf: Path, sources: Sequence[str | Path | Source], options: Options) -> Path:
    """A source is a path under tests/firmware, an absolute path, C text, or a `Source`."""
    CACHE.mkdir(parents=True, exist_ok=True)
    adapters = [ROOT / "core/adapters" / name for name in options.adapters]
    shared = [f"-I{folder}" for folder in (ROOT / "core/include", *adapters)]
    shared += [f"-DCYSP_CFG_{name}={value}" for name, value in options.config.items()]
    own = [*shared, f"-I{ROOT / 'tests/firmware'}", "-Werror=implicit-function-declaration",
           *(["-finstrument-functions"] if options.instrument else []), *options.cflags]

    units = [(_path_of(s), [*own, *(s.flags if isinstance(s, Source) else ())]) for s in sources]
    if options.board:
        units.append((BOARD / "startup.c", []))
    if options.core or options.instrument or adapters:
        units += [(path, [*shared, *options.core_flags])
                  for folder in (ROOT / "core/src", *adapters) for path in _sources_under(folder)]

    commands = [((*_compiler(options, path), *flags), path) for path, flags in units]
    objects = [_compile_core(command, path) if path.is_relative_to(ROOT / "core")
               else _compile(command, path) for command, path in commands]
    cxx = any(path.suffix in CXX_SUFFIXES for path, _ in units)
    libraries = ["-nostdlib", "-lgcc"] if options.libc == "none" else ["-lm"]
    tool(*_linker(options, cxx), *objects, *options.ldflags, *libraries, "-o", elf)
    return elf


def build_bare(folder: Path, text: str, *flags: str) -> Path:
    """For an M4, with the toolchain's own start-up code and linker script."""
    (folder / "main.c").write_text(text)
    tool("arm-none-eabi-gcc", "-O2", "-mthumb", "-mcpu=cortex-m4", folder / "main.c", *flags,
         "-o", folder / "main.elf")
    return folder / "main.elf"
