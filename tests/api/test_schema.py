from django.core.management import call_command
from django.test import Client


def test_the_schema_is_valid_and_gives_no_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/leases/{lease}/vote/" in (tmp_path / "schema.yaml").read_text()


def test_the_page_of_the_schema_needs_no_token_and_no_other_host():
    page = Client().get("/api/v1/docs/")
    assert (page.status_code, "swagger-ui-bundle" in page.text, "://" in page.text) == (200, True, False)
