"""`gyrus memory`: the team's notes."""

import typer

from gyrus_cli.commands.memory import finding, keeping, transfer, upkeep

app = typer.Typer(help="Keep and recall the team's notes.", no_args_is_help=True)
app.command()(keeping.add)
app.command()(finding.recall)
app.command("list")(finding.list_notes)
app.command("show")(finding.show_one)
for command in (
    *(keeping.pin, keeping.unpin, keeping.edit, keeping.correct, keeping.confirm, keeping.settle),
    *(keeping.forget, keeping.thaw, keeping.unmerge, keeping.delete),
    transfer.export,
):
    app.command()(command)
app.command("import")(transfer.import_)
for view in (upkeep.consolidate, upkeep.summaries, upkeep.scopes, upkeep.graph, upkeep.specialists):
    app.command()(view)
