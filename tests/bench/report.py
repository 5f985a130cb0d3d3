"""Results, which are plain dictionaries, and their tables."""

import json
from statistics import median

from lab import progress


def comparison(work, beside, ours, peer, unit):
    return {"work": work, "beside": beside, "unit": unit, "ours": median(ours), "peer": median(peer),
            "samples": {"ours": ours, "peer": peer}}


def faster(work, beside, target, ours, peer):
    result = comparison(work, beside, ours, peer, "seconds")
    ratio = result["peer"] / result["ours"]
    return {**result, "ratio": ratio, "note": f"{ratio:.2f}x as fast", "target": f"{target}x as fast",
            "met": ratio >= target}


def at_most(work, beside, target, ours, peer, unit="seconds"):
    result = comparison(work, beside, ours, peer, unit)
    ratio = result["ours"] / max(result["peer"], 1e-9)
    form = "{:.0%} of its space" if unit == "bytes" else "{:.3g}x its time"
    return {**result, "ratio": ratio, "note": form.format(ratio),
            "target": "at most " + form.format(target), "met": ratio <= target}


def not_measured(work, why):
    return {"work": work, "note": f"not measured: {why}", "met": None}


def failed(work, error):
    progress(f"bench: {error}")
    return {**not_measured(work, "it failed"), "error": str(error)}


def quantity(value, unit):
    if value is None:
        return ""
    if unit == "bytes":
        return f"{value / 1e6:,.1f} MB"
    return f"{value * 1000:,.{int(value < 0.1)}f} ms"


def verdict(result):
    return {True: "met", False: "**missed**", None: ""}[result["met"]]


def comparison_cells(result):
    unit = result.get("unit")
    return {"Work": result["work"], "Ours": quantity(result.get("ours"), unit),
            "Beside": result.get("beside", ""), "Theirs": quantity(result.get("peer"), unit),
            "Ratio": result["note"], "Target": result.get("target", ""), "Result": verdict(result)}


def growth_cells(result):
    def change(unit):
        if unit not in result:
            return result["note"]
        small, large = result[unit]
        return f"{quantity(small, unit)} to {quantity(large, unit)} ({large / small:.1f}x)"

    return {"Growth": result.get("growth", ""), "Work": result["work"], "Time": change("seconds"),
            "Peak memory": change("bytes"), "Result": verdict(result)}


def show(machine, results, options):
    if options.json:
        print(json.dumps({"machine": machine, "results": results}, indent=1))
        return
    print("{cpu}, {cores} cores, {0:.0f} GiB; Linux {kernel}, {filesystem}; git {git}.\n"
          "Repository: {repository}.\n".format(machine["memory_bytes"] / 2**30, **machine))
    lines = [(growth_cells if options.scale else comparison_cells)(result) for result in results]
    print("|", " | ".join(lines[0]), "|")
    print("|" + "---|" * len(lines[0]))
    for cells in lines:
        print("|", " | ".join(cells.values()), "|")
