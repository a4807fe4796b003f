"""A person's projects, with as much of each one's progress as their role may see."""

from dataclasses import dataclass

from django.db.models import Count

from annotation.access import Action, Actor, Standing, standing
from annotation.models import Item, Project
from annotation.queries.projects import real_items


@dataclass(frozen=True)
class Place:
    project: Project
    standing: Standing
    items: int | None = None
    """Less those withdrawn. None for someone who may not read figures."""
    decided: int = 0
    disputed: int = 0


def place_in(actor: Actor, project: Project) -> Place:
    found = standing(actor, project)
    if Action.READ_FIGURES not in found.rights:
        return Place(project, found)
    counts = dict(real_items(project).values_list("status").annotate(count=Count("*")))
    counts.pop(Item.Status.WITHDRAWN, None)
    decided, disputed = counts.get(Item.Status.DECIDED, 0), counts.get(Item.Status.DISPUTED, 0)
    return Place(project, found, sum(counts.values()), decided, disputed)
