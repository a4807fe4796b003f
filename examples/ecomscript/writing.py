"""What the language model writes: goals, scripts and purchase intentions. Edit the prompts to suit your shop."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

MAX_STEPS, INTENTIONS = 10, 10


def _has_words(text: str) -> str:
    if not any(character.isalpha() for character in text):
        raise ValueError("a text has no words")
    return text


Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=160), AfterValidator(_has_words)
]
Keyword = Annotated[str, StringConstraints(max_length=40)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Goal(Strict):
    goal: Sentence | None


class Step(Strict):
    text: Sentence
    needs_purchase: bool
    keywords: list[Keyword] = Field(max_length=5)


class Script(Strict):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)


class Intentions(Strict):
    intentions: list[Sentence] = Field(min_length=INTENTIONS, max_length=INTENTIONS)


def goal_prompt(review: str) -> str:
    return (
        f"A customer wrote this review of something they bought:\n\n{review}\n\n"
        "What larger goal were they working towards? Name it in a few words that start with a verb, and do not name "
        'the product. Reply with a JSON object whose key "goal" holds it, or null if the review does not tell.'
    )


def script_prompt(goal: str) -> str:
    return (
        f"Goal: {goal}\n\n"
        f"Write a plan of at most {MAX_STEPS} short steps that reaches this goal. For each step, say whether something "
        "must be bought for it. If so, give up to 5 keywords that the title of such a product would contain. "
        'Reply with a JSON object whose key "steps" lists objects with "text", "needs_purchase" and "keywords".'
    )


def intentions_prompt(title: str, description: str) -> str:
    return (
        f"Product: {title}\n{description}\n\n"
        f"Give {INTENTIONS} different reasons why someone would buy this product. Each is a few words on what they "
        'want to do with it. Reply with a JSON object whose key "intentions" lists them.'
    )
