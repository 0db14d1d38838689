"""Traces two programs under QEMU, and has llvm-mca count the cycles of what they executed."""

import argparse
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

SEGMENT = 65536
# The least instructions in a piece of a trace, and in the lead that fills the pipeline before it.
PIECE, LEAD = 1000, 200
FEATURES = "--mattr=+neon,+aes"
# The Cortex-A9's model lacks a few instructions, such as `push`, which then count as free.
LEAST_MODELLED = 0.98


@dataclass(frozen=True)
class Machine:
    """An instruction set, and the cores that LLVM has a model of."""

    emulator: tuple[str, ...]
    triple: str
    cores: tuple[str, ...]
    ciphers: tuple[str, ...]
    # Where it is another.
    peer_emulator: tuple[str, ...] = ()


MACHINES = {
    "arm64": Machine(
        ("qemu-aarch64", "-cpu", "cortex-a53"),
        "aarch64",
        ("cortex-a53", "cortex-a55", "cortex-a72"),
        ("chacha", "aes"),
    ),
    "armhf": Machine(
        ("qemu-arm", "-cpu", "cortex-a7"),
        "armv7a",
        ("cortex-a9", "cortex-a72"),
        ("chacha",),
    ),
    "armv5te": Machine(("qemu-arm", "-cpu", "arm926"), "", (), ("chacha",)),
    "armv6": Machine(("qemu-arm", "-cpu", "arm1176"), "", (), ("chacha",)),
    "mipsel": Machine(("qemu-mipsel",), "", (), ("chacha",)),
    # Debian has no big-endian MIPS, so the peer is spared swapping bytes.
    "mips": Machine(("qemu-mips",), "", (), ("chacha",), ("qemu-mipsel",)),
}
# Each step of ours, with the step of the peer that it is held against.
STEPS = (("seal", 0), ("open", 1), ("seal in two passes", 0))

# For MIPS, QEMU prints no machine code.
INSTRUCTION = re.compile(r"0x([0-9a-f]+):  (?:([0-9a-f]{8}|[0-9a-f]{4}(?: [0-9a-f]{4})?) )?")
EXECUTED = re.compile(r"Trace \d+: (\w+)")

# The machine code of one instruction, in the hexadecimal words that QEMU prints.
Code = str
Block = tuple[Code, ...]
Run = tuple[Block, ...]


