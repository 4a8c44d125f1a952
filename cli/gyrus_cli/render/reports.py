"""Review reports, their estimates, and one change with its evidence."""

import json
import re
import shutil
import textwrap
from itertools import groupby

import typer

from gyrus_cli.render.lookups_history import show_diff
from gyrus_cli.render.report_progress import describe
from gyrus_cli.render.text import count, dollars, printable, styled
from gyrus_shared.overlay_terms import short
from gyrus_shared.rest import Json

RUNNERS_UP = 3  # commits that are shown though nothing flags them
FINDINGS = 10  # of one rule
ITEMS = 4  # signals, and verdicts, of one commit

_COLOURS = {
    **dict.fromkeys(("malicious", "suspicious", "failed", "broken"), "red"),
    **dict.fromkeys(("major_flaw", "error"), "magenta"),
    **dict.fromkeys(("minor_flaw", "unclear", "incomplete", "capped", "stopped", "warning"), "yellow"),
    **dict.fromkeys(("benign", "done"), "green"),
}
_QUIET = ("benign", "unjudged")


def show_report(report: Json) -> None:
    """`report` has a page of `commits`, riskiest first."""
    typer.echo(f"{styled(report['repo'], bold=True)}  {styled(_short(report['range']), fg='yellow')}\n")
    _show_findings(report["findings"])
    notable = [commit for commit in report["commits"] if commit["flagged"] or commit["verdict"] not in _QUIET]
    for commit in notable:
        _show_commit(commit)
    if others := [commit for commit in report["commits"] if commit not in notable and commit["risk"]][:RUNNERS_UP]:
        typer.echo(styled("Riskiest of the rest" if notable else "Riskiest, though not flagged", dim=True))
        typer.echo("\n".join(map(_heading, others)) + "\n")
    if (unlisted := report["flagged_commits"] - sum(bool(commit["flagged"]) for commit in notable)) > 0:
        typer.echo(styled(f"… and {unlisted:,} more flagged; --limit shows them.\n", dim=True))
    _show_totals(report, notable)


def show_status(report: Json) -> None:
    said = describe(report) if report["status"] == "running" else report["problem"]
    typer.echo(
        f"Report {styled(report['report_id'], bold=True)} is {_word(report['status'])}"
        + (f": {styled(said)}" if said else ".")
    )


def show_reports(page: Json) -> None:
    width = max((len(report["repo"]) for report in page["reports"]), default=0)
    for report in page["reports"]:
        found = f"{report['flagged_commits']:,}/{report['total_commits']:,} flagged"
        if report["unreviewed_commits"] and not report["flagged_commits"]:
            found = f"{report['unreviewed_commits']:,}/{report['total_commits']:,} unreviewed"
        elif report["finding_counts"]["broken"] and not report["flagged_commits"]:
            found = f"{report['finding_counts']['broken']:,} broken"
        pushed = f"  push to {report['pushed_ref'].split('/', 2)[-1]}" if report["pushed_ref"] else ""
        columns = (
            styled(report["report_id"], bold=True),
            styled(report["created_at"][:16].replace("T", " "), fg="blue"),
            styled(report["repo"].ljust(width)),
            _word(report["status"], 10),
            styled(f"{found:>18}", fg="red" if report["flagged_commits"] else None),
            f"{dollars(report['spend']['cost']):>7}",
            styled(_short(report["range"]), fg="yellow") + styled(pushed, dim=True),
        )
        typer.echo("  ".join(columns))
    if not page["total"]:
        typer.echo("No report yet. `gyrus review FROM..TO` makes one.")
    elif len(page["reports"]) < page["total"]:
        typer.echo(
            styled(f"{len(page['reports']):,} of {page['total']:,}; --offset and --limit show others.", dim=True)
        )


