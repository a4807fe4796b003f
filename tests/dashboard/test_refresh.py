"""A stale report is computed again soon while someone reads it, and seldom while nobody does."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from annotation.models import Job, Report
from annotation.services.dashboard import refresh
from annotation.services.jobs.ticker import tick
from tests.studies import Study, admin

pytestmark = pytest.mark.django_db
READERS = {
    "nobody": lambda study: tick(),
    "REST": lambda study: admin().rest().get(f"{study.api}agreement/"),
    "overview": lambda study: admin().browser().get(f"/p/{study.slug}/", follow=True),
    "agreement": lambda study: admin().browser().get(f"/p/{study.slug}/agreement/"),
}


def reported(took, ago, *, stale=True):
    study = Study(items=2)
    study.report()
    if stale:
        study.vote(study.join())
    Report.objects.update(seconds=took)
    Job.objects.filter(kind="report").update(finished_at=timezone.now() - timedelta(seconds=ago))
    return study


def queued():
    return Job.objects.filter(kind="report", state="queued").count()


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("took", "ago", "read", "unread"), [(10, 60, 0, 0), (10, 100, 1, 0), (10, 1000, 1, 1), (0, 16, 1, 1)]
)
def test_the_wait_follows_how_long_the_last_report_took(reader, took, ago, read, unread):
    study = reported(took, ago)
    READERS[reader](study)
    READERS[reader](study)
    assert queued() == (unread if reader == "nobody" else read)


@pytest.mark.parametrize("reader", READERS)
def test_a_current_report_is_left_alone(reader):
    READERS[reader](reported(0, 1000, stale=False))
    assert not queued()


def test_stale_figures_can_be_read_when_no_job_can_be_stored(monkeypatch):
    def full(*_):
        raise OperationalError("database or disk is full")

    study = reported(0, 1000)
    monkeypatch.setattr(refresh, "request_report", full)
    assert READERS["REST"](study).json()["stale"] is True
