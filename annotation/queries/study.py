"""How a study was run, as far as its items and votes do not show it. A release freezes this for its dataset card."""

from typing import Any

from annotation.models import Item, Member, Project
from annotation.queries.projects import real_items


def study_facts(project: Project) -> dict[str, Any]:
    """JSON that names no person."""
    imports = project.imports.filter(kind__in=("items", "votes", "expert", "model")).order_by("id")
    kept = ("added", "pool", "stratify_by", "source", "tasks")
    return {
        "withdrawn": real_items(project).filter(status=Item.Status.WITHDRAWN).count(),
        "excluded_members": project.members.filter(status=Member.Status.EXCLUDED).count(),
        "imports": [{"kind": row.kind} | {key: row.summary.get(key) for key in kept} for row in imports],
    }
