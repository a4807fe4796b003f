"""The Import pages: drop a file, see how it was understood, and import it."""

from django.urls import path

from annotation.web.imports.pages import file_page, imports_page

urlpatterns = [
    path("p/<slug:slug>/import/", imports_page, name="imports"),
    path("p/<slug:slug>/import/file/", file_page, name="import-file"),
]
