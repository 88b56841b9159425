"""`lastro assistant`: the commands, in the order that its help lists them."""

from lastro.cli.assistant import clauses, evaluation, fee_classes, questions
from lastro.cli.options import command_group

app = command_group("Judge the assistant's answers, and use its suggestions.")
for _command in (questions.log, questions.judge, questions.report):
    app.command()(_command)
app.command("eval")(evaluation.evaluate)
app.add_typer(fee_classes.app, name="fees")
app.add_typer(clauses.app, name="clauses")
