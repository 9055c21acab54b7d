"""A correction: the user's words are stored as a message and a leaf, and that leaf replaces the target."""

from dataclasses import replace
from datetime import UTC, datetime

from rootwise.config import Config
from rootwise.contract.messages import as_stored
from rootwise.contract.requests import Correct
from rootwise.errors import InputError, NotFoundError
from rootwise.models.bundle import Bundle
from rootwise.nodes import AnyNode, Leaf, RootMemory
from rootwise.reasoning.local.echoes import Fact
from rootwise.reasoning.local.extract import Extractor
from rootwise.reasoning.local.relate import relation, restates
from rootwise.records import Arrival, Message, Period, fingerprint, id_key
from rootwise.results import Receipt
from rootwise.roots.distil import admit
from rootwise.runtime.background import Scheduler
from rootwise.runtime.derive import Deriver
from rootwise.runtime.users import Users
from rootwise.service.batch import generated_id
from rootwise.service.rederive import rederive
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.leaves import make_leaf
from rootwise.tree.rivals import supersede
from rootwise.tree.withdraw import veto

# A correction of an inference is at least this important.
_INFERENCE_IMPORTANCE = 0.5


def correct(request: Correct, deriver: Deriver, scheduler: Scheduler, bundle: Bundle, config: Config) -> Receipt:
    request = replace(request, text=as_stored(request.text, config))
    users, user_id, text, now = deriver.users, request.user_id, request.text, datetime.now(UTC)
    message = Message("", "user", text, now, "correction")
    [indexed] = deriver.encoder.messages([message])
    described = replace(Extractor(bundle).describe(text), passing=False, happened=Period(now, now))
    [draft] = deriver.encoder.nodes([make_leaf(message, described)])
    denied = _denied_facts(users, bundle, request, draft)
    with users.write(user_id) as write:
        tree = write.tree = users.take_tree(write.rows, write.state)
        target = _correctable(tree, request)
        seq, digest = write.state.last_seq + 1, fingerprint("correction", text)
        message = replace(message, id=generated_id(user_id, seq, digest), scope=target.scope)
        write.append([indexed._replace(message=message, seq=seq)])
        write.rows.insert_arrivals([Arrival(seq, id_key(message.id), fingerprint("corrections"), digest, now)])
        write.update(last_seq=seq)
        leaf = _place(tree, draft, message, target)
        _overrule(tree, target, leaf, denied)
        changed = [tree.latest(leaf), *tree.leaves(tree.latest(target)), *map(tree.leaf, denied & tree.nodes.keys())]
        admit(tree, changed, min(now, write.rows.latest_event() or now))
        write.rows.add_vetoes(tree.vetoes)
        receipt = Receipt((message.id,), created=tuple(tree.made()), superseded=tuple(tree.newly_superseded()))
    return rederive(receipt, user_id, deriver, scheduler)


def _correctable(tree: Tree, request: Correct) -> AnyNode:
    if (target := tree.nodes.get(request.id)) is None:
        raise NotFoundError(
            f"User {request.user_id!r} has no node {request.id!r}. To edit a message, add it again under its id."
        )
    if not target.active:
        current = tree.current(target)
        hint = f" Correct {current.id} instead." if current.active else ""
        raise InputError(f"{target.id} is already {target.status}.{hint}")
    return target


def _place(tree: Tree, draft: Leaf, message: Message, target: AnyNode) -> Leaf:
    """The correction takes over its target's life area and, from a leaf, its attribute and the words behind it."""
    wrong = target if isinstance(target, Leaf) else None
    leaf = tree.put(
        draft,
        id=node_id("leaf", message.id),
        area=target.area,
        scope=target.scope,
        attribute=wrong.attribute if wrong else "none",
        as_of=max(message.at, target.as_of),
        period=None,
        importance=max(draft.importance, wrong.importance if wrong else _INFERENCE_IMPORTANCE),
        sources=(message.source(0, len(message.content)),),
        overrides=wrong.sources + wrong.overrides if wrong else (),
    )
    return reweigh(tree, leaf)


def _denied_facts(users: Users, bundle: Bundle, request: Correct, correction: Leaf) -> set[str]:
    """The other facts that the correction denies: a root memory's own, or those that restate a wrong leaf.

    The judge runs before the transaction begins.
    """
    with users.index(request.user_id) as index:
        target = index.tree.nodes.get(request.id)
        facts = index.tree.supports(target) if isinstance(target, RootMemory) else index.tree.active(Leaf)
    if isinstance(target, Leaf):
        wrong = Fact(target.text, bundle.encoder, apart_from=correction.text)
        facts = [fact for fact in facts if fact.id != target.id and fact.scope == target.scope]
        facts = [fact for fact in facts if wrong.is_mentioned_in(fact.text)]
        return {fact.id for fact in facts if restates(bundle, fact, target, correction)}
    if isinstance(target, RootMemory):
        return {fact.id for fact in facts if relation(bundle, fact, correction) in ("replaces", "conflicts")}
    return set()


def _overrule(tree: Tree, target: AnyNode, correction: Leaf, denied: set[str]) -> None:
    wrong = [tree.leaf(id_) for id_ in sorted(denied) if id_ in tree.nodes and tree[id_].active]
    correction = tree.put(correction, overrides=correction.overrides + sum((fact.sources for fact in wrong), ()))
    if isinstance(target, RootMemory):
        # Its wording goes, to be distilled again. Its facts hold, but for those that the correction denies.
        tree.put(target, rules=())
    elif isinstance(target, Leaf):
        wrong.append(target)
    else:
        veto(tree, target)
        supersede(tree, target, correction)
    for fact in wrong:
        supersede(tree, tree.put(tree.latest(fact), corrected=True), correction)
