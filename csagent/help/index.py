"""BM25 ranks the articles. Its scores have no fixed scale, so a plain rule says which are good enough."""

import logging
from collections.abc import Sequence

import bm25s

from csagent.help.models import Article
from csagent.help.terms import characters, topics, words

logging.getLogger("bm25s").setLevel(logging.NOTSET)  # It sets itself to DEBUG.

HEADING_WEIGHT = 3
# Without a word from its title or search words, an article must hold over this much of the question.
MIN_SHARE = 0.5
# A runner-up needs this much of the best score.
MIN_OF_BEST = 0.3


class Index:
    def __init__(self, articles: Sequence[Article]) -> None:
        self.articles = articles
        headings = [_terms(f"{article.title}, {article.keywords}") for article in articles]
        texts = [h * HEADING_WEIGHT + _terms(a.body) for h, a in zip(headings, articles, strict=True)]
        self.headings, self.texts = [*map(set, headings)], [*map(set, texts)]
        self.ranker = bm25s.BM25()
        if any(texts):
            self.ranker.index(texts, show_progress=False)

    def search(self, question: str) -> list[Article]:
        asked = {*words(question), *topics(question)}
        good = [
            place
            for place, text in enumerate(self.texts)
            if asked & self.headings[place] or len(asked & text) > MIN_SHARE * len(asked)
        ]
        if not good:
            return []
        scores = self.ranker.get_scores(sorted({*asked, *characters(question)}))
        good.sort(key=lambda place: -scores[place])
        return [self.articles[place] for place in good if scores[place] >= MIN_OF_BEST * scores[good[0]]]


def _terms(text: str) -> list[str]:
    return words(text) + topics(text) + characters(text)
