"""An answer in order: what was set aside, the findings, what is missing, and who answered."""

from collections.abc import Iterator, Sequence

from lastro.assistant.answer import Figure, Withheld
from lastro.assistant.clues import Clues
from lastro.assistant.investigator import Finding
from lastro.assistant.records import Record, Result
from lastro.assistant.wording import rows, summaries
from lastro.assistant.wording.phrases import MOST_LISTED, Wording, described, route_name, sentence
from lastro.evidence.scoped.lookup import RowSearch
from lastro.language import Language

_BODIES = {
    "row": rows.about_row,
    "rows": rows.about_rows,
    "totals": summaries.about_totals,
    "fees": summaries.about_fees,
    "to_come": summaries.about_to_come,
    "status": summaries.about_status,
    "quarantine": summaries.about_quarantine,
}


def worded(
    language: Language,
    clues: Clues,
    finding: Finding,
    *,
    model: str | None = None,
    withheld: Withheld | None = None,
    figures: Sequence[Figure] = (),
    cited: Sequence[Record] = (),
) -> Wording:
    """`figures` and `cited` are a model's, once checked."""
    w, result = Wording(language), finding.result
    if result is None:
        lines = list(_no_answer(w, clues, finding))
    else:
        w.cite(result.subject)
        lines = [*_set_aside(w, clues, finding), *_BODIES[result.subject.kind](w, result)]
        if result.subject.kind == "row" and clues.topic == "fees":
            lines.append(sentence(w.amounts(result.subject, ("gross", "fees"))))
    w.cite(*cited)
    for figure in [figure for figure in dict.fromkeys(figures) if figure not in w.figures]:
        lines.append(f"- {language.label(figure.field)} ({figure.record}): {w.noted(figure)}")
    if finding.missing:
        lacks = "; ".join(language.label(f"lacking_{code}") for code in finding.missing)
        lines.append(w.say("What is missing: {things}.", things=lacks))
    lines += _next_step(w, result) if result else []
    w.text = "\n".join([*lines, _signature(w, model, withheld)])
    return w


def _signature(w: Wording, model: str | None, withheld: Withheld | None) -> str:
    if model:
        return w.say("Answered by the model {model}, and checked against the records.", model=model)
    if not withheld:
        return w.say("This is a rule-based answer: no model wrote it.")
    reasons = "; ".join(w.language.label(f"withheld_{code}") for code in withheld.reasons)
    return w.say(
        "The model's answer was withheld: {reasons}. This is the rule-based answer instead.",
        reasons=reasons,
    )


def _no_answer(w: Wording, clues: Clues, finding: Finding) -> Iterator[str]:
    if "publication" in finding.lacking:
        yield w.say("Nothing is published yet, so there are no figures to ask about.")
    elif clues.unknown:
        names = ", ".join(clues.unknown)
        yield w.say("I find no partner, batch or case called {names} in your data.", names=names)
    elif clues.several:
        names = ", ".join(clues.several[:MOST_LISTED]) + "…" * (len(clues.several) > MOST_LISTED)
        yield w.say("The question fits several: {names}. Ask about one at a time.", names=names)
    elif clues.unread:
        yield w.say(
            "I did not understand “{words}”. I go by one partner or all, an exact amount, and a "
            "month, a day or two days.",
            words=", ".join(clues.unread),
        )
    elif "fitting_row" in finding.lacking:
        yield w.say("No row fits the question ({clues}).", clues=described(w, clues.wanted))
    else:
        yield w.say(
            "I did not understand the question. I can say why money is missing or over, what a "
            "partner should get or got, what the fees were, what is pending, why the data is "
            "partial, what is in quarantine and what is yet to come."
        )


def _set_aside(w: Wording, clues: Clues, finding: Finding) -> Iterator[str]:
    if clues.passed_over and not clues.unread:
        words = ", ".join(clues.passed_over[:MOST_LISTED])
        yield w.say("This answer does not take “{words}” into account.", words=words)
    row, amounts = finding.result and finding.result.subject, clues.wanted.amounts
    gap = row.amounts.get("difference") if row else None
    if gap and len(amounts) == 1 and amounts[0] != abs(gap) and not finding.unfit:
        yield w.say(
            "The amount that you name is one of this row's figures, but not its difference."
        )
    if not (finding.unfit and finding.result):
        return
    unfit = RowSearch(**{name: getattr(clues.wanted, name) for name in finding.unfit})
    words = described(w, unfit, clues.wanted.currency)
    if finding.result.subject.kind == "row":
        yield w.say("This row does not have the {clues} that you name.", clues=words)
    elif finding.result.subject.kind == "rows":
        yield w.say("No such row has the {clues}. These fit the rest of the question.", clues=words)
    else:
        yield w.say("This answer is not narrowed by: {clues}.", clues=words)


def _next_step(w: Wording, result: Result) -> Iterator[str]:
    if result.route in (None, "nobody"):
        return
    if result.subject.kind == "row":
        step = next((code for code in result.missing if code != "quarantined_records"), None)
        step_name = step or ("returned" if not result.subject.facts["causes"] else result.route)
        if result.subject.facts["awaits_quarantine"]:
            step_name = "quarantined_records"
        yield w.language.label(f"step_{step_name}")
    else:
        yield w.say("Whom to ask: {whom}.", whom=route_name(w.language, str(result.route)).lower())
