"""The tree of commands, as the parser knows it."""

import typer

from lastro.cli.main import app


def every_command():
    """Each group and command by its words, from `()` for `lastro` itself."""

    def under(words, command):
        yield words, command
        for name, inner in getattr(command, "commands", {}).items():
            yield from under((*words, name), inner)

    return dict(under((), typer.main.get_command(app)))
