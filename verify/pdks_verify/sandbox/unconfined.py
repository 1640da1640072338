"""Run a job with no sandbox."""

from pdks_verify.sandbox.job import Job, Places
from pdks_verify.sandbox.links import link_borrowed


class Unconfined:
    """A temporary copy and a scrubbed environment, with nothing to stop code that looks further."""

    name = "none"
    isolates = False

    def view(self, job: Job) -> Places:
        return job.folders

    def prepare(self, job: Job, program: list[str]) -> list[str]:
        link_borrowed(job)
        return program
