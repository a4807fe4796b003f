"""The `evaluate` command, which runs models on a release and puts them on its leaderboard."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from annotation.access import COMMAND
from annotation.cli.django_setup import with_database
from annotation.cli.jobs import run
from annotation.cli.label import endpoint_option, print_failures, print_flips, request_options, take_calling
from annotation.cli.options import release_option, split_option
from annotation.protocol.document import decode
from annotation.queries.llm.judges import open_questions
from annotation.queries.projects.lookup import find_project
from annotation.queries.releases.lookup import files_of, find_release
from annotation.queries.scoring.submissions import tables_of
from annotation.scoring.tables import as_plain_text
from annotation.services.llm.endpoints import find_address
from annotation.services.llm.evaluations import EvaluateOptions, plan_evaluation, read_judge, start_evaluation
from annotation.services.llm.judge_runs import JudgeOptions
from annotation.services.llm.label_runs import give_up_on_killed_commands
from annotation.text import counted


@click.command()
@click.argument("slug")
@endpoint_option
@click.option("--model", "models", required=True, multiple=True, metavar="NAME", help="Repeat it for several.")
@click.option("--shots", default=0, show_default=True, metavar="K", help="Solved examples from train, else dev.")
@click.option("--reasoning", is_flag=True, help="Ask for reasons before the answer.")
@click.option("--no-images", is_flag=True, help="Hide the items' images from the models.")
@release_option
@split_option
@click.option("--task", default="", help="By default, every task.")
@click.option("--limit", type=click.IntRange(1), help="Try it on this many items of each task.")
@click.option("--judge", default="", metavar="NAME", help="The model that grades open answers.")
@click.option("--rubric", type=Path, metavar="FILE", help="Says what each of the judge's grades means.")
@click.option("--top-grade", default=JudgeOptions.top_grade, show_default=True, help="Grades run from 0 to this.")
@click.option("--judge-endpoint", default="", metavar="URL", help="If the judge is on another server.")
@click.option("--judge-key-variable", default="", metavar="NAME", help="The variable with that server's key.")
@request_options
@with_database
def evaluate(slug: str, models: tuple[str, ...], number: int | None, rubric: Path | None, **options: Any) -> None:
    """Run models on a release of the project SLUG, and print the leaderboard. No answer is paid for twice."""
    project = find_project(COMMAND, slug)
    release, calling = find_release(COMMAND, project, number), take_calling(options, model="")
    endpoint, judge_endpoint = options.pop("endpoint"), options.pop("judge_endpoint")
    address = judge_address = find_address(COMMAND, project, endpoint, options.pop("key_variable"))
    if (judge_key := options.pop("judge_key_variable")) or judge_endpoint:
        judge_address = find_address(COMMAND, project, judge_endpoint or endpoint, judge_key)
    rubric_text = decode(rubric.read_bytes()) if rubric else ""
    judge = read_judge(judge_address, options.pop("judge"), rubric_text, options.pop("top_grade"))
    options["images"] = not options.pop("no_images")
    callings = [replace(calling, model=model) for model in models]
    plan = plan_evaluation(COMMAND, release, address, callings, EvaluateOptions(**options), judge)
    click.echo(f"This will make {plan.in_words()}")
    for kind in ("evaluate", "judge"):
        give_up_on_killed_commands(project, kind)
    results = run(start_evaluation(COMMAND, plan), "Evaluating")["evaluations"]
    for result in results:
        _print(result)
    if any(result["submission"] for result in results):
        click.echo(as_plain_text(tables_of(COMMAND, release, plan.options.split)))
    if not judge and any(task in plan.tasks for task, _ in open_questions(files_of(release).protocol)):
        click.echo("To have the open answers graded, run it again with --judge and --rubric.")


def _print(result: dict[str, Any]) -> None:
    click.echo(
        f"{result['name']}: {result['answered']:,} answered, {result['failed']:,} failed, "
        f"{result['remaining']:,} not asked yet. "
        f"Tokens: {result['prompt_tokens']:,} in, {result['completion_tokens']:,} out."
    )
    if result["remaining"]:
        click.echo("A task reaches the leaderboard once all its items have been asked.")
    print_flips(result)
    print_failures(result)
    for judging in result["judgings"]:
        graded = counted(judging["graded"], "answer")
        click.echo(f"The judge graded {graded}, and left {judging['remaining']:,} without a grade.")
        print_failures(judging)
