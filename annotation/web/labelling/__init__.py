"""The Models tab, and the page on which experts check a judge."""

from annotation.web.labelling import grading, judges, runs

urlpatterns = [*runs.urlpatterns, *judges.urlpatterns, *grading.urlpatterns]
