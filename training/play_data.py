"""The turns and pairs from which the maps and the judge learn to tell role-play from the user's own word."""

import random
from collections.abc import Sequence

import corpus
from corpus import Marked

from rootwise.models.judge import scene

_PLAIN_MESSAGES, _PLAIN_PAIRS = 3000, 600


class PlayData:
    """`messages` are ordinary ones. Those that disclose something are in the user's own voice."""

    def __init__(self, messages: Sequence[Marked]) -> None:
        self.conversations = corpus.play_conversations("train")
        self.openings = corpus.read("train", "openings", corpus.play_turn)
        self.plain = [message for message in messages if message.marks]
        self.replies = [message for message in self.plain if " " in message.before]
        self.facts = [m.text[k.start : k.end] for m in self.plain for k in m.marks if k.tags.get("weight", {1}) != {1}]
        self.asks = [f"{fact} {asked[0]}" for _, fact, asked in corpus.read("train", "bears", corpus.bears)]
        names = ("messages-chats", "messages-friends", "messages-penpals")
        self.chats = [message for name in names for message in corpus.read("train", name, corpus.marked)]

    def turns(self, rng: random.Random) -> list[tuple[bool, str]]:
        """Single turns, each with whether it belongs to a role-play."""
        labelled = list(self.openings)
        for turns in self.conversations:
            # Alone, what the user says in the middle of a play often looks like any disclosure.
            labelled += [turn for n, turn in enumerate(turns) if n % 2 or not n or not _all_play(turns[n - 1 : n + 1])]
        plain = [message.text for message in rng.sample(self.plain, _PLAIN_MESSAGES)]
        plain += [message.before for message in self.replies]
        plain += [message.text for message in self.chats]
        return [(label == "play", text) for label, text in labelled] + [(False, text) for text in plain]

    def pairs(self, rng: random.Random) -> list[tuple[str, str, str]]:
        """Each is a label, a user's message, and a scene made of earlier turns."""
        pairs = []
        for turns in self.conversations:
            for place in range(2, len(turns), 2):
                (label, text), earlier = turns[place], turns[:place]
                # A role-play that starts in this very message is the tagger's to see.
                if label == "real" or earlier[-1][0] == "play":
                    pairs += [(label, text, _some_scene(earlier, rng)) for _ in range(3)]
        played = [turns[:2] for turns in self.conversations if turns[0][0] == "play"]
        pairs += [("real", text, _some_scene(rng.choice(played), rng)) for text in self._opening("exits")]
        # Lively talk can look like play to the maps, which choose the scene.
        for messages in (self.replies, [message for message in self.chats if message.before]):
            for message in rng.sample(messages, _PLAIN_PAIRS):
                pairs.append(("real", message.text, scene([rng.choice(messages).text, message.before])))
        for _ in range(_PLAIN_PAIRS):
            text, *earlier = (message.text for message in rng.sample(self.chats, rng.choice([2, 3])))
            pairs.append(("real", text, scene(earlier)))
        # Without these, any bare fact after "pretend you are my doctor" would be taken for play.
        questions = [message.before for message in self.replies if message.before.endswith("?")]
        scenes = [[text, rng.choice(questions)] for text in self._opening("real")]
        scenes += [[text for _, text in turns[:2]] for turns in self.conversations if turns[0][0] == "real"] * 2
        pairs += [("real", rng.choice(self.facts), scene(turns[: rng.choice([1, 2, 2])])) for turns in scenes]
        # Most people leave a role-play by simply asking for something else.
        pairs += [("real", text, _some_scene(rng.choice(played), rng)) for text in rng.sample(self.asks, _PLAIN_PAIRS)]
        # With no turn between, so that a history that holds only the user's side is understood too.
        pairs += [("play", turns[2][1], scene([turns[0][1]])) for turns in self.conversations if _all_play(turns[:3])]
        return pairs

    def _opening(self, label: str) -> list[str]:
        return [text for own, text in self.openings if own == label]


def _some_scene(earlier: Sequence[tuple[str, str]], rng: random.Random) -> str:
    """The last turn, after one that the maps might take for play."""
    places = [place for place, (label, _) in enumerate(earlier) if label == "play"] or range(len(earlier))
    return scene([earlier[place][1] for place in sorted({rng.choice(places), len(earlier) - 1})])


def _all_play(turns: Sequence[tuple[str, str]]) -> bool:
    return all(label == "play" for label, _ in turns)
