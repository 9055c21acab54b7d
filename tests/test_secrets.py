import pytest
from support import contents, stored_bytes

from rootwise import Config, Memory
from rootwise.text.secrets import masked


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("My wifi password is hunter2.", "hunter2"),
        ('the password for the router is "correct horse battery"', '"correct horse battery"'),
        ("I changed my password to Tr0ub4dor&3 today", "Tr0ub4dor&3"),
        ("DB_PASSWORD=s3cr3t make run", "s3cr3t"),
        ('{"api_key": "abc123def"}', '"abc123def"'),
        ("use sk-proj-Ab12Cd34Ef56Gh78 for now", "sk-proj-Ab12Cd34Ef56Gh78"),
        ("Authorization: Bearer abcd1234efgh5678ijkl", "abcd1234efgh5678ijkl"),
        ("connect to postgresql://ana:tiger@db/shop", "tiger"),
        ("my card is 4111 1111 1111 1111, expiring soon", "4111 1111 1111 1111"),
        ("PGPASSWORD=hunter2 psql", "hunter2"),
        ("accessToken: abc123", "abc123"),
        ("My passphrase is correct horse battery staple.", "correct horse battery staple"),
        ("my PIN is 4417.", "4417"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- ok", None),
    ],
)
def test_only_the_secret_is_masked(text, secret):
    assert masked(text) == (text.replace(secret, "[secret]") if secret else "[secret] ok")
    assert masked(masked(text)) == masked(text)


@pytest.mark.parametrize(
    "text",
    [
        "My brooch pin is plastic.",
        "The secret is more butter.",
        "I need a password manager.",
        "Call hf_hub_download first.",
        "pi is 3.1415926535897932",
    ],
)
def test_everyday_senses_are_left_alone(text):
    assert masked(text) == text


def test_no_context_shows_a_secret_even_when_it_stands_apart_from_its_label(memory):
    memory.add(f"{'I set up the new router today. ' * 15}The wifi password is:\n{'x9' * 12}", user_id="ana")
    for query in ("What did I say the wifi password was?", "x9" * 12):
        shown = memory.recall(query, user_id="ana"), memory.search(query, user_id="ana")
        assert "[secret]" in shown[0].text and "x9x9" not in repr(shown)


def test_one_setting_keeps_secrets_out_of_the_store(db):
    with Memory(db, config=Config(secrets="mask")) as memory:
        for _ in range(2):
            memory.add("My wifi password is hunter2.", user_id="ana")
        leaf = memory.add("I live in Leeds.", user_id="ben").created[0]
        memory.correct(leaf, "I live in York, and my password is hunter2.", user_id="ben")
        assert contents(memory) == ["My wifi password is [secret]."] and b"hunter2" not in stored_bytes(db)
