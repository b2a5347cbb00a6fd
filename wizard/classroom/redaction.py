"""Takes the user's name, the PC's name, tokens and passwords out of text."""

import getpass
import json
import os
import re
import socket
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from wizard.fetch.options import without_passwords

_SECRET_WORD = r"token|passw(?:or)?d|secret|api[_-]?key|credential"
_PATTERNS = [
    # Any home folder, which covers Windows' short names too.
    (
        r"(?i)((?:[\\/]|%5C|%2F)(?:Users|home)(?:\\+|/|%5C|%2F))(?!<user>)[^\\/:*?\"'<>|%\r\n]{1,64}(?=[\\/]|%5C|%2F)",
        r"\1<user>",
    ),
    (r"(?i)((?:[\\/])(?:Users|home)(?:\\+|/))(?!<user>)[^\\/:*?\"'<>|\s]{1,64}", r"\1<user>"),
    (
        rf"""(?i)((?:{_SECRET_WORD})(?:s|_\w{{1,20}})?\\?["']?"""
        rf"""[ \t]{{0,3}}(?:=(?!=)|:)[ \t]{{0,3}}\\?["']?)(?:(?<=["'])[^"'\r\n]+|[^\s"'&,;]+)""",
        r"\1***",
    ),
    (rf"(?i)(--[\w-]{{0,30}}(?:{_SECRET_WORD})[ \t]+)\S+", r"\1***"),
    (r"(?i)\b((?:authorization|cookie)[\"']?[ \t]*[=:][ \t]*)[^\r\n]+", r"\1***"),
    (r"(?i)\b(bearer[ \t]+)\S{8,}", r"\1***"),
    (r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|pypi-|sk-)[\w-]{16,}", "***"),
]


class Redactor:
    def __init__(self) -> None:
        names = [Path.home().name, *map(os.environ.get, ("USERNAME", "USER", "LOGNAME", "SUDO_USER"))]
        with suppress(OSError, KeyError, ImportError):
            names.append(getpass.getuser())
        hosts = [
            *map(os.environ.get, ("COMPUTERNAME", "HOSTNAME", "USERDOMAIN", "USERDNSDOMAIN")),
            socket.gethostname(),
        ]
        hosts.append(socket.gethostname().partition(".")[0])
        words = dict.fromkeys(_spellings(hosts), "<host>") | dict.fromkeys(_spellings(names), "<user>")
        words |= dict.fromkeys(_spellings(_secrets()), "***")
        self._words = {word.lower(): mark for word, mark in words.items()}
        self._any_word = re.compile(
            "|".join(map(self._pattern, sorted(self._words, key=len, reverse=True))) or "(?!)", re.I
        )

    def text(self, text: str) -> str:
        text = self._any_word.sub(lambda found: self._words.get(found[0].lower(), "***"), text)
        text = without_passwords(text)
        for pattern, replacement in _PATTERNS:
            text = re.sub(pattern, replacement, text)
        return text

    def data(self, value: Any) -> Any:
        """JSON's values. Ids stay, even for a user who is called gpu."""
        if isinstance(value, dict):
            fixed = ("id", "route", "status", "result", "os", "kind", "state")
            return {
                self.text(key) if re.search(r"[\\/]", key) else key: each if key in fixed else self.data(each)
                for key, each in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.data(each) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def _pattern(self, word: str) -> str:
        if self._words[word] == "***" or not word.isascii():
            return re.escape(word)
        if len(word) < 3 or (word.isdecimal() and len(word) < 6):  # it would be found all over
            return rf"(?<=[\\/@]){re.escape(word)}(?![\w.-])"
        digits = "0-9" if len(word) < 5 or word[-1].isdigit() else ""  # zhangwei2023 still names Zhang Wei
        return rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})){re.escape(word)}(?![A-Za-z{digits}])"


def _secrets() -> Iterable[str]:
    addresses = [*urllib.request.getproxies().values(), *os.environ.values()]
    for address in addresses:
        if found := re.match(r"(?:\w+://)?[^\s:/@\\]+:([^\s]{4,})@", address):
            yield from (found[1], unquote(found[1]))
    yield from (value for name, value in os.environ.items() if re.search(_SECRET_WORD, name, re.I) and len(value) >= 8)


def _spellings(words: Iterable[str | None]) -> set[str]:
    """Also as JSON, an address, Python's bytes and a misread code page spell them."""
    found = set()
    for word in filter(None, words):
        found |= {word, json.dumps(word)[1:-1], quote(word, errors="replace")}
        for encoding in ("utf-8", "gbk", "cp950") if not word.isascii() else ():
            with suppress(UnicodeError):
                found |= {repr(word.encode(encoding))[2:-1], word.encode(encoding).decode("latin-1")}
    return found
