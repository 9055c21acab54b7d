"""What the readers make of each format. No store is opened, so these are quick."""

import json
import zipfile
from pathlib import Path

import pytest

from rootwise import Config, InputError, Usage
from rootwise.importers.records import Options
from rootwise.importers.registry import read_path
from rootwise.service.import_reading import checked
from rootwise.service.import_survey import Survey

SAMPLES = Path(__file__).with_name("imports")
FLORIST, DIABETIC, LEEDS = "I work as a florist.", "I'm diabetic and I live in Graz.", "I live in Leeds."
AT = "2024-03-23T21:05:00Z"


def read(path, me=None, order=None):
    survey, found = Survey(Options(me, order)), []
    for name, records in read_path(path, survey.options):
        found += [item for item in survey.through(name, checked(records, Config())) if not item.misreading]
    survey.require_user(path.name)
    survey.require_messages(path.name)
    return found, survey.report(0, 0, Usage())


def said(path, me=None, order=None):
    return [(item.message.role, item.message.content) for item in read(path, me, order)[0]]


def days(path):
    return [item.message.at and f"{item.message.at:%Y-%m-%d}" for item in read(path)[0]]


@pytest.fixture
def saved(tmp_path):
    def save(name, sample):
        if not isinstance(sample, str):
            sample = "\n".join(map(json.dumps, sample)) if name.endswith(".jsonl") else json.dumps(sample)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(sample, encoding="utf-8")
        return tmp_path / name

    return save


PEOPLE = [
    *SAMPLES.glob("whatsapp-*"),
    *SAMPLES.glob("*.csv"),
    *SAMPLES.glob("discord-*"),
    SAMPLES / "telegram-copy.txt",
]


@pytest.mark.parametrize("path", sorted(PEOPLE), ids=lambda path: path.name)
def test_a_chat_between_people_has_two_speakers_and_its_times(path):
    found, report = read(path, "ana")
    assert said(path, "ana")[:2] == [("user", FLORIST), ("other", DIABETIC)]
    assert [item.message.content for item in found[2:]] in ([], ["Bis bald"])
    assert {f"{item.message.at:%Y-%m-%d} {item.message.at.hour + item.message.utc_offset // 60}" for item in found} == {
        "2024-03-23 21"
    }
    assert [(speaker.name, speaker.is_user) for speaker in report.speakers] == [("Ana", True), ("Ben", False)]
    for me in (None, "Cy"):
        with pytest.raises(InputError) as refused:
            read(path, me)
        assert (refused.value.code, list(refused.value.speakers)) == ("speaker_needed", ["Ana", "Ben"])


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("chatgpt-markdown.md", [FLORIST]),
        ("copied-chat.txt", [FLORIST]),
        ("obsidian-clipping.md", []),
        ("chatgpt-privacy-portal.zip", [FLORIST, FLORIST]),
        ("chatgpt-custom-instructions.json", ["I am a florist with coeliac disease.", "Be brief.", "Hello"]),
        ("claude-with-memories.zip", ["Hello", "Ana is a florist in Graz."]),
        ("claude-memories.json", ["Ana is a florist in Graz."]),
        ("gemini-MyActivity.json", [FLORIST]),
        ("gemini-api-parts.json", [FLORIST]),
        ("claude-code.jsonl", [FLORIST]),
        ("codex-rollout.jsonl", [FLORIST]),
        ("librechat.json", [FLORIST]),
        ("2021_03_23.md", [LEEDS]),
    ],
)
def test_only_the_users_words_are_the_users(name, own):
    assert [text for role, text in said(SAMPLES / name) if role == "user"] == own


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("camelcase-time.jsonl", ["2024-06-01", "2021-01-01"]),
        ("obsidian-created.md", ["2021-03-23"]),
        ("2021_03_23.md", ["2021-03-23"]),
        ("journal-inherit.md", ["2021-03-23", "2024-06-01"]),
    ],
)
def test_messages_keep_their_own_dates(name, expected):
    assert days(SAMPLES / name) == expected


@pytest.mark.parametrize(
    ("heading", "day"),
    [
        ("## 2024-06-01 Moving day", "2024-06-01"),
        ("## Samstag, 1. Juni 2024", "2024-06-01"),
        ("## [[2024-06-01]]", "2024-06-01"),
        ("**June 1st, 2024**", "2024-06-01"),
        ("## Ideas", "2021-03-23"),
        ("## 1.2.3 Ideas", "2021-03-23"),
        ("## Due 1 June 2025", "2021-03-23"),
        ("## 31 June 2024", None),
        ("## June 2024", None),
    ],
)
def test_a_heading_dates_what_follows_or_is_reported(saved, heading, day):
    path = saved("n.md", f"## 2021-03-23\n\n{LEEDS}\n\n{heading}\n\nI moved.")
    assert days(path) == ["2021-03-23", day]
    assert len(read(path)[1].unread_dates) == (day is None)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lmstudio.conversation.json", "LM Studio"),
        ("sillytavern.jsonl", "SillyTavern"),
        ("messenger.json", "Messenger"),
    ],
)
def test_what_is_known_and_not_read_is_refused_by_name(name, cause):
    with pytest.raises(InputError, match=cause):
        read(SAMPLES / name)


