"""Recall@5 on XQuAD-R: notes in one language or in six, asked in their own and in English."""

import json
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from . import BenchError, Json, report, retrieval
from .datasets import Collection, Question, halved
from .models import Choice
from .report import at_least

XQUAD = "XQuAD-R"
ENGLISH = "en"
LANGUAGES = ("de", "es", "ru", "ar", "zh")
MIXED = "mixed"
DEPTH = 5
TARGETS = (at_least(90), at_least(80))
# The files do not mark their articles. These are the English sentences that open the first 24.
ARTICLE_STARTS = (
    *(0, 20, 48, 68, 83, 104, 117, 135, 149, 166, 179, 211),
    *(240, 264, 288, 311, 356, 379, 408, 430, 460, 495, 520, 552),
)
SENTENCES_OF_THOSE = 580
SENTENCES_OF_AN_ARTICLE = 24


@dataclass(frozen=True)
class Bilingual(Question):
    """`query` is in the language of the answer."""

    language: str
    english: str


def published(folder: Path, part: str) -> list[Collection]:
    """A namespace for each language, and a mixed one. Each has every article, whatever the part."""
    cycles = {language: [language] for language in LANGUAGES} | {MIXED: [ENGLISH, *LANGUAGES]}
    return _collections(folder, part, cycles)


def in_english(folder: Path, part: str) -> list[Collection]:
    """English alone, as a set of its own: no weight of the ranking was chosen on it."""
    found = _collections(folder, part, {ENGLISH: [ENGLISH]})
    return [replace(collection, set=f"{XQUAD} in English") for collection in found]


def _collections(folder: Path, part: str, cycles: dict[str, list[str]]) -> list[Collection]:
    home = min(folder.rglob(f"xquad-r/{ENGLISH}.json"), default=None)
    if home is None:
        return []
    files = {
        language: json.loads(home.with_stem(language).read_bytes())
        for language in (ENGLISH, *LANGUAGES)
    }
    articles = _articles(files[ENGLISH])
    asked = {id for article in halved(articles, len(articles) // 2, part) for id in article}
    return [_collection(name, cycle, files, articles, asked) for name, cycle in cycles.items()]


def _articles(english: Json) -> list[list[str]]:
    """Each article's questions. In a file of other articles, runs of their mean length stand in."""
    count = len(english["sentences"])
    is_known = count == SENTENCES_OF_THOSE
    starts = ARTICLE_STARTS if is_known else range(0, count, SENTENCES_OF_AN_ARTICLE)
    articles = defaultdict(list)
    for id, item in english["questions"].items():
        articles[bisect_right(starts, item["sentence"])].append(id)
    return [articles[number] for number in sorted(articles)]


def _collection(
    name: str, cycle: list[str], files: dict[str, Json], articles: list[list[str]], asked: set[str]
) -> Collection:
    """The articles take the languages of `cycle` in turn."""
    index: dict[str, int] = {}
    questions: list[Question] = []
    for number, article in enumerate(articles):
        language = cycle[number % len(cycle)]
        sentences, items = files[language]["sentences"], files[language]["questions"]
        if missing := [id for id in article if id not in items]:
            raise BenchError(f"{language}.json lacks the question {missing[0]}")
        # Translations differ in their number of sentences, so an article opens at its first answer.
        firsts = [min(items[id]["sentence"] for id in it) for it in articles[number : number + 2]]
        start, end = [*firsts, len(sentences)][:2]
        for sentence in sentences[start if number else 0 : end]:
            index.setdefault(sentence, len(index))
        for id in article:
            right = [index.setdefault(sentences[items[id]["sentence"]], len(index))]
            if id in asked:
                english = files[ENGLISH]["questions"][id]["question"]
                questions.append(Bilingual(items[id]["question"], right, language, english))
    return Collection(name, XQUAD, [{"text": text} for text in index], questions)


def run(choice: Choice, collections: list[Collection]) -> None:
    if not collections:
        return
    print(f"\n## {XQUAD}: recall@{DEPTH}, fast")
    _row("notes", "questions", "same language", "in English")
    means = []
    for collection in collections:
        recalls = _evaluate(choice, collection)
        if collection.name != MIXED:
            means.append(_print(collection.name, recalls[collection.name]))
            continue
        for language, pairs in recalls.items():
            _print(f"{MIXED}, those in {language}", pairs)
        _print(f"{MIXED}, all", [pair for pairs in recalls.values() for pair in pairs])
    report.section(f"{XQUAD}: the mean of {', '.join(LANGUAGES)}")
    labels = ("Asked in the same language", "Asked in English")
    for label, column, target in zip(labels, zip(*means, strict=True), TARGETS, strict=True):
        judged = target if "multilingual" in choice.models else None
        report.figure(label, mean(column), "%", target=judged, digits=1)


def _evaluate(choice: Choice, collection: Collection) -> dict[str, list[tuple[float, float]]]:
    """By the language of the answer: each question's recall in that language, and in English."""
    questions = [it for it in collection.questions if isinstance(it, Bilingual)]
    english = [Question(it.english, it.right) for it in questions]
    with retrieval.filled(choice, collection) as (ours, ids):
        answers = retrieval.ask(ours, ids, [*questions, *english], {"mode": "fast"})
    scores = [100 * answer.recall(DEPTH) for answer in answers]
    recalls = defaultdict(list)
    for number, question in enumerate(questions):
        recalls[question.language].append((scores[number], scores[len(questions) + number]))
    return recalls


def _print(label: str, pairs: list[tuple[float, float]]) -> list[float]:
    means = [mean(column) for column in zip(*pairs, strict=True)]
    _row(label, str(len(pairs)), *(f"{value:.1f}" for value in means))
    return means


def _row(*cells: str) -> None:
    print("{:<28} {:>9} {:>14} {:>11}".format(*cells), flush=True)
