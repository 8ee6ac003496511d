"""X's archive as it is downloaded: a ZIP that keeps the handle and long posts in other files."""

import html
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from detector.ingest.context import Table
from detector.ingest.formats import compressed, records
from detector.ingest.formats.exports.adapter import Record
from detector.ingest.formats.input_file import InputFile, translate_decompression_errors
from detector.ingest.formats.json_text import parse_json_document


def is_archive(source: InputFile) -> bool:
    """Return whether `source` is a ZIP archive that contains `tweets.js`."""
    return bool(source.archive and _find_members(source.archive, "tweets?"))


def read_archive(source: InputFile) -> Table:
    """Read the tweets in the archive `source`, with its handle and the full text of long posts."""
    context, archive = source.context, source.archive
    assert archive

    def iterate_entries(stem: str) -> Iterator[Record]:
        parts = _find_members(archive, stem)
        compressed.check_member_sizes(parts, context)
        for part in parts:
            with translate_decompression_errors(context):
                document = archive.read(part).decode("utf-8-sig")
            yield from parse_json_document(document, context)

    handle = None
    long_posts: dict[int, list[str]] = {}
    # These two files are optional, so an unknown layout is not an error.
    for entry in iterate_entries("account"):
        with suppress(KeyError, TypeError):
            handle = entry["account"]["username"]
    for entry in iterate_entries("note-tweet"):
        with suppress(KeyError, TypeError, ValueError):
            note = entry["noteTweet"]
            second = int(datetime.fromisoformat(note["createdAt"]).timestamp())
            long_posts.setdefault(second, []).append(str(note["core"]["text"]))

    tweets = (
        tweet | {"author": tweet.get("author") or handle} | _find_full_text(tweet, long_posts)
        for tweet in iterate_entries("tweets?")
    )
    return records.read_records(tweets, context)


def _find_members(archive: zipfile.ZipFile, stem: str) -> list[zipfile.ZipInfo]:
    pattern = re.compile(rf"(.*/)?{stem}(-part\d+)?\.js")
    parts = [part for part in archive.infolist() if pattern.fullmatch(part.filename)]
    return sorted(parts, key=lambda part: (len(part.filename), part.filename))


def _find_full_text(tweet: Record, long_posts: dict[int, list[str]]) -> Record:
    """A long post carries no tweet id, so it is matched by its time and its opening words."""
    if not long_posts:
        return {}
    with suppress(KeyError, TypeError, ValueError):
        second = int(datetime.strptime(tweet["time"], "%a %b %d %H:%M:%S %z %Y").timestamp())
        prefix = _get_text_prefix(html.unescape(tweet["text"]))
        for candidate in (second, second - 1, second + 1):
            for text in long_posts.get(candidate, ()):
                if _get_text_prefix(text) == prefix:
                    return {"text": text}
    return {}


def _get_text_prefix(text: str) -> str:
    # The two copies differ in their links and in a reply's leading handles.
    return "".join(re.sub(r"https?://\S+|@\w+", "", text).split())[:60]
