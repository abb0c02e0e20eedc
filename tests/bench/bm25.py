"""The keyword baseline: BM25 over English stems, without stop words."""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from statistics import mean

import snowballstemmer

K1 = 1.2
B = 0.5
STOP_WORDS = """
    a about after all also am an and any are as at be because been before being both but by can
    could d did do does doing during each for from had has have having he her here hers him his
    how i if in into is it its just ll m me more most my no nor not of off on once only or other
    our ours out over re s she should so some such t than that the their theirs them then there
    these they this those through to too under until up ve very was we were what when where which
    while who whom why will with would you your yours
"""

_stop_words = frozenset(STOP_WORDS.split())
_stem = cache(snowballstemmer.stemmer("english").stemWord)


class Index:
    def __init__(self, texts: list[str]) -> None:
        documents = [Counter(_terms(text)) for text in texts]
        mean_length = mean(document.total() for document in documents) or 1
        self._size = len(documents)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for position, document in enumerate(documents):
            saturation = K1 * (1 - B + B * document.total() / mean_length)
            for term, count in document.items():
                self._postings[term][position] = count * (K1 + 1) / (count + saturation)

    def search(self, query: str, limit: int) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(set(_terms(query))):
            postings = self._postings.get(term, {})
            idf = math.log(1 + (self._size - len(postings) + 0.5) / (len(postings) + 0.5))
            for position, weight in postings.items():
                scores[position] += idf * weight
        return sorted(scores, key=lambda position: (-scores[position], position))[:limit]


def _terms(text: str) -> list[str]:
    return [_stem(word) for word in re.findall(r"\w+", text.lower()) if word not in _stop_words]
