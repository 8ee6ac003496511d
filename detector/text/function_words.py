"""Frequent English words, as cheap evidence that a sequence of tokens is English prose."""

_DISTINCTIVE = """
    the and you with this that from have what your are it its it's of not but they their there them
    these those than then when where which while who why how would could should been being were had
    his she our about after again into just like more most much only other out over some still such
    very because before between through today now new get got going know think can can't don't
    doesn't didn't isn't won't i'm i've you're we're they're that's there's let's here here's if up
    any every really people good time make need see back
"""
_SHARED = """
    a all also am an as at be by do for has he her i in is me my no on or so to us was we will
"""

DISTINCTIVE_WORDS = frozenset(_DISTINCTIVE.split())
"""Words that are rare in other languages."""
FUNCTION_WORDS = DISTINCTIVE_WORDS.union(_SHARED.split())
"""`DISTINCTIVE_WORDS`, and those that other languages also use."""
