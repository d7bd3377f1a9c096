# SPDX-License-Identifier: MIT
"""The core under a scheduler: the kernels' hooks, wrapped handlers and unprivileged code."""

import re

import pytest

import qemu
from toolchain import ROOT, BuildError, Source, tool

EXAMPLE = ROOT / "examples/rtos"
KERNELS = ROOT / "tests/firmware/kernels"
MAIN = (EXAMPLE / "main.c").read_text()
USER_MODE = MAIN.replace("scheduler_start(",
                         "light.is_unprivileged = heavy.is_unprivileged = true; scheduler_start(")


def verified(cycspan, elf, cpu):
    """The core's own profile, once the machine has agreed with it."""
    return cycspan.json("verify", elf, "--cpu", cpu.removesuffix("f"))


def contexts(profile):
    return {context["name"]: context["cycles"] for context in profile["contexts"]}


def flagged(profile):
    return {row["name"] for row in profile["functions"] if set(row["flags"]) - {"open"}}


def system(firmware, kernel=None, main=MAIN, kernel_too=False, cflags=(),
           **options):
    """The example, with its application instrumented."""
    sources = [Source(main, flags=["-finstrument-functions"]), EXAMPLE / "scheduler.c",
               EXAMPLE / "profiling.c"]
    if kernel:
        adapter = ROOT / "core/adapters" / kernel
        sources[-1:] = [KERNELS / f"{kernel}.c", *adapter.glob("*.c")]
        cflags = [f"-I{adapter}", *cflags]
    return firmware(*sources, core=True, instrument=kernel_too,
                    cflags=[f"-I{EXAMPLE}", f"-I{KERNELS}", *cflags], **options)


def check_example(profile):
    assert profile.function("checksum")["calls"] == 2 * 40 + 20
    assert profile.function("run_job")["calls"] == 20
    assert "open" not in profile.function("run_job")["flags"]
    times = contexts(profile)
    assert "job" not in times
    assert times["heavy"] / times["light"] == pytest.approx(4, rel=0.15)
    assert not any("no tick" in note.lower() for note in profile["notes"])
    assert not flagged(profile)
    assert set(profile["losses"]) <= {"clock_disturbed"}  # the scheduler takes an M0's SysTick


@pytest.mark.parametrize("cpu, compiler, kernel_too", [
    ("m0", "gcc", False), ("m0plus", "gcc", False), ("m4f", "gcc", False), ("m4f", "gcc", True),
    ("m4", "clang", True), ("m33", "gcc", False)])
def test_example(firmware, cycspan, cpu, compiler, kernel_too):
    elf = system(firmware, cpu=cpu, compiler=compiler, kernel_too=kernel_too)
    profile = verified(cycspan, elf, cpu)
    check_example(profile)
    if cpu != "m0":
        ticks = profile["total"]["cycles"] // 48000
        assert profile.function("SysTick_Handler")["calls"] == pytest.approx(ticks, abs=1)


@pytest.mark.parametrize("kernel", ["freertos", "zephyr", "threadx"])
def test_kernel_hooks(firmware, cycspan, kernel):
    elf = system(firmware, kernel)
    profile = verified(cycspan, elf, "m4")
    check_example(profile)
    assert cycspan.run(elf).function("cysp_tick")["calls"] >= profile["total"]["cycles"] // 48000
    if kernel == "threadx":
        assert contexts(profile)["idle"] > 20 * 500 * 5  # ends, turns, and cycles a turn


@pytest.mark.parametrize("kernel", ["freertos", "zephyr", "threadx"])
def test_hooks_are_safe_in_assembly(firmware, kernel):
    code = Source(f"#include <cycspan_{kernel}.h>\n"
                  ".thumb\n.global main\n.thumb_func\nmain: bx lr\n", "main.S")
    elf = firmware(code, cflags=[f"-I{ROOT / 'core/adapters' / kernel}"])
    assert " T main" in tool("arm-none-eabi-nm", elf)