def estimate_line(estimate: Json) -> str:
    about = "about " if estimate["sampled"] else ""
    size = f"{count(estimate['commits'], 'commit')}, {about}{count(estimate['changes'], 'change')}."
    if not estimate["models"]:
        return f"{size} No model would be called, so it costs nothing."
    reused = f" It reuses {count(estimate['reusable'], 'answer')}." if estimate["reusable"] else ""
    return printable(
        f"{size} With {' and '.join(estimate['models'].values())}: about {dollars(estimate['expected_cost'])}, "
        f"at worst {dollars(estimate['high_cost'])}, capped at {dollars(estimate['cap'])}.{reused}"
    )


def show_change(change: Json, *, evidence: bool) -> None:
    typer.echo(f"{styled(short(change['commit']), fg='yellow')}  {change['change']} {_place(change)}")
    by = f" by the {change['judged_by']}" if change["judged_by"] else ""
    typer.echo(f"Risk {change['risk']:.2f}, {_word(change['verdict'])}{by}")
    for text in filter(None, (change["reason"], change["error"])):
        _show_prose(text, 2)
    for signal in change["signals"]:
        _show_signal(signal, 2)
    typer.echo()
    show_diff(change["diff"] if change["diff_is_whole"] else f"{change['diff']}\n… cut\n")
    for exchange in change["evidence"]:
        title = f"{exchange['purpose']}: {exchange['model']}" + ", from an earlier report" * exchange["reused"]
        typer.echo("\n" + styled(title, bold=True))
        if evidence:
            _show_shown(exchange["shown"])
        answer = "No reply has come." if exchange["answer"] is None else exchange["answer"]
        _show_prose(exchange["error"] or (answer if isinstance(answer, str) else json.dumps(answer)), 2)
    if change["evidence"] and not evidence:
        typer.echo(styled("\n--evidence shows what each model was given.", dim=True))


def show_push_review(setting: Json) -> None:
    if not setting["enabled"]:
        typer.echo(f"Pushes to {styled(setting['repo'])} are not reviewed. `gyrus report pushes on` starts that.")
        return
    repo, how = styled(setting["repo"]), _terms_in_words(setting)
    typer.echo(f"Each push to {repo} is reviewed with {how}. `gyrus report list` has the reports.")


def show_checks(setting: Json) -> None:
    name = styled(setting["organisation"])
    if not setting["enabled"]:
        typer.echo(f"Pull requests of {name} get no check. `gyrus report checks {name} on` starts that.")
        return
    typer.echo(f"Each pull request of {name} is reviewed with {_terms_in_words(setting)}.")
    for pull in setting["recent"]:
        detail = pull["error"] or (f"report {pull['report_id']}" if pull["report_id"] else "")
        typer.echo(styled(f"  {pull['repo']} #{pull['number']}  {pull['state']}  {detail}".rstrip()))


def _terms_in_words(terms: Json) -> str:
    models = "whichever models are configured" if terms["models"] is None else " and ".join(terms["models"])
    if not models:
        return "signals"
    return f"{models}{', thoroughly' * terms['thorough']}, for at most {dollars(terms['cap'])}"


def _show_findings(findings: list[Json]) -> None:
    for rule, group in groupby(findings, key=lambda finding: finding["rule"]):
        alike = list(group)
        for finding in alike[:FINDINGS]:
            if rule == "tests-to-run":
                typer.echo(f"{styled(rule, fg='cyan')}  {_place(finding)}  {styled(finding['message'], dim=True)}")
                continue
            level = "" if finding["level"] == "info" else f"{_word(finding['level'])}  "
            repo = f"{styled(finding['repo'], bold=True)} " if finding["repo"] else ""
            typer.echo(f"{level}{styled(rule, fg='cyan')}  {repo}{_place(finding)}")
            _show_prose(finding["message"], 2)
        if unlisted := len(alike[FINDINGS:]):
            typer.echo(styled(f"… and {unlisted:,} more; --json has them.", dim=True))
        typer.echo()


