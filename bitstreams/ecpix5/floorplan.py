"""Fixes the site of every block RAM and multiplier in yosys' JSON: `floorplan.py IN OUT`.

The design takes most of both kinds. Left to itself, nextpnr scatters a lane's blocks over the chip, and the lane's
logic follows them. The chains run clockwise from the protocol at the lower left:

    multipliers, row 10   log2   lane 1   lane 2   lane 5
    RAMs,        row 22   log2   lane 1   lane 2   lane 5   lane 6
    multipliers, row 34   core   lane 0   lane 3   lane 4   lane 6
    RAMs,        row 46   log2   lane 0   lane 3   lane 4   lane 6
    multipliers, row 58          lane 11  10   9   8   7
    RAMs, rows 70 and 82  queues lane 11  10   9   8   7
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# A row has 52 sites, in groups of four that start at these columns.
GROUPS = (4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114)

# A run of sites: its row, its first site and its length.
Run = tuple[int, int, int]

# Each lane's multipliers, and the RAMs of each half of its words.
LANES: list[tuple[Run, Run, Run]] = [
    ((34, 9, 9), (46, 2, 7), (46, 9, 7)),
    ((10, 12, 9), (22, 3, 7), (22, 10, 7)),
    ((10, 22, 9), (22, 17, 7), (22, 24, 7)),
    ((34, 20, 9), (46, 16, 7), (46, 23, 7)),
    ((34, 32, 9), (46, 30, 7), (46, 37, 7)),
    ((10, 35, 9), (22, 31, 7), (22, 38, 7)),
    ((34, 43, 9), (22, 45, 7), (46, 45, 7)),
    ((58, 43, 9), (70, 45, 7), (82, 45, 7)),
    ((58, 34, 9), (70, 36, 7), (82, 36, 7)),
    ((58, 25, 9), (70, 28, 7), (82, 28, 7)),
    ((58, 16, 9), (70, 20, 7), (82, 20, 7)),
    ((58, 7, 9), (70, 12, 7), (82, 12, 7)),
]
MULTIPLIERS: dict[str, list[Run]] = {
    ".log2.": [(10, 0, 12)],
    "cores$0.multiplier.": [(34, 0, 9)],
    **{f"lanes${lane}.": [multipliers] for lane, (multipliers, _, _) in enumerate(LANES)},
}
RAMS: dict[str, list[Run]] = {
    ".log2.": [(22, 0, 3), (46, 0, 2)],
    "window.": [(70, 0, 8), (82, 0, 8)],
    "queue.": [(70, 9, 2)],
    "outbox.": [(82, 9, 2)],
    **{f"lanes${lane}.": halves for lane, (_, *halves) in enumerate(LANES)},
}


def multiplier_site(row: int, site: int) -> str:
    offset = (0, 1, 4, 5)[site % 4]
    return f"X{GROUPS[site // 4] + offset}/Y{row}/MULT18_{offset}"


def ram_site(row: int, site: int) -> str:
    return f"X{GROUPS[site // 4] + 2 * (site % 4)}/Y{row}/EBR{site % 4}"


def assign(cells: list[tuple[str, Any]], plan: dict[str, list[Run]], name_site: Callable[[int, int], str]) -> None:
    """Gives each part of the plan's sites, in order, to the cells whose names hold that part."""
    for part, runs in plan.items():
        sites = [name_site(row, first + step) for row, first, length in runs for step in range(length)]
        members = [cell for name, cell in cells if part in name]
        if len(members) != len(sites):
            sys.exit(f"error: the floorplan has {len(sites)} sites for {part}, and the design {len(members)} blocks")
        for cell, site in zip(members, sites, strict=True):
            cell["attributes"]["BEL"] = site


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    design = json.loads(source.read_text())
    top = design["modules"]["ecpix5"]
    # A multiplier is known by the register that takes its product.
    products = {net["bits"][0]: name for name, net in top["netnames"].items() if re.search(r"partial\$\d[.$]d$", name)}
    multipliers = [
        (products[cell["connections"]["P0"][0]], cell) for cell in top["cells"].values() if cell["type"] == "MULT18X18D"
    ]
    rams = [(name, cell) for name, cell in top["cells"].items() if cell["type"] == "DP16KD"]
    assign(sorted(multipliers, key=lambda named: named[0]), MULTIPLIERS, multiplier_site)
    # This brings together the RAMs that hold the same bits of a word.
    assign(sorted(rams, key=lambda named: str(named[1]["connections"]["DIA0"])), RAMS, ram_site)
    target.write_text(json.dumps(design))


if __name__ == "__main__":
    main()
