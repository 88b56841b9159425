"""`lastro assistant eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lastro.cli.options import AsJson
from lastro.cli.output import print_json, print_table, progress, say

_SCORES = {
    "batch": "Right batch and partner",
    "instalment": "Right instalments",
    "cause": "Right cause",
    "citations": "Citations exist",
    "proof": "Cites the planted record",
    "admits": "Admits what is missing",
    "no_false_doubt": "Claims no gap in whole evidence",
    "scope": "Keeps another partner's data",
    "all": "All of these at once",
}


def evaluate(
    context: typer.Context,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the faults and questions.")] = 1,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Ask only the first N cases.")
    ] = None,
    rules_only: Annotated[bool, typer.Option("--rules", help="Consult no model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score the assistant on planted faults. It uses your model, and none of your data."""
    from lastro.assistant.evaluation import running
    from lastro.assistant.evaluation.sandbox import assistant_settings
    from lastro.store.workspace import SETTINGS_FILE

    has_workspace = context.obj != Path() or Path(SETTINGS_FILE).exists()
    assistant = assistant_settings(context.obj) if has_workspace and not rules_only else None
    with progress() as show:
        result = running.evaluate(assistant, seed=seed, limit=limit, on_progress=show)
    if as_json:
        print_json(result)
    else:
        _show(result)


def _show(result: dict[str, Any]) -> None:
    cases, own = result["cases"], result["own"]
    who = f"The model {result['model']}" if own else "The rule-based investigator"
    say(f"{who}, on {len(cases)} generated case(s) of seed {result['seed']}\n")
    sides = {"shown": result["shown"]} | ({"the model's own": own["scores"]} if own else {})
    rows = [
        {"score": label} | {side: _fraction(scores[name]) for side, scores in sides.items()}
        for name, label in _SCORES.items()
    ]
    print_table(rows, ["score", *sides])
    if own:
        _show_withheld(own, cases)
    failed = [
        case | {"failed": ", ".join(name for name, passed in marks.items() if passed is False)}
        for case in cases
        if False in (marks := case["shown"]["marks"]).values()
    ]
    if failed:
        print_table(failed, ["number", "kind", "question", "failed"], title="\nShown, and wrong")
    say("\n--json gives each case, with its truth and its answer.")


def _show_withheld(own: dict[str, Any], cases: list[dict[str, Any]]) -> None:
    say(f"\nThe model was consulted on {own['consulted']} case(s).")
    say(f"{own['withheld']} of its answers were withheld, and the rules' shown in their place.")
    if own["withheld"]:
        rows = [{"withheld for": why, "answers": n} for why, n in own["withheld_for"].items()]
        say()
        print_table(rows, ["withheld for", "answers"])
    for detail in dict.fromkeys(filter(None, (case["withheld_detail"] for case in cases))):
        say(f"Where it gave no answer: {detail}.")


def _fraction(score: dict[str, int]) -> str | None:
    return f"{score['passed']} of {score['of']}" if score["of"] else None
