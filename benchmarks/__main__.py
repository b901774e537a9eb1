"""Run groups of benchmarks and print one table: python -m benchmarks [GROUP[:FILTER]]..."""

import platform
import sys
from importlib.metadata import version

import torch

from benchmarks import atari, interfaces, learning, pages, saving, scale, search, suite, throughput, views
from benchmarks.contenders import CORES
from benchmarks.racing import print_table

GROUPS = {
    "throughput": throughput.beside_peers,
    "untuned": throughput.on_untuned_settings,
    "overheads": throughput.overheads,
    "interfaces": interfaces.latencies,
    "scale": scale.as_data_grows,
    "views": views.opening_times,
    "soak": pages.soak,
    "learning": learning.quick_beside_zoo,
    "suite": suite.beside_defaults,
    "parity": learning.plain_beside_peer,
    "pong": atari.pong_to_human,
    "atari": atari.six_games,
    "held-out": atari.held_out,
    "search": search.from_a_poor_start,
    "saving": saving.large_replay,
}
DEFAULT = ("throughput", "overheads", "interfaces")


def main(choices: list[str]) -> None:
    chosen = [choice.partition(":") for choice in choices or DEFAULT]
    if any(group not in GROUPS for group, _, _ in chosen):
        raise SystemExit(f"The groups are: {', '.join(GROUPS)}. Add :TEXT to run only matching workloads.")
    cpu = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "numpy", "gymnasium", "ale-py"))
    rows = (
        row
        for group, _, text in chosen
        for row in GROUPS[group](lambda name, text=text: text.lower() in name.lower())
    )
    print_table(f"{cpu}, {CORES} cores, {torch.backends.cpu.get_cpu_capability()}; {libraries}", rows)


if __name__ == "__main__":
    main(sys.argv[1:])
