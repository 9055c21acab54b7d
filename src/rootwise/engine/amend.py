"""Changes to what was understood: the user's corrections, a rebuild, and a new encoder."""

from dataclasses import replace
from datetime import datetime

from rootwise.engine.intake import generated_id
from rootwise.engine.resend import id_key
from rootwise.engine.workspace import Workspace, load_tree, save_tree
from rootwise.errors import InputError, NotFoundError
from rootwise.reasoning.local.extract import Extractor
from rootwise.reasoning.local.relate import relations
from rootwise.records import Arrival, Message, TreeNode, fingerprint
from rootwise.results import Receipt
from rootwise.roots.distil import admit
from rootwise.store.queries import new_epoch
from rootwise.text.dates import Period
from rootwise.tree.confidence import reweigh
from rootwise.tree.graph import Tree, node_id
from rootwise.tree.leaves import make_leaf
from rootwise.tree.rivals import supersede
from rootwise.tree.withdraw import veto


def correct(space: Workspace, user_id: str, target_id: str, text: str, now: datetime) -> Receipt:
    """Store the user's words as a message and a leaf, and let that leaf replace the target."""
    message = Message("", "user", text, now, "correction")
    [stored] = space.encoder.messages([message])
    described = replace(Extractor(space.bundle, space.config).describe(text), passing=False, happened=Period(now, now))
    [draft] = space.encoder.nodes([make_leaf(message, described, space.config)])
    denied = _denied_facts(space, user_id, target_id, draft)
    with space.database.write(user_id) as rows:
        head = space.head(rows)
        tree = load_tree(rows, head) if head else Tree()
        target = _correctable(tree, target_id, user_id)
        assert head is not None
        seq, digest = head.last_seq + 1, fingerprint("correction", text)
        message = replace(message, id=generated_id(user_id, seq, digest))
        rows.insert_messages([replace(stored, message=message, seq=seq)])
        rows.insert_arrivals([Arrival(seq, id_key(message.id), fingerprint("corrections"), digest, now)])
        leaf = tree.put(
            draft,
            id=node_id("leaf", message.id),
            area=target.area,
            attribute=target.attribute,
            as_of=max(now, target.as_of),
            importance=max(draft.importance, target.importance),
            sources=(message.source(0, len(text)),),
            overrides=target.sources + target.overrides,
        )
        _overrule(tree, target, reweigh(tree, leaf.id, space.config), denied)
        admit(tree, [tree[leaf.id], *tree.leaves(tree[target_id])], space.config, now)
        created, superseded = tree.news()
        rows.add_vetoes(tree.vetoes)
        save_tree(rows, head, tree, last_seq=seq)
    return Receipt(message_ids=(message.id,), created=tuple(created), superseded=tuple(superseded))


def _correctable(tree: Tree, id_: str, user_id: str) -> TreeNode:
    if id_ not in tree.nodes:
        raise NotFoundError(f"User {user_id!r} has no node {id_!r}. To edit a message, add it again under its id.")
    if not tree[id_].active:
        current = tree.current(tree[id_])
        raise InputError(f"{id_} is already {tree[id_].status}." + f" Correct {current.id} instead." * current.active)
    return tree[id_]


def _denied_facts(space: Workspace, user_id: str, target_id: str, correction: TreeNode) -> set[str]:
    """The facts of a root memory that a correction of it denies. The judge runs before the transaction begins."""
    with space.index(user_id) as index:
        target = index.tree.nodes.get(target_id)
        facts = index.tree.supports(target) if target and target.level == "root_memory" else []
    judged = relations(space.bundle, [(fact, correction) for fact in facts], space.config)
    return {fact.id for fact, relation in zip(facts, judged, strict=True) if relation in ("replaces", "conflicts")}


def _overrule(tree: Tree, target: TreeNode, correction: TreeNode, denied: set[str]) -> None:
    if target.level == "root_memory":
        # Its wording goes, to be distilled again. Its facts hold, but for those that the correction denies.
        tree.put(target, rules=())
        for fact in tree.supports(target):
            if fact.id in denied:
                correction = tree.put(correction, overrides=correction.overrides + fact.sources)
                supersede(tree, fact, correction)
        return
    if target.level != "leaf":
        veto(tree, target)
    supersede(tree, target, correction)


def reset_tree(space: Workspace, user_id: str) -> list[str]:
    """Drop all that was derived, but for corrections, and mark the user's messages as pending."""
    with space.database.write(user_id) as rows:
        if (head := space.head(rows)) is None:
            return []
        tree = load_tree(rows, head)
        corrections = {
            id_ for id_, node in tree.nodes.items() if node.sources and node.sources[0].origin == "correction"
        }
        removed = [id_ for id_ in tree.nodes if id_ not in corrections]
        for id_ in removed:
            tree.remove(id_)
        for leaf in list(tree.nodes.values()):
            tree.put(leaf, sources=leaf.sources[:1], links=(), fresh=True)
            if leaf.superseded_by not in corrections:
                tree.update(leaf.id, status="active", superseded_by=None, valid_to=None)
        said = [m for m in rows.messages_after() if m.message.role == "user" and m.message.origin != "correction"]
        rows.mark_pending(said)
        save_tree(
            rows,
            head,
            tree,
            epoch=new_epoch(),
            pruned_at=None,
            reasoner=space.reasoner.name,
            bundle=space.bundle.version,
        )
    return removed


def reindex(space: Workspace, user_id: str) -> None:
    """Give one user's messages and nodes the vectors of the workspace's embedder."""
    while True:
        with space.database.read(user_id) as rows:
            head, stored, nodes, waiting = (
                rows.head(),
                list(rows.messages_after()),
                rows.nodes_after(),
                rows.pending_ids(),
            )
        encoded = space.encoder.messages([m.message for m in stored])
        stored = [replace(new, seq=old.seq) for old, new in zip(stored, encoded, strict=True)]
        nodes = space.encoder.nodes([node for node in nodes if node.vector])
        with space.database.write(user_id) as rows:
            if head is None:
                return
            if rows.head() == head:
                rows.delete_messages([m.message.id for m in stored])
                rows.insert_messages(stored)
                rows.mark_pending([m for m in stored if m.message.id in waiting])
                rows.save_nodes(nodes, head.tree_version)
                rows.save_head(replace(head, encoder=space.encoder.embedder.name, epoch=new_epoch()))
                return