@pytest.mark.parametrize("kernel, setting", [("freertos", "portUSING_MPU_WRAPPERS"),
                                             ("zephyr", "CONFIG_USERSPACE")])
def test_a_kernel_with_an_mpu_asks_for_the_setting(firmware, kernel, setting):
    options = {"kernel": kernel, "cflags": [f"-D{setting}=1"]}
    with pytest.raises(BuildError, match="define CYSP_CFG_PROTECTED_RAM=1"):
        system(firmware, **options)
    system(firmware, config={"PROTECTED_RAM": 1}, **options)


@pytest.mark.parametrize("cpu, alignment, options", [
    ("m0plus", 256, {}), ("m4", 1024, {"compiler": "clang"}),
    ("m4f", 1024, {"memory": {"FLASH": 0x08000000}}), ("m23", 1024, {}), ("m33", 2048, {})])
@pytest.mark.parametrize("stack", ["ON_MAIN_STACK", "ON_PROCESS_STACK"])
def test_wrapped_handlers(firmware, cycspan, cpu, alignment, options, stack):
    elf = firmware("wrapped.c", cpu=cpu, instrument=True, **options,
                   cflags=[f"-D{stack}", f"-DTABLE_ALIGNMENT={alignment}"])
    profile = verified(cycspan, elf, cpu)
    run = cycspan.run(elf, "--cpu", cpu.removesuffix("f"))
    spin = run.function("spin")["min_cycles"]
    for handler, spins in [("IRQ0_Handler", 1), ("IRQ1_Handler", 2), ("IRQ2_Handler", 1)]:
        assert profile.function(handler)["calls"] == run.function(handler)["calls"] == 10
        cycles = profile.function(handler)["self_cycles"]
        assert cycles == pytest.approx(10 * spins * spin, rel=0.02)
    assert profile.function("interrupted")["max_cycles"] < spin / 10
    assert {"IRQ0", "IRQ1", "IRQ2", "IRQ3"} <= {name.replace(" ", "") for name in contexts(profile)}
    assert not profile["losses"] and not flagged(profile)


@pytest.mark.parametrize("cpu", ["m4f", "m33"])
def test_wrapped_handlers_see_the_same_in_qemu(firmware, cpu):
    elf = firmware("wrapped.c", cpu=cpu, instrument=True, memory=qemu.memory(cpu),
                   cflags=["-DON_PROCESS_STACK", "-DTABLE_ALIGNMENT=1024"])
    assert qemu.run(elf, cpu, "-icount", "shift=4").returncode == 0


def test_wrapping_with_no_context_to_spare_counts_each_run_once(firmware, cycspan):
    elf = firmware("wrapped.c", instrument=True, config={"CONTEXTS": 1},
                   cflags=["-DTABLE_ALIGNMENT=1024"])
    profile = verified(cycspan, elf, "m4")
    assert [profile.function(f"IRQ{n}_Handler")["calls"] for n in range(3)] == [10] * 3


@pytest.mark.parametrize("build, cpu, status", [("m0", "m0", 9), ("m4", "m33", 10)])
def test_wrapping_says_why_it_cannot(firmware, cycspan, build, cpu, status):
    """An M0 has no VTOR, and the M33 has 480 interrupts where an M4's build allows for 240."""
    elf = firmware("wrapped.c", cpu=build, core=True, cflags=["-DTABLE_ALIGNMENT=1"])
    assert re.search(rf"status {status}\b", cycspan("run", elf, "--cpu", cpu, status=4).stderr)


@pytest.mark.parametrize("cpu, interrupts", [("m0plus", 32), ("m4", 240), ("m33", 480)])
def test_wrapping_covers_the_chips_vectors_and_no_more(firmware, cycspan, cpu, interrupts):
    cycspan.run(firmware("wrapped_limits.c", cpu=cpu, core=True,
                         cflags=[f"-DVECTORS={16 + interrupts}"]), "--cpu", cpu)


def test_wrapping_is_not_linked_unless_called(firmware):
    assert not re.search("trampoline|cysp_vectors",
                         tool("arm-none-eabi-nm", firmware("unprivileged.c", instrument=True)))


