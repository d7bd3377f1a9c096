# SPDX-License-Identifier: MIT
"""Which core and which memory an ELF gets, and what it may do through semihosting."""

import pytest

from books import balanced
from toolchain import Source, build_bare

HELLO = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) { printf("%s\n", strcpy((char *)malloc(4000) + 3990, "hello")); exit(7); }
"""


@pytest.mark.parametrize("flags", [["--specs=rdimon.specs"],
                                   ["--specs=picolibc.specs", "--oslib=semihost"]])
def test_a_c_librarys_own_start_up(cycspan, tmp_path, flags):
    profile = balanced(cycspan.run(build_bare(tmp_path, HELLO, *flags), status=4))
    assert profile.console.startswith("hello\n") and profile["end_reason"].endswith("status 7")


@pytest.mark.parametrize("memory", [{"FLASH": 0x08000000, "RAM_SIZE": 0x10000},
                                    {"FLASH": 0x60002000, "RAM": 0x1FFF0000, "RAM_SIZE": 0x900000}])
def test_memory_follows_the_elf(firmware, cycspan, memory):
    elf = firmware(HELLO, libc="nano", memory=memory)
    assert cycspan.run(elf, status=4).console.startswith("hello\n")


def test_a_boot_block_before_the_vectors(firmware, cycspan, tmp_path):
    elf = firmware("void SVC_Handler(void) {} int main(void) { __asm__(\"svc 0\"); return 0; }",
                   Source('.section .boot, "ax"; .global boot; boot: .fill 64, 4, 0x4B32B500',
                          "boot.S"), cpu="m0plus", memory={"FLASH": 0x10000100},
                   ldflags=["-Wl,--section-start=.boot=0x10000000,-e,boot"])
    assert cycspan.run(elf).function("SVC_Handler")["calls"] == 1


@pytest.mark.parametrize("kind, first", [("const", '"name"'), ("const", "state"), ("", "state")])
def test_a_table_of_functions_is_no_vector_table(cycspan, tmp_path, kind, first):
    elf = build_bare(tmp_path, f"""int state[99]; int seven(void) {{ return 7; }}
        {kind} struct {{ const void *first; int (*methods[3])(void); }}
            driver __attribute__((aligned(128))) = {{{first}, {{seven, seven, seven}}}};
        int main(void) {{ return driver.methods[state[0]](); }}""", "--specs=rdimon.specs")
    assert cycspan.run(elf, status=4)["end_reason"].endswith("status 7")


def test_only_an_entry_point(cycspan, tmp_path):
    elf = build_bare(tmp_path, """volatile int n = 3; __attribute__((noipa)) void f(void) {}
        void _start(void) { while (n--) f(); }""", "-nostartfiles",
                     "-Wl,-Ttext=0x100,-Tdata=0x20000000")
    profile = balanced(cycspan.run(elf))
    assert (profile.function("f")["calls"], profile.function("_start")["flags"]) == (3, [])


@pytest.mark.parametrize("cpu, chosen, guessed", [
    ("m0plus", "m0", True), ("m3", "m3", False), ("m4f", "m4", True), ("m23", "m23", False),
    ("m33", "m33", True)])
def test_the_core_comes_from_the_attributes(firmware, cycspan, cpu, chosen, guessed):
    profile = cycspan.run(firmware("int main(void) { return 0; }", cpu=cpu))
    assert profile["cpu"] == chosen
    assert any("assumed" in note for note in profile.get("notes", [])) == guessed


def test_armv8_1_is_refused_with_the_flags_that_work(cycspan, tmp_path):
    elf = build_bare(tmp_path, "void _start(void) {}", "-mcpu=cortex-m55", "-nostdlib")
    assert "-march=armv8-m.main+dsp+fp -mtune=cortex-m55" in cycspan("run", elf, status=2).stderr


def test_itm_port_0_is_the_console(firmware, cycspan):
    assert cycspan.run(firmware(r"""
        #define PORT(type, n) (*(volatile type *)(0xE0000000 + 4 * n))
        int main(void)
        {
            while (!PORT(int, 0));
            PORT(char, 0) = 'a', PORT(char, 1) = 'b', PORT(short, 0) = '\n' << 8 | 'c';
            return 0;
        }
    """)).console == "ac\n"


FILES = r"""
#include "board.h"
#include <stdio.h>
#include <string.h>
static int ask(int operation, const char *a, const char *b)
{
    return board_semihost(operation, (const unsigned[]){(unsigned)a, strlen(a), (unsigned)b,
                                                        strlen(b)});
}
int main(void) { %s; return 0; }
"""


@pytest.mark.parametrize("libc", ["newlib", "picolibc"])
def test_files_under_the_folder(firmware, cycspan, tmp_path, libc):
    (tmp_path / "sub").mkdir()
    (tmp_path / "in").write_text("0123456789")
    cycspan.run(firmware(FILES % r"""
        char text[8] = "";
        FILE *in = fopen("in", "rb"), *out = fopen("sub/../out", "w");
        fseek(in, -4, SEEK_END);
        fread(text, 1, 7, in);
        fputs(text, out);
        fclose(out);
        if (ask(0x0F, "out", "sub/out") || ask(0x0E, "in", "")) return 1
    """, libc=libc), "--files", tmp_path)
    assert (tmp_path / "sub/out").read_text() == "6789"
    assert [path.name for path in tmp_path.iterdir()] == ["sub"]


@pytest.mark.parametrize("has_folder", [False, True])
def test_no_other_file_and_no_command(firmware, cycspan, tmp_path, has_folder):
    folder = tmp_path / "folder"
    folder.mkdir()
    (tmp_path / "private").write_text("kept")
    (folder / "own").write_text("own")
    (folder / "link").symlink_to("../private")
    (folder / "up").symlink_to("..")
    names = ["../private", tmp_path / "private", "up/private", "up/new"]
    attempts = [f'if (fopen("{name}", "{mode}")) return 1'
                for name in [*names, "link"] for mode in "rw"]
    attempts += [f'if (!ask(0x0E, "{name}", "") || !ask(0x0F, "own", "{name}")) return 2'
                 for name in names]
    attempts += ['if (ask(0x12, "touch ran", "") != -1) return 3',
                 f'if (!fopen("own", "r") == {has_folder:d}) return 4']
    profile = cycspan.run(firmware(FILES % ";".join(attempts), libc="newlib"),
                          *(["--files", folder] if has_folder else []), cwd=folder)
    assert (tmp_path / "private").read_text() == "kept"
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["folder", "link", "own", "private",
                                                                 "up"]
    assert any("--files" in note for note in profile["notes"])


def test_time_is_the_firmwares_own(firmware, cycspan):
    cycspan.run(firmware("""
        #include "board.h"
        void SysTick_Handler(void) {}
        int main(void)
        {
            unsigned long long elapsed;
            board_start_systick(2500000);
            __asm__ volatile("wfi");
            board_semihost(0x30, &elapsed);
            return !(board_semihost(0x10, 0) == 250 && board_semihost(0x11, 0) == 2 &&
                     board_semihost(0x31, 0) == 1000000 && elapsed / 1000 == 2500);
        }
    """), "--clock", "1M")
