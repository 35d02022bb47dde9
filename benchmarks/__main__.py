"""Run benchmarks one after another, and rewrite their sections of docs/benchmarks.md.

python -m benchmarks             all of them, which takes about an hour
python -m benchmarks NAME...     only these
python -m benchmarks --write     none; write the results that are already in benchmarks/results
"""

import json
import re
import subprocess
import sys

from benchmarks.common import RESULTS, ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
SECTIONS = (
    *("latency", "throughput", "client", "kernels", "detector_speed", "interfaces", "scale"),
    *("devices", "files", "files_saccades", "recording", "recording_kills", "recording_lsl", "recording_day"),
    *("quality", "monitor", "monitor_long", "webcam", "structure", "report", "search", "viewers"),
)
# These print the accuracy figures that stand on their subjects' own pages.
PRINTED = (
    *("detector_accuracy", "triggers", "quality_accuracy", "structure_accuracy", "webcam_accuracy"),
    *("search_accuracy", "viewers_identify", "viewers_planted"),
)


def section(name: str) -> str:
    result = json.loads((RESULTS / f"{name}.json").read_text())
    verdicts = {True: ": met", False: ": **missed**", None: ""}
    rows = [(row["what"], row["ours"], row["peer"], row["goal"] + verdicts[row["met"]]) for row in result["rows"]]
    used = [column for column in range(4) if any(row[column] for row in rows)]
    table = [("", "streamgaze", "Peer", "Goal"), ("---",) * 4, *rows]
    lines = "".join(f"| {' | '.join(row[column] for column in used)} |\n" for row in table)
    return f"## {result['title']}\n\n`python -m benchmarks {name}`. {result['method']}\n\n{lines}"


def main(arguments: list[str]) -> int:
    names = [] if arguments == ["--write"] else arguments or [*SECTIONS, *PRINTED]
    failed = [name for name in names if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode]
    introduction, *old = re.split(r"^(?=## )", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = {re.findall(r"`python -m benchmarks (\w+)`", text)[0]: text for text in old}
    for name in set(names or SECTIONS) - set(failed):
        if (RESULTS / f"{name}.json").exists():
            sections[name] = section(name)
    parts = [introduction, *(sections[name] for name in SECTIONS if name in sections)]
    PAGE.write_text("\n\n".join(part.strip() for part in parts) + "\n", encoding="utf-8")
    if failed:
        print("failed:", *failed, file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
