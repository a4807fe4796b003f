"""Signing in and out."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

from annotation.services.accounts import use_sign_in_link
from annotation.web.sessions import sign_in


def sign_in_page(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/sign_in.html")


@require_GET
def sign_in_link(request: HttpRequest, code: str) -> HttpResponse:
    sign_in(request, use_sign_in_link(code))
    return redirect("home")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("home")


urlpatterns = [
    path("", sign_in_page, name="home"),
    path("sign-in/", sign_in_page, name="sign-in"),
    path("sign-in/<slug:code>/", sign_in_link, name="sign-in-link"),
    path("sign-out/", sign_out, name="sign-out"),
]
