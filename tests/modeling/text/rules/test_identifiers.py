import pytest

from seqloom.modeling.text.rules.identifiers import find_identifiers


def identifiers(text):
    return [text[start:end] for start, end in find_identifiers(text)]


@pytest.mark.parametrize(
    "identifier",
    """--no-owner --color=auto -v -rf search_path MAX_SIZE __init__ /etc/app.conf ~/.config/app
    ./run.sh src/main.py C:\\Temp\\log.txt config.yaml main.c *.tar.gz .bashrc CloudSync iPhone
    XMLHttpRequest Ctrl+S Ctrl+Shift+S Alt-F4 C++ :name @alice #general std::vector getUser()
    os.path.join key=value about:config
    en.json a.out CONFIG.YAML /home/josé/a.txt -Xmx512m ⌘S Ctrl+, $(name) user.name
    &syncBrand.label;
    550e8400-e29b-41d4-a716-446655440000 HKEY_USERS\\Software
    MP3 x86_64 COVID-19 0xFF v3.14.2 1.2.3 192.168.0.1""".split(),
)
def test_an_identifier_is_found_whole(identifier):
    for text in (
        f"Use {identifier} now.",
        f"(see {identifier})",
        f"See {identifier}.",
        f"用{identifier}吧",
    ):
        assert identifiers(text) == [identifier]


@pytest.mark.parametrize(
    "text",
    [
        "A well-known t-shirt, and/or he/she/it, e.g. at 5 p.m. in the U.S.",
        "Ein- und -ausgänge für Straßen/Wege, z.B. 1.000.000 am 12.03.2020",
        "It ended.Then the 3rd of the 1990s came - twice: URLs, 3.5 km/h",
    ],
)
def test_ordinary_text_has_no_identifier(text):
    assert identifiers(text) == []
