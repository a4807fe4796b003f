"""The reasons why a member gets no work, whatever seats there are. The caller holds the member."""

from annotation.models import Member, Project


def shut_out(member: Member, project: Project) -> str | None:
    """Why the member may not even go on with the worksheet that they hold."""
    if member.status != Member.Status.ACTIVE:
        return member.status
    if member.qualified is False:
        return "not_qualified"
    if project.state == Project.State.ARCHIVED:
        return "finished"
    if project.state == Project.State.PAUSED:
        return "paused"
    return None
