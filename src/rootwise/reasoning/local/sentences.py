"""Themes, and the sentences that stand for them. The pair judge was trained on these wordings."""

from collections.abc import Sequence

TRAIT, TOPIC = "trait:", "topic:"
_TALKS_ABOUT = "Often talks about "


def topic_pattern(topic: str) -> str:
    return f"{_TALKS_ABOUT}{topic}."


def recurring_word(sentence: str, themes: Sequence[str]) -> str | None:
    """The user's own word that a pattern is about, if it is a topic from outside the catalogue."""
    if themes or not sentence.startswith(_TALKS_ABOUT):
        return None
    return sentence.removeprefix(_TALKS_ABOUT).removesuffix(".")


def topic_claim(topic: str) -> str:
    return f"Has a lasting interest in {topic}."
