"""The progress of work that goes on in the background."""

from dataclasses import replace

from fastapi import Response

from lastro.registry.access import Right
from lastro.web.jobs import UNEXPECTED, Job
from lastro.web.routes import Routes
from lastro.web.visit import Here, Visit

routes = Routes("jobs")


@routes.get("/jobs/{job_id}", Right.READ)
def page(visit: Here, job_id: str) -> Response:
    job = _own(visit, job_id)
    if job.state == "done" and job.then:
        return visit.redirect(job.then)
    return visit.page("jobs/job.html", job=job)


@routes.get("/api/jobs/{job_id}", Right.READ)
def api_job(visit: Here, job_id: str) -> Job:
    """One of your own. Ask again until its `state` is `done` or `failed`."""
    return _own(visit, job_id)


def _own(visit: Visit, job_id: str) -> Job:
    job = replace(visit.site.jobs.of(visit.asker, job_id))
    if job.kind == "run" and not visit.asker.may(Right.OVERSEE):
        # A run is of every company's files.
        return replace(job, result=None, error=job.error and UNEXPECTED)
    return job
