"""The pages of a paid crowd: a worker's ending, and the manager's member, pay and settings pages."""

from annotation.web.crowd import ending, member, pay, settings
from annotation.web.crowd.ending import has_ending

__all__ = ["has_ending", "urlpatterns"]

urlpatterns = [*ending.urlpatterns, *member.urlpatterns, *pay.urlpatterns, *settings.urlpatterns]
