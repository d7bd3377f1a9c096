# SPDX-License-Identifier: MIT
"""Firmware outside the checkout takes the core from a Git URL, by each build system."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from release import repository
from toolchain import BOARD, ROOT, BuildError, clang_driver, gcc_driver, tool

CONSUMERS = ROOT / "tests/consumers"
LINK = ["-nostartfiles", "--specs=nosys.specs", "-Wl,--gc-sections"]
CROSS = ["-GNinja", "-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
         "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
GCC = ["-DCMAKE_C_COMPILER=arm-none-eabi-gcc", "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
       f"-DCMAKE_EXE_LINKER_FLAGS={shlex.join(LINK)}"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("origin") / "cycspan")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """project(name) lays out that consumer, in a path with a space, and goes there."""

    def lay_out(name=None):
        folder = tmp_path / "my firmware"
        shutil.copytree(CONSUMERS / "app", folder / "app")
        shutil.copytree(BOARD, folder / "board")
        if name:
            shutil.copytree(CONSUMERS / name, folder, dirs_exist_ok=True)
        monkeypatch.chdir(folder)
        return folder

    return lay_out


def assert_profiles(cycspan, elf, cpu):
    cycspan("check", elf)
    assert "Cut short" not in cycspan("verify", elf, "--cpu", cpu, "-o", "core.json").stderr
    profile = cycspan.report("core.json")
    calls = {row["name"]: row["calls"] for row in profile["functions"] if row["name"][0] != "["}
    calls.pop("SysTick_Handler", None)
    assert calls == {"filter": 3}  # and none of CMSIS, the C++ library or the naked handler
    symbols = tool("arm-none-eabi-nm", "-P", elf)
    assert f"cysp_setting_functions a {32:x} " in symbols
    assert "cysp_profiler " in symbols and "cysp_sampler " not in symbols  # unused, so dropped


def cmake(*options):
    tool("cmake", "-S.", "-Bbuild", *CROSS, *options)
    tool("cmake", "--build", "build")


def commands_for(folder, name):
    return [shlex.split(entry["command"])
            for entry in json.loads((folder / "build/compile_commands.json").read_text())
            if entry["file"].endswith(name)]


def test_cmake_fetches_it_for_gcc_with_lto(cycspan, project, url):
    project("cmake_fetch")
    flags = "-mcpu=cortex-m4 -mthumb -fno-exceptions"
    cmake(*GCC, f"-DCYCSPAN_URL={url}", f"-DCMAKE_C_FLAGS={flags}", f"-DCMAKE_CXX_FLAGS={flags}",
          "-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    assert_profiles(cycspan, "build/firmware.elf", "m4")


def test_cmake_fetches_it_for_clang_with_lto(cycspan, project, url):
    project("cmake_fetch")
    c, cxx = (shlex.join([*clang_driver("m3", "newlib", is_cxx)[1:], "-ffreestanding", "-flto",
                          "-fno-exceptions", "-Werror"]).replace("-nostdlibinc", "")
              for is_cxx in (False, True))
    libgcc = tool(*gcc_driver("m3", "none", False), "-print-libgcc-file-name").strip()
    cmake("-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++", f"-DCYCSPAN_URL={url}",
          f"-DCMAKE_C_FLAGS={c}", f"-DCMAKE_CXX_FLAGS={cxx}", "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
          "-DCMAKE_EXE_LINKER_FLAGS=-nostdlib -Wl,--gc-sections",
          f"-DCMAKE_CXX_STANDARD_LIBRARIES={libgcc}")
    assert_profiles(cycspan, "build/firmware.elf", "m3")


def test_a_cmake_subdirectory_gets_the_flags_of_the_firmwares_own_target(cycspan, project, url):
    folder = project("cmake_cube")
    tool("git", "clone", url, "cycspan")
    cmake(*GCC, "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS=-fno-exceptions")
    assert_profiles(cycspan, "build/firmware.elf", "m7")
    [hooks] = commands_for(folder, "cysp_hooks.c")
    assert [flag for flag in hooks if flag.startswith("-O")][-1] == "-O2"
    [stub] = folder.glob("build/**/cysp_mcount_stub.S.o*j")
    assert " T __gnu_mcount_nc" in tool("arm-none-eabi-nm", stub)


def configure(folder, text, *options):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.19)
        project(firmware C)
        add_subdirectory("{ROOT}/core" cycspan)
        add_executable(app app/main.c)
        {text}""")
    tool("cmake", "-S.", "-Bbuild", *CROSS, *options)


def test_cmake_brings_an_adapter_and_the_core_through_libraries(project):
    folder = project()
    configure(folder, """
        add_library(inner app/switch.c)
        target_link_libraries(inner PUBLIC cycspan::px4)
        add_library(outer board/startup.c)
        target_link_libraries(outer PUBLIC inner)
        target_link_libraries(app PRIVATE outer)
        set(CYCSPAN_OPTIMISE -Os)""", *GCC)
    for name in "cysp_hooks.c", "perf_counter.c":
        [command] = commands_for(folder, name)
        assert "app.dir" in command[command.index("-o") + 1]
        assert {"-Os", f"-I{ROOT}/core/include"} <= set(command) and "-O2" not in command
    assert "-finstrument-functions" not in commands_for(folder, "main.c")[0]


