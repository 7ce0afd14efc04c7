"""An encoder's test, in a farmer's words."""

from typing import Any

Figures = dict[str, Any]
EXPERT_FIGURES = {
    "top1": "Top-1",
    "auroc": "AUROC",
    "aupr": "AUPR",
    "oscr": "OSCR",
    "f1_open": "F1-open",
    "map_at_r": "MAP@R",
    "nmi": "NMI",
    "ami": "AMI",
    "pairs_cosine": "Pair accuracy, cosine",
    "pairs_euclidean": "Pair accuracy, Euclidean",
}


def headline(figures: Figures) -> str:
    named, wrong = (100 * figures[name] / figures["photos"] for name in ("automatic", "wrong"))
    asked = 100 - round(named) - (round(wrong) if wrong >= 1 else 0)
    errors = "fewer than 1 is" if wrong < 1 else "1 is" if round(wrong) == 1 else f"{round(wrong)} are"
    return f"Of 100 photos, {round(named)} are named automatically, {max(asked, 0)} come to you, and {errors} wrong."


def counts(report: Figures) -> str:
    when = "from other days" if report["across_days"] else "from the same visits, so other days will go less well"
    return (
        "It was tested on {photos} photos that it had not seen, {when}: {automatic} were named, {reviewed} came to "
        "review and {wrong} got a wrong name. Of {strangers} photos of {left_out} animals that it had never seen, "
        "{noticed} were noticed as new and {let_in} were taken for a known animal."
    ).format(when=when, **report)


def summary(report: Figures) -> str:
    return f"{headline(report)} {counts(report)}"
