"""Review reports. A read key may start, stop and delete its member's own, as long as they call no model."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from gyrus_gateway.access import Authenticated, MayManage, MayWrite
from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.freshness import freshen_one
from gyrus_shared.messages import pull_requests, review
from gyrus_shared.messages.calls import Name

router = APIRouter(tags=["reports"])

_EXPORTS: dict[review.Format, tuple[str, str]] = {
    "json": ("application/json", "json"),
    "markdown": ("text/markdown", "md"),
    "sarif": ("application/sarif+json", "sarif"),
}


@router.post("/report-estimate")
async def estimate_report(caller: Authenticated, request: review.ReportRequest) -> review.Estimate:
    """What `POST /api/reports` would cost. Nothing is stored, and no model is called."""
    warnings = await freshen_one(caller, request.repo)
    estimate = await dispatch(review.ESTIMATE, caller, request)
    estimate.warnings += warnings
    return estimate


@router.post("/reports", status_code=202)
async def start_report(caller: Authenticated, request: review.ReportRequest) -> review.Report:
    """Review a range, or a list of commits. It goes on after the reply; `GET /api/reports/{report_id}` follows it."""
    warnings = await freshen_one(caller, request.repo)
    return await dispatch(review.START, caller, review.StartRequest(**vars(request), warnings=warnings))


@router.get("/reports")
async def list_reports(caller: Authenticated, request: Annotated[review.ReportsRequest, Query()]) -> review.ReportPage:
    return await dispatch(review.LIST, caller, request)


@router.get("/reports/{report_id}")
async def show_report(caller: Authenticated, report_id: Name) -> review.Report:
    """Its status, progress, spend and totals."""
    return await dispatch(review.SHOW, caller, review.OfReport(report_id=report_id))


@router.delete("/reports/{report_id}")
async def delete_report(caller: Authenticated, report_id: Name) -> review.Deleted:
    return await dispatch(review.DELETE, caller, review.OfReport(report_id=report_id))


@router.get("/reports/{report_id}/commits")
async def report_commits(
    caller: Authenticated, report_id: Name, filters: Annotated[review.CommitFilters, Query()]
) -> review.CommitPage:
    return await dispatch(review.COMMITS, caller, review.CommitsRequest(report_id=report_id, **vars(filters)))


@router.get("/reports/{report_id}/changes")
async def report_changes(
    caller: Authenticated, report_id: Name, filters: Annotated[review.Filters, Query()]
) -> review.ChangePage:
    return await dispatch(review.CHANGES, caller, review.ChangesRequest(report_id=report_id, **vars(filters)))


@router.get("/reports/{report_id}/changes/{change_id}")
async def report_change(caller: Authenticated, report_id: Name, change_id: Name) -> review.ChangeDetail:
    """A change with its diff, and everything that a model was shown of it and answered."""
    return await dispatch(review.CHANGE, caller, review.OfChange(report_id=report_id, change_id=change_id))


@router.get(
    "/reports/{report_id}/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type, _ in _EXPORTS.values()}}},
)
async def export_report(
    caller: Authenticated, report_id: Name, form: Annotated[review.Format, Query(alias="format")] = "json"
) -> Response:
    """The report as a file. As JSON it has every commit and change, as `gyrus review --json` prints them."""
    exported = await dispatch(review.EXPORT, caller, review.ExportRequest(report_id=report_id, format=form))
    media_type, extension = _EXPORTS[form]
    download = {"Content-Disposition": f'attachment; filename="review-{report_id}.{extension}"'}  # an id that exists
    return Response(exported.text, media_type=media_type, headers=download)


@router.post("/reports/{report_id}/stop")
async def stop_report(caller: Authenticated, report_id: Name) -> review.Report:
    """No further call starts. Those under way finish, and their answers are kept."""
    return await dispatch(review.STOP, caller, review.OfReport(report_id=report_id))


@router.post("/reports/{report_id}/resume")
async def resume_report(caller: Authenticated, report_id: Name, body: review.NewCap | None = None) -> review.Report:
    """Go on where it stopped, and try again whatever failed."""
    return await dispatch(review.RESUME, caller, review.ResumeRequest(report_id=report_id, cap=body and body.cap))


@router.post("/reports/{report_id}/changes/{change_id}/rerun", status_code=202)
async def rerun_change(
    caller: MayWrite, report_id: Name, change_id: Name, body: review.NewCap | None = None
) -> review.Report:
    """Put one change to the report's models again, past every cache."""
    request = review.RerunRequest(report_id=report_id, change_id=change_id, cap=body and body.cap)
    return await dispatch(review.RERUN, caller, request)


@router.get("/organisations/{name}/checks")
async def show_checks(caller: Authenticated, name: Name) -> pull_requests.CheckSettings:
    return await dispatch(pull_requests.SHOW_CHECKS, caller, pull_requests.OfOrganisation(organisation=name))


@router.post("/organisations/{name}/checks")
async def set_checks(caller: MayManage, name: Name, terms: pull_requests.CheckTerms) -> pull_requests.CheckSettings:
    """Have its pull requests reviewed and the result posted on them, or no longer. This key pays for models."""
    return await dispatch(pull_requests.SET_CHECKS, caller, pull_requests.SetChecks(organisation=name, **vars(terms)))


@router.get("/repos/{name}/push-review")
async def show_push_review(caller: Authenticated, name: Name) -> review.PushReview:
    return await dispatch(review.SHOW_PUSH_REVIEW, caller, review.OfRepo(repo=name))


@router.post("/repos/{name}/push-review")
async def set_push_review(caller: MayWrite, name: Name, terms: review.PushTerms) -> review.PushReview:
    """Have the commits of each push reviewed from now on, or no longer. This key pays."""
    return await dispatch(review.SET_PUSH_REVIEW, caller, review.PushReview(repo=name, **vars(terms)))
