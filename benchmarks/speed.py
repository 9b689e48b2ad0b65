"""The speed table, from every `speed_*.py` here or those named: `python benchmarks/speed.py labels`."""

import sys
from importlib import import_module
from pathlib import Path


def text(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else "" if value is None else str(value)


if __name__ == "__main__":
    areas = sys.argv[1:] or [
        path.stem.removeprefix("speed_") for path in sorted(Path(__file__).parent.glob("speed_*.py"))
    ]
    print("| Work | Against | Ours (s) | Peer (s) | Ratio | Target | Our quality | Peer's quality |")
    print("|---|---|--:|--:|--:|--:|---|---|")
    for area in areas:
        for row in import_module(f"speed_{area}").rows():
            ratio = row["peer_s"] / row["ours_s"]
            verdict = "" if not row["target"] or ratio >= row["target"] else " **missed**"
            cells = [
                row["work"],
                row["against"],
                row["ours_s"],
                row["peer_s"],
                f"{ratio:,.1f}x{verdict}",
                row["target"],
            ]
            print(
                "| " + " | ".join(map(text, [*cells, row["ours_quality"], row["peer_quality"]])) + " |",
                flush=True,
            )
