"""`gyrus memory`: the team's notes."""

import typer

from gyrus_cli.commands.memory import consolidation, reading, transfer, writing

app = typer.Typer(help="Keep and recall the team's notes.", no_args_is_help=True)
app.command()(writing.add)
app.command()(reading.recall)
app.command("list")(reading.list_notes)
app.command("show")(reading.show_one)
for command in (
    *(writing.pin, writing.unpin, writing.edit, writing.correct, writing.confirm, writing.settle),
    *(writing.forget, writing.thaw, writing.unmerge, writing.delete),
    transfer.export,
):
    app.command()(command)
app.command("import")(transfer.import_)
for view in (
    consolidation.consolidate,
    consolidation.summaries,
    consolidation.scopes,
    consolidation.graph,
    consolidation.specialists,
):
    app.command()(view)