def test_cmake_refuses_what_it_cannot_do(project):
    folder = project()
    for text, message in [
        ("cycspan_instrument(ap)", "'ap' is not a target"),
        ("cycspan_instrument(app main.c)", "not 'main.c'"),
        ("cycspan_instrument(cycspan_core)", "compiles nothing itself"),
        ("cycspan_instrument(app EXCLUDE_FUNCTIONS f)", "Clang cannot exclude a function"),
        ("cycspan_instrument(app EXCLUDE a.c)\ntarget_sources(app PRIVATE $<1:app/switch.c>)",
         "EXCLUDE cannot see into"),
    ]:
        with pytest.raises(BuildError) as failure:
            configure(folder, text, "-DCMAKE_C_COMPILER=clang")
        assert message in " ".join(failure.value.output.split())


def test_the_zephyr_module_under_a_stand_in(project):
    folder = project("zephyr_stand_in")
    sizes = re.findall(r"(?m)^config (\w+)", (ROOT / "zephyr/Kconfig").read_text())
    tool("cmake", "-S.", "-Bbuild", *CROSS, *GCC, f"-DMODULE={ROOT}", "-DCONFIG_CYCSPAN=y",
         "-DCONFIG_USERSPACE=y", *(f"-DCONFIG_{name}=16" for name in sizes))
    [core], [app] = commands_for(folder, "cysp_mcount_stub.S"), commands_for(folder, "main.c")
    shared = {"-mcpu=cortex-m4", *(f"-DCYSP_CFG_{setting}" for setting in [
        "FUNCTIONS=16", "DEPTH=16", "CONTEXTS=16", "PROTECTED_RAM=1", "EVENTS=2"])}
    assert shared <= set(core) and "-DOWN=1" not in core and core.index("-Os") < core.index("-O2")
    assert {*shared, "-finstrument-functions"} <= set(app)

    tool("cmake", "-S.", "-Bbuild", "-DCONFIG_CYCSPAN=")
    [app] = commands_for(folder, "main.c")
    assert "-DCYSP_CFG_ENABLE=0" in app and "-finstrument-functions" not in app
    assert not commands_for(folder, "cysp_hooks.c")


def test_a_meson_subproject_in_a_cross_build(cycspan, project, url, monkeypatch):
    folder = project("meson")
    (folder / "subprojects").mkdir()
    (folder / "subprojects/cycspan.wrap").write_text(f"[wrap-git]\nurl = {url}\nrevision = main\n")
    (folder / "cross.ini").write_text(f"""
[binaries]
c = 'arm-none-eabi-gcc'
cpp = 'arm-none-eabi-g++'
ar = 'arm-none-eabi-ar'
strip = 'arm-none-eabi-strip'
[built-in options]
cpp_eh = 'none'
cpp_link_args = {LINK}
[host_machine]
system = 'none'
cpu_family = 'arm'
cpu = 'cortex-m0plus'
endian = 'little'
""")
    said = tool("meson", "setup", "--cross-file=cross.ini", "--fatal-meson-warnings", "build")
    assert "unicorn" not in said
    tool("ninja", "-C", "build")
    assert not list(folder.glob("build/subprojects/**/*.o"))
    assert_profiles(cycspan, "build/firmware.elf", "m0plus")


def test_a_makefile_includes_the_fragment(cycspan, project, url):
    folder = project("make")
    tool("git", "clone", url, "cycspan")
    tool("make", "-sj2", f"LDFLAGS={shlex.join(LINK)}")
    assert_profiles(cycspan, "firmware.elf", "m33")

    assert subprocess.run(["make", "--question"], check=False).returncode == 0
    assert "cysp_hooks.c" in tool("make", "--dry-run", "--what-if=Makefile")
    assert "px4/perf_counter.c " in tool("make", "--dry-run", "CYCSPAN_ADAPTERS=px4")
    with pytest.raises(BuildError, match="there is no .*adapters/px5"):
        tool("make", "-C", folder, "CYCSPAN_ADAPTERS=px5")


def test_an_ide_compiles_everything_in_a_copy_of_the_core(cycspan, project, url, tmp_path):
    folder = project()
    tool("git", "clone", url, tmp_path / "download")
    shutil.copytree(tmp_path / "download/core", "cycspan")
    sources = [path for path in folder.rglob("*") if path.suffix in {".c", ".S", ".cc", ".cpp"}]
    assert {"cysp_port_sim.c", "cycspan_threadx.c", "Profile.cpp"} <= {p.name for p in sources}
    gcc = gcc_driver("m4f", "none", False)
    tool(*gcc, "-O1", "-fno-exceptions", "-Wall", "-Werror", "-ffunction-sections",
         "-fdata-sections", "-Iboard", "-DCYSP_CFG_FUNCTIONS=32", "-Icycspan/include",
         "@cycspan/flags/instrument-gcc", "-finstrument-functions-exclude-file-list=switch.c",
         "-c", *sources)

    def link(elf, objects):
        tool(*gcc, *LINK, "-T", "board/board.ld", *objects, "-o", elf)
        return tool("arm-none-eabi-size", elf).split()[6:9]

    needed = [f"{p.stem}.o" for p in sources if p.parent.name in {"src", "app", "board"}]
    unused = [f"{p.stem}.o" for p in sources if f"{p.stem}.o" not in needed]
    assert link("firmware.elf", needed + unused) == link("least.elf", needed)
    assert_profiles(cycspan, "firmware.elf", "m4")