@pytest.mark.parametrize("cpu", ["m0plus", "m4f", "m33"])
def test_svc_and_pendsv_can_be_wrapped(firmware, cycspan, cpu):
    main = MAIN.replace("cysp_wrap_handlers()",
                        "cysp_wrap_handler(11, true) | cysp_wrap_handler(14, true)")
    profile = verified(cycspan, system(firmware, main=main, cpu=cpu), cpu)
    assert profile.function("checksum")["calls"] == 100
    assert profile.function("SVC_Handler")["calls"] > 40
    assert profile.function("PendSV_Handler")["calls"] > 40
    # A new task is entered with a true EXC_RETURN, past the trampoline.
    assert flagged(profile) == {"PendSV_Handler"}


@pytest.mark.parametrize("cpu, compiler", [("m0plus", "gcc"), ("m4", "gcc"), ("m4", "clang"),
                                           ("m33", "gcc")])
@pytest.mark.parametrize("first", ["ENTER_FIRST", "EXIT_FIRST"])
def test_a_drop_of_privilege_flags_only_what_it_touches(firmware, cycspan, cpu, compiler, first):
    elf = firmware("unprivileged.c", cpu=cpu, compiler=compiler, instrument=True,
                   cflags=[f"-D{first}"])
    profile = verified(cycspan, elf, cpu)
    assert profile["losses"]["unprivileged_call"] == 5 * 3
    assert flagged(profile) == {"both", "unprivileged_first", "visit_user_mode",
                                *(["set_privilege"] if first == "EXIT_FIRST" else [])}
    assert profile.function("both")["calls"] == 5
    assert profile.function("in_handler")["calls"] == 10
    assert "only_unprivileged" not in profile.names


@pytest.mark.parametrize("cpu", ["m0plus", "m4f", "m33"])
def test_unprivileged_tasks_keep_their_time_and_count_their_calls(firmware, cycspan, cpu):
    profile = verified(cycspan, system(firmware, main=USER_MODE, cpu=cpu), cpu)
    assert profile["losses"]["unprivileged_call"] == 2 + 2 * 40
    assert flagged(profile) == {"checksum"}
    assert profile.function("checksum")["calls"] == 20
    assert contexts(profile)["heavy"] / contexts(profile)["light"] == pytest.approx(4, rel=0.15)


def test_the_trace_ring_is_safe_in_unprivileged_tasks(firmware, cycspan, tmp_path):
    elf = system(firmware, main=USER_MODE, config={"TRACE": 256})
    cycspan.run(elf, "--console", tmp_path / "log")
    assert cycspan.report(tmp_path / "log", "--elf", elf)["losses"]["unprivileged_call"] == 82


@pytest.mark.parametrize("cpu", ["m0plus", "m4"])
def test_protected_ram_is_left_alone(firmware, cycspan, cpu):
    """The machine has no MPU to fault, so the order of the code has to show it."""
    elf = firmware("unprivileged.c", cpu=cpu, instrument=True, config={"PROTECTED_RAM": 1})
    profile = verified(cycspan, elf, cpu)
    assert profile["losses"] == {"protected_ram": 1}
    assert all("lower_bound" in row["flags"] for row in profile["functions"] if row["calls"])
    assert "estimate" in profile.function("visit_user_mode")["flags"]
    for hook in "enter", "exit":
        code = tool("arm-none-eabi-objdump", f"--disassemble=__cyg_profile_func_{hook}", elf)
        assert code.index("CONTROL") < re.search(r"\t(ldr|str)(?!.*\[(sp|pc))", code).start()


def test_protected_ram_keeps_unprivileged_calls_from_the_call_counts(firmware, cycspan):
    elf = firmware("unprivileged.c", core=True, cflags=["-pg"], config={"PROTECTED_RAM": 1})
    both = verified(cycspan, elf, "m4").function("both")
    assert (both["calls"], both["flags"]) == (5, ["lower_bound"])