def _show_commit(commit: Json) -> None:
    typer.echo(_heading(commit))
    verdict = f"  {_word(commit['verdict'])}" if commit["verdict"] != "unjudged" else ""
    typer.echo(" " * 6 + styled(f"{commit['date'][:10]}  {commit['author']}", fg="blue") + verdict)
    for text in filter(None, (commit["summary"], commit["error"])):
        _show_prose(text, 6)
    faulted = [change for change in commit["changes"] if change["verdict"] not in _QUIET]
    for change in faulted[:ITEMS]:
        typer.echo(f"      {_word(change['verdict'])}  {_place(change)}  {styled(change['change_id'], dim=True)}")
        _show_prose(change["error"] or change["reason"] or "", 8)
    for signal in commit["signals"][:ITEMS]:
        _show_signal(signal, 6)
    if more := len(faulted[ITEMS:]) + len(commit["signals"][ITEMS:]):
        typer.echo(styled(f"      … and {more:,} more", dim=True))
    typer.echo()


def _heading(commit: Json) -> str:
    shown = "   ?" if commit["risk"] is None else f"{commit['risk']:.2f}"
    risk = styled(shown, fg="red" if commit["flagged"] else None, bold=bool(commit["flagged"]))
    subject = commit["message"].partition("\n")[0][:200]
    return f"{risk}  {styled(short(commit['commit']), fg='yellow')}  {styled(subject, bold=bool(commit['flagged']))}"


def _show_signal(signal: Json, indent: int) -> None:
    where = f"  {_place(signal)}" if signal["file"] else ""
    typer.echo(" " * indent + styled(signal["rule"], fg="cyan") + where)
    _show_prose(signal["explanation"], indent + 2)
    if signal["quote"]:
        typer.echo(" " * (indent + 2) + styled(f"│ {signal['quote']}", dim=True))


def _show_totals(report: Json, notable: list[Json]) -> None:
    flagged = f"{report['summary']}."
    is_alarming = report["flagged_commits"] or report["finding_counts"]["broken"]
    verdicts = ", ".join(
        f"{total:,} {_word(verdict)}" for verdict, total in reversed(report["verdicts"].items()) if total
    )
    typer.echo(styled(flagged, bold=True, fg="red" if is_alarming else None) + f" Changes: {verdicts or 'none'}.")
    if report["models"]:
        spend = (
            f"{count(report['spend']['calls'], 'call')}, {dollars(report['spend']['cost'])} of {dollars(report['cap'])}"
        )
        typer.echo(styled(f"{' and '.join(report['models'].values())}: {spend}.", dim=True))
    else:
        typer.echo(styled("No model was used: a signal says where to look, not that something is wrong.", dim=True))
    show_status(report)
    if report["status"] not in ("done", "running"):
        typer.echo(
            f"`gyrus report resume {report['report_id']}{' --cap DOLLARS' * (report['status'] == 'capped')}` goes on."
        )
    elif first := next((change for commit in notable for change in commit["changes"]), None):
        typer.echo(
            styled(f"The riskiest change: gyrus report show {report['report_id']} {first['change_id']}", dim=True)
        )


def _show_shown(shown: Json) -> None:
    blocks = [{"title": "Instructions", "text": shown["instructions"]}, *shown["data"]] if "data" in shown else []
    for block in blocks or [{"title": "Questions", "text": json.dumps(shown, indent=2, ensure_ascii=False)}]:
        typer.echo("  " + styled(block["title"], fg="cyan"))
        typer.echo("\n".join(f"  │ {styled(line)}" for line in block["text"].rstrip("\n").split("\n")))


def _show_prose(text: str, indent: int) -> None:
    width, margin = min(shutil.get_terminal_size((120, 0)).columns, 120), " " * indent
    typer.echo(
        textwrap.fill(printable(text), width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
    )


def _place(found: Json) -> str:
    place = styled(found["file"] + (f":{found['line']}" if found["line"] else ""), fg="magenta")
    return f"{place} {styled(found['symbol'], bold=True)}" if found.get("symbol") else place


def _word(word: str, width: int = 0) -> str:
    return styled(word.replace("_", " ").ljust(width), fg=_COLOURS.get(word))


def _short(written: str) -> str:
    return re.sub(r"([0-9a-f]{12})[0-9a-f]{28}", r"\1", written)
