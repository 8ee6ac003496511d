"""Cut a post into token windows that fit the network, so that long text is scored whole."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenizers import Tokenizer


class Window(NamedTuple):
    """A run of tokens of the post at index `post`."""

    post: int
    ids: list[int]
    """Token ids, between the start and end tokens."""
    first_token: int
    share: float
    """The share of the post's tokens in this window; a post's score is the weighted mean."""


class WindowTokenizer:
    """Safe to share between threads: the tokenizer's settings never change after loading."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        """Use `tokenizer` for windows of at most `size` tokens, start and end included."""
        self.tokenizer = tokenizer
        self._start, self._end = tokenizer.encode("").ids
        self._content_size = size - 2
        # Otherwise "[SEP]" or "</s>" typed in a post would become a control token.
        tokenizer.encode_special_tokens = True

    def split_windows(self, texts: Sequence[str]) -> list[Window]:
        """Split each of `texts` into the fewest windows, of near-equal length."""
        windows = []
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        for post, encoding in enumerate(encodings):
            ids = encoding.ids
            if len(ids) <= self._content_size:
                windows.append(Window(post, [self._start, *ids, self._end], 0, 1.0))
                continue
            window_count = -(-len(ids) // self._content_size)
            for start, stop in pairwise(
                len(ids) * part // window_count for part in range(window_count + 1)
            ):
                share = (stop - start) / len(ids)
                windows.append(
                    Window(post, [self._start, *ids[start:stop], self._end], start, share)
                )
        return windows

    def encode_first_windows(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the token ids of the first window of each of `texts`."""
        return [window.ids for window in self.split_windows(texts) if window.first_token == 0]

    def get_token_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the character offsets of each token of `text`."""
        return list(self.tokenizer.encode(text, add_special_tokens=False).offsets)
