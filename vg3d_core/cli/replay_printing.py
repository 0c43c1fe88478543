"""Print a run or a comparison for a person."""

from typing import Any

from vg3d_core.cli import terminal

_MOST_LISTED = 30
_VERDICTS = {True: ("right", "green"), False: ("wrong", "bold red"), None: ("", "")}
_CHANGE_STYLES = {"worse": "bold red", "better": "green", "changed": "yellow"}
_SHARES = {
    "Right": "right_percent",
    "Acc@0.25": "acc@0.25",
    "Acc@0.5": "acc@0.5",
    "Found, but wrong": "found_wrong_percent",
}


def print_notes(run: dict[str, Any]) -> None:
    """On stderr."""
    for note in run["notes"]:
        terminal.print_note(note)
    for bag in run["bags"]:
        resumed = [f"{bag['queries_resumed']} answers were kept from an unfinished run."] * bool(bag["queries_resumed"])
        for note in (*resumed, *bag["notes"], *bag["damage"]):
            terminal.print_note(f"{bag['name']}: {note}")


def print_run(run: dict[str, Any], has_report: bool) -> None:
    results, summary = run["results"], run["summary"]
    if len(results) > _MOST_LISTED:
        results = sorted(results, key=lambda result: result["right"] is not False)[:_MOST_LISTED]
    for result in results:
        iou = "" if result["iou"] is None else f" IoU {result['iou']:.2f}"
        center = " at ({:.2f}, {:.2f}, {:.2f})".format(*result["target"]["center"]) if result["target"] else ""
        terminal.say(_place(result, len(run["bags"]) > 1), terminal.plain(result["text"], "bold"))
        status = result["status"].replace("_", " ")
        verdict = terminal.plain(*_VERDICTS[result["right"]])
        terminal.say(f"    {status}{center}: {result['message']} ", verdict, iou)
    if rest := summary["queries"] - len(results):
        terminal.say(f"... and {rest:,} more.", "" if has_report else " --out DIR writes them all, with a report.")

    terminal.say()
    statuses = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in summary["statuses"].items())
    terminal.say(f"Queries: {summary['queries']:,} ({statuses})")
    if summary["scored"]:
        shares = [f"{name} {_share(summary[key])}" for name, key in _SHARES.items() if summary[key] is not None]
        terminal.say(terminal.plain(f"Of {summary['scored']:,} with a known answer: {'; '.join(shares)}", "bold"))
    if stages := run["latency"]["stages"]:
        terminal.say("Median latency: ", ", ".join(f"{stage} {ms['median_ms']:.0f} ms" for stage, ms in stages.items()))
    if "comparison" in run:
        terminal.say()
        print_comparison(run["comparison"])


def print_comparison(comparison: dict[str, Any]) -> None:
    rows = [row for row in comparison["queries"] if row["change"] != "same"]
    has_bags = len({row["bag"] for row in (*comparison["queries"], *comparison["missing"])}) > 1
    for row in rows:
        change = terminal.plain(f"{row['change']:8}", _CHANGE_STYLES[row["change"]])
        terminal.say(change, _place(row, has_bags), terminal.plain(row["text"], "bold"))
        terminal.say(f"        {_brief(row['before'])} -> {_brief(row['after'])}")
    for row in comparison["missing"]:
        terminal.say(terminal.plain("missing ", "bold red"), _place(row, has_bags), terminal.plain(row["text"], "bold"))
    terminal.say("Against the baseline: ", ", ".join(f"{n:,} {change}" for change, n in comparison["counts"].items()))
    if comparison["only_before"] or comparison["only_after"]:
        terminal.say(f"Not compared: {comparison['only_before']} missing, {comparison['only_after']} new.")
    for name, key in _SHARES.items():
        before, after = comparison["before"][key], comparison["after"][key]
        if before is not None or after is not None:
            terminal.say(f"  {name}: {_share(before)} -> {_share(after)}")


def _place(result: dict[str, Any], with_bag: bool) -> str:
    return f"{result['bag'] + ', ' if with_bag else ''}{result['time']:.1f} s  "


def _brief(side: dict[str, Any]) -> str:
    iou = None if side["iou"] is None else f"IoU {side['iou']:.2f}"
    return ", ".join(filter(None, [side["status"].replace("_", " "), side["label"], iou]))


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f} %"
