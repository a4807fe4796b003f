"""The Models tab, and the page on which experts check a judge."""

from annotation.web.labelling import runs

urlpatterns = [*runs.urlpatterns]
