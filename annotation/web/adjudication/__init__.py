"""Adjudication: one case at a time, with its tally, and a ruling."""

from django.urls import path

from annotation.web.adjudication import bench

urlpatterns = [path("p/<slug:slug>/adjudicate/", bench.adjudicate, name="adjudicate")]
