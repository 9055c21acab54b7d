"""Themes, and the sentences that stand for them. The pair judge was trained on these wordings."""

TRAIT, TOPIC = "trait:", "topic:"
TALKS_ABOUT = "Often talks about "


def topic_pattern(topic: str) -> str:
    return f"{TALKS_ABOUT}{topic}."


def topic_claim(topic: str) -> str:
    return f"Has a lasting interest in {topic}."