def test_claudes_list_of_links_gets_a_hint(saved):
    with pytest.raises(InputError, match="Download the zips"):
        read(saved("manifest.json", {"data_files": [{"export_url": "https://example.org/a"}]}))


def test_every_file_is_read_or_named(saved, tmp_path):
    assert read(SAMPLES / "folder-mixed", "Ana")[1].formats == ("WhatsApp", "ChatGPT", "notes")
    for name, text in {"a.md": LEEDS, "b.pdf": "x", "c.txt": "", "d.json": '{"a": 1}', ".git/e.txt": "x"}.items():
        saved(name, text)
    saved("f.txt", f"Ana: {FLORIST}\nBen: {DIABETIC}")
    named = {line.split(":")[0].split(",")[0] for line in read(tmp_path)[1].left_out}
    assert named == {"b.pdf", "c.txt", "d.json", ".git", "f.txt"}


def test_attachments_are_not_the_users_notes(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "WhatsApp Chat with Ben.zip", "w") as archive:
        archive.write(SAMPLES / "whatsapp-fi.txt", "WhatsApp Chat with Ben.txt")
        archive.writestr("my story.txt", "I am a retired surgeon.")
    assert len(said(path, "Ana")) == 2
    with zipfile.ZipFile(portal := tmp_path / "portal.zip", "w") as archive:
        with zipfile.ZipFile(SAMPLES / "chatgpt-privacy-portal.zip") as sample:
            archive.writestr("Conversations.zip", sample.read(sample.namelist()[0]))
        archive.write(path, "Files.zip")
    assert read(portal)[1].formats == ("ChatGPT",)


@pytest.mark.parametrize(
    "text",
    [
        f"Ana: {FLORIST}\nBen: {DIABETIC}",
        f"Call notes\n\n**Ana:** Hi\n\n**Ben:** {DIABETIC}\n\n**Ana:** Oh no",
        f"<Ana> {FLORIST}\n<Ben> {DIABETIC}",
        f"## Ana\n\n{FLORIST}\n\n## Ben\n\n{DIABETIC}\n\n## Ana\n\nOh",
        f"[21:05] Ana: {FLORIST}\n[21:06] Ben: {DIABETIC}",
        f"Ana  9:05 PM\n{FLORIST}\n\nBen  9:06 PM\n{DIABETIC}",
        f"Ana — 23/03/2024 21:05\n{FLORIST}\nBen — Today at 9:06 PM\n{DIABETIC}",
        f"[Mar 23, 2024, 9:05 PM] Ana: {FLORIST}\n[Mar 23, 2024, 9:06 PM] Ben: {DIABETIC}",
        f"23/03/24, 21:05 - Ana: Look\n[21:06, 22/03/2024] Ben: {DIABETIC}",
        f"23/03/24, 21:05 - Ana: [21:06, 22/03/2024] Ben: {DIABETIC}",
        f'"[21:05"," 23/03/2024] Ana: {FLORIST}"\n"[21:06"," 23/03/2024] Ben: {DIABETIC}"',
        f"23/03/24, 21:05 - Ana: Look\n\x1b[32m23/03/24, 21:06 - Ben: {DIABETIC}",
        f"You: {FLORIST}\nAssistant: {DIABETIC}",
        f"## You\n\nHi\n\n## ChatGPT\n\nA table:\n\n### User\n\n{DIABETIC}",
        f"He wrote:\n> {DIABETIC}",
        f"---\ntitle: a: b\nauthor: Ben\n---\n{DIABETIC}",
        f"---\nsource: https://example.org\n---\n{DIABETIC}",
    ],
)
@pytest.mark.parametrize("me", [None, "Ana"])
def test_another_persons_words_never_pass_for_the_users(saved, text, me):
    try:
        assert not [words for role, words in said(saved("c.txt", text), me) if role == "user" and DIABETIC in words]
    except InputError as error:
        assert "speakers" in str(error) or "conversation" in str(error) or "no one is called" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "Name: Ana\nJob: I am a florist.\nCity: Graz",
        "## 2024-03-23\nMood: I am glad.\nSleep: I slept well.\n## 2024-03-24\nMood: I am tired.\nSleep: I woke early.",
        "# Work\n\nI am a florist.\n\n# Home\n\nI live in Graz.",
        "2024-03-23 21:05: I moved.\n\n2024-03-24 09:05: I unpacked.",
    ],
)
def test_notes_with_labels_are_still_notes(saved, text):
    assert read(saved("n.md", text))[1].formats == ("notes",)


