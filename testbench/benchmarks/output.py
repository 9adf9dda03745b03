"""The results as Markdown, JSON and a chart."""

import json
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.figure import Figure

from .job import Row

Tables = dict[str, dict[str, Row]]
"""Rows by their table's title and then their case's name."""

GOAL = 2


def markdown(tables: Tables) -> str:
    """Every table under its title, with its least and mean lead."""
    lines = []
    for title, rows in tables.items():
        records = [{"Case": name, **_race(row), **row.facts} for name, row in rows.items()]
        columns = list(dict.fromkeys(column for record in records for column in record))
        lines += [f"### {title}", "", "| " + " | ".join(columns) + " |", "|---" * len(columns) + "|"]
        lines += ["| " + " | ".join(_cell(record.get(c, "")) for c in columns) + " |" for record in records]
        leads = [row.lead for row in rows.values() if row.peers]
        if len(leads) > 1:
            lines += ["", f"Least lead {min(leads):.2f}, geometric mean {geometric_mean(leads):.2f}."]
        lines.append("")
    return "\n".join(lines)


def write_json(tables: Tables, path: Path) -> None:
    """Every figure with all its digits, the slower peers' included."""
    plain = {title: {name: asdict(row) for name, row in rows.items()} for title, rows in tables.items()}
    path.write_text(json.dumps(plain, indent=1) + "\n")


def write_chart(tables: Tables, path: Path) -> None:
    """A bar for each lead, on a logarithmic axis from 1, so that a loss points left."""
    panels = {title: {name: row.lead for name, row in rows.items() if row.charted} for title, rows in tables.items()}
    panels = {title: leads for title, leads in panels.items() if leads}
    if not panels:
        path.unlink(missing_ok=True)
        return
    heights = [len(leads) for leads in panels.values()]
    every = [lead for leads in panels.values() for lead in leads.values()]
    style = {"svg.fonttype": "none", "svg.hashsalt": "millrace", "font.size": 9, "font.sans-serif": ["DejaVu Sans"]}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(7, 0.6 + 0.4 * len(panels) + 0.19 * sum(heights)), layout="constrained")
        column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (title, leads) in zip(column, panels.items(), strict=True):
            colours = ["#2a6f97" if lead >= GOAL else "#d9822b" for lead in leads.values()]
            bars = axes.barh(list(leads), [lead - 1 for lead in leads.values()], left=1, height=0.7, color=colours)
            axes.bar_label(bars, [f"{lead:.1f}×" for lead in leads.values()], padding=3)
            axes.axvline(GOAL, color="#555555", linestyle="--", linewidth=0.8, zorder=0)
            axes.set_title(title, loc="left", fontsize=9, fontweight="bold")
            axes.set(xscale="log", ylim=(len(leads) - 0.5, -0.5), frame_on=False)
            axes.minorticks_off()
            axes.tick_params(left=False, bottom=False)
        ticks = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500]
        axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
        axes.set_xlim(min(1, min(every) / 1.4), max(GOAL, *every) * 1.4)
        axes.set_xlabel(f"The fastest peer's time over millrace's; the dashed line is {GOAL}×")
        figure.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})


def _race(row: Row) -> dict[str, float | str]:
    if not row.peers:
        return {"millrace, s": row.seconds}
    peer = row.fastest_peer
    return {"millrace, s": row.seconds, "Peer, s": row.peers[peer], "Peer": peer, "Lead": row.lead}


def _cell(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