def call(*command: str, text: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a tool, and ends the program if it fails."""
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr[:2000]}")
    return done


def trace(machine: Machine, *program: str) -> list[list[Block]]:
    """The blocks that ran from each mark to the next."""
    log = call(*machine.emulator, "-d", "in_asm,exec,nochain,strace", *program).stderr
    blocks: dict[str, Block] = {}
    steps: list[list[Block]] = [[]]
    translated: list[Code] = []
    for line in log.splitlines():
        if match := EXECUTED.match(line):
            if translated:
                blocks[match[1]], translated = tuple(translated), []
            steps[-1].append(blocks[match[1]])
        elif match := INSTRUCTION.match(line):
            translated.append(match[2] or "")
        elif " getpid(" in line:
            steps.append([])
    return steps[1:-1]


def disassemble(machine: Machine, blocks: list[Block]) -> dict[Block, str]:
    """Assembly that LLVM can read back, which QEMU's own is not."""
    texts = {}
    for is_thumb in (False, True):
        chosen = [block for block in blocks if (len(block[0]) != 8) == is_thumb]
        words = (word for block in chosen for code in block for word in code.split())
        data = b"".join(bytes.fromhex(word)[::-1] for word in words)
        triple = "thumbv7a" if is_thumb else machine.triple
        command = ("llvm-mc-22", "--disassemble", f"--triple={triple}", FEATURES)
        lines = call(*command, text=" ".join(map(hex, data))).stdout.splitlines(keepends=True)
        if len(lines) != sum(map(len, chosen)):
            raise SystemExit("llvm-mc does not know every instruction that ran")
        mode = "" if triple == "aarch64" else ".thumb\n" if is_thumb else ".arm\n"
        remaining = iter(lines)
        for block in chosen:
            texts[block] = mode + "".join(next(remaining) for _ in block)
    return texts


def runs(blocks: Iterable[Block], least: int) -> Iterator[Run]:
    """Cuts a trace after every `least` instructions or so."""
    current: list[Block] = []
    for block in blocks:
        current.append(block)
        if sum(map(len, current)) >= least:
            yield tuple(current)
            current = []
    if current:
        yield tuple(current)


def model(machine: Machine, core: str, wanted: Iterable[Run], texts: dict[Block, str]) -> str:
    """A report on each run, with every branch predicted and every load in the cache."""
    comment = "//" if machine.triple == "aarch64" else "@"
    regions = (
        f"{comment} LLVM-MCA-BEGIN\n{''.join(texts[b] for b in blocks)}{comment} LLVM-MCA-END\n"
        for blocks in wanted
    )
    return call(
        "llvm-mca-22",
        f"--mtriple={machine.triple}",
        f"--mcpu={core}",
        FEATURES,
        "--iterations=1",
        "--call-latency=1",
        "--skip-unsupported-instructions=lack-sched",
        "--all-views=false",
        "--summary-view",
        text="".join(regions),
    ).stdout


def total(report: str, figure: str, weights: Iterable[int]) -> int:
    """The weighted sum of one figure over the runs of a report."""
    values = re.findall(rf"{figure}: +(\d+)", report)
    return sum(int(value) * weight for value, weight in zip(values, weights, strict=True))


def measure(machine: Machine, blocks: list[Block]) -> list[int]:
    """The instructions of a step, and then its cycles on each core.

    llvm-mca is slow, but a trace repeats itself. So it is cut into pieces, and each distinct piece
    is modelled once. It costs what it adds to the instructions that lead up to it.
    """
    row = [executed := sum(map(len, blocks))]
    if not machine.cores:
        return row
    weights: Counter[Run] = Counter()
    lead: Run = ()
    for piece in runs(blocks, PIECE):
        weights[lead + piece] += 1
        weights[lead] -= 1
        lead = next(runs(reversed(piece), LEAD))[::-1]
    del weights[()]
    texts = disassemble(machine, list(dict.fromkeys(blocks)))
    for core in machine.cores:
        report = model(machine, core, weights, texts)
        modelled = total(report, "Instructions", weights.values())
        if modelled < LEAST_MODELLED * executed:
            raise SystemExit(f"{core}: only {modelled} of {executed} instructions are modelled")
        row.append(total(report, "Total Cycles", weights.values()))
    return row


def costs(machine: Machine, program: str, cipher: str) -> list[list[int]]:
    """Measures each step of a program."""
    return [measure(machine, step) for step in trace(machine, program, cipher, str(SEGMENT))]


def main() -> None:
    """Prints a table in Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument("ours")
    parser.add_argument("peer")
    args = parser.parse_args()
    machine = MACHINES[args.machine]
    peer_machine = replace(machine, emulator=machine.peer_emulator or machine.emulator)

    print("\nFor each byte: the peer's cost / ours = our relative speed.\n")
    print("|", " | ".join(("Work", "Instructions", *machine.cores)), "|")
    print("|---|--:|" + "--:|" * len(machine.cores))
    for cipher in machine.ciphers:
        ours, peer = costs(machine, args.ours, cipher), costs(peer_machine, args.peer, cipher)
        for (name, peer_step), row in zip(STEPS, ours, strict=True):
            cells = (
                f"{theirs / SEGMENT:.2f} / {own / SEGMENT:.2f} = {theirs / own:.2f}"
                for theirs, own in zip(peer[peer_step], row, strict=True)
            )
            print(f"| {cipher}, {name} |", " | ".join(cells), "|", flush=True)
    print()


if __name__ == "__main__":
    main()