def test_a_name_that_matches_no_one_in_notes_is_an_error(saved):
    with pytest.raises(InputError, match="no one is called 'Ana'"):
        read(saved("n.md", LEEDS), "Ana")


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("mem0.json", [{"memory": FLORIST, "user_id": "ana"}, {"memory": DIABETIC, "user_id": "ben"}]),
        ("group.jsonl", [{"role": "user", "name": n, "content": t} for n, t in (("Ana", FLORIST), ("Ben", DIABETIC))]),
        ("sheet.csv", f"Absender,text\nAna,{FLORIST}\nBen,{DIABETIC}"),
    ],
)
def test_of_several_users_one_is_chosen(saved, name, sample):
    with pytest.raises(InputError, match="Say which one you are"):
        read(path := saved(name, sample))
    assert [text for role, text in said(path, "Ana") if role == "user"] == [FLORIST]


def test_chatgpt_keeps_instructions_once_and_nothing_it_was_told_not_to_remember(saved):
    [chat] = json.loads((SAMPLES / "chatgpt-custom-instructions.json").read_text())
    chat["mapping"]["c3r"]["message"]["content"]["user_profile"] = f"The user provided this:\n```{FLORIST}```"
    path = saved("c.json", [chat, chat | {"id": "second"}, chat | {"is_do_not_remember": True}])
    assert [text for _, text in said(path)] == [FLORIST, "Be brief.", "Hello", "Nice.", "Hello", "Nice."]
    assert "not to remember" in read(path)[1].problems[0]


def test_open_webui_replies_in_output(saved):
    output = [{"type": kind, "content": [{"type": "output_text", "text": kind}]} for kind in ("reasoning", "message")]
    history = {"messages": {"1": {"role": "assistant", "content": "", "output": output}}}
    assert said(saved("w.json", [{"chat": {"history": history}}])) == [("assistant", "message")]


def test_librechat_gives_its_latest_branch(saved):
    def message(id_, parent, **more):
        return {"messageId": id_, "parentMessageId": parent, "isCreatedByUser": not parent, "createdAt": AT, **more}

    replies = [message(id_, "1", content=[{"type": "text", "text": id_}]) for id_ in ("old", "new")]
    path = saved("l.json", {"conversationId": "c", "messagesTree": [message("1", None, text=LEEDS, children=replies)]})
    assert said(path) == [("user", LEEDS), ("assistant", "new")]


def test_agent_logs_hold_only_what_was_typed_and_have_a_scope(saved, tmp_path):
    def line(content, **more):
        fields = {"type": "user", "uuid": str(content), "sessionId": "s", "timestamp": AT, "cwd": "/code/shop"}
        return fields | {"message": {"role": "user", "content": content}} | more

    claude = [
        line(f"<system-reminder>{LEEDS}</system-reminder>{FLORIST}"),
        line([{"type": "tool_result", "content": DIABETIC}]),
        *(line(DIABETIC, **{mark: True}) for mark in ("isMeta", "isSidechain", "isCompactSummary")),
    ]
    saved("claude/6f1c0000-0000-4000-8000-000000000001.jsonl", claude)
    saved("claude/6f1c/tool-results/a.txt", DIABETIC)
    parts = [{"type": "input_text", "text": text} for text in ("<environment_context>x</environment_context>", FLORIST)]
    codex = [
        {"timestamp": AT, "type": "session_meta", "payload": {"id": "s", "cwd": "/code/shop"}},
        {"timestamp": AT, "type": "response_item", "payload": {"type": "message", "role": "user", "content": parts}},
        {"timestamp": AT, "type": "event_msg", "payload": {"type": "user_message", "message": FLORIST}},
    ]
    saved("codex/a.jsonl", codex)
    assert [(item.message.content, item.scope) for item in read(tmp_path)[0]] == [(FLORIST, "/code/shop")] * 2


def test_slack_names_its_members_and_the_user_need_not_speak_each_day(saved, tmp_path):
    saved("users.json", [{"id": "U01", "real_name": "Ana"}, {"id": "U02", "real_name": "Ben"}])
    saved("general/2024-03-23.json", (SAMPLES / "slack-day.json").read_text())
    saved("general/2024-03-24.json", [{"type": "message", "user": "U02", "text": "<@U01> &amp;", "ts": "1711314300.1"}])
    assert said(tmp_path, "Ana") == [("user", FLORIST), ("other", DIABETIC), ("other", "@Ana &")]


def test_telegram_keeps_the_offset_of_its_clock(saved):
    message = {"from": "Ana", "text": LEEDS, "date": "2024-03-23T22:05:00", "date_unixtime": "1711227900"}
    assert read(saved("t.json", {"messages": [message]}), "Ana")[0][0].message.utc_offset == 60


def test_utf8_with_a_stray_byte_is_not_read_as_a_code_page(tmp_path):
    (path := tmp_path / "n.txt").write_bytes("I love crème brûlée.\n".encode() + b"a \x96 b")
    with pytest.raises(InputError, match="line 2 has a byte"):
        read(path)


@pytest.mark.parametrize("text", ["see example.com (the shop)", "wrap it in <a href>", "my cv.pdf (the new one)"])
def test_a_whatsapp_message_that_resembles_a_notice_is_kept(saved, text):
    assert said(saved("c.txt", f"23/03/24, 21:05 - Ana: {text}"), "Ana") == [("user", text)]
