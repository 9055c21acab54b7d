"""Holds back what is said inside a role-play that began in an earlier turn."""

from dataclasses import replace
from functools import cache

from rootwise.models.bundle import Bundle
from rootwise.reasoning.protocol import Evidence, Turn
from rootwise.records import SECOND_HAND
from rootwise.text.spans import passages

# How much like play a turn must look to the maps before the judge is asked.
_SUSPECT = 0.5
# What may be said in character can be recalled, but is no profile line. What surely is makes no leaf.
_MAY_BE_PLAY, _SURELY_PLAY = 0.4, 0.9


class PlayFilter:
    """For one batch of messages, which share most of their earlier turns."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._looks_like_play = cache(self._suspect)

    def in_earnest(self, turn: Turn, found: list[Evidence]) -> list[Evidence]:
        """The part of a message's evidence that the user gives as themselves."""
        earlier = [message.content for message in turn.same_sitting]
        if not found or not earlier or turn.message.origin in SECOND_HAND:
            return found
        chance = self._chance_of_play(turn.message.content, earlier)
        if chance >= _SURELY_PLAY:
            return []
        if chance >= _MAY_BE_PLAY:
            return [replace(leaf, worth_showing=False) for leaf in found if leaf.kind != "instruction"]
        # An order in the middle of a game is not in character, but it is about the game.
        return [leaf for leaf in found if leaf.kind != "instruction" or not self._looks_like_play(earlier[-1])]

    def _chance_of_play(self, text: str, earlier: list[str]) -> float:
        """The judge reads the message beside the turn before it, and the latest turn that looks like play."""
        for place in reversed(range(len(earlier))):
            if self._looks_like_play(earlier[place]):
                # A short reply says little without the turn that it answers.
                scene = earlier[-2:] if place == len(earlier) - 1 else [earlier[place], earlier[-1]]
                return self._bundle.judge().in_character(text, scene)
        return 0.0

    def _suspect(self, text: str) -> bool:
        # The first passage was encoded for search a moment ago, so its vector is mostly at hand.
        if not (spans := passages(text)):
            return False
        opening = text[slice(*spans[0])]
        return self._bundle.maps().play(opening, self._bundle.encoder.embed([opening])[0]) >= _SUSPECT
