"""How often search_help finds the right demo article, and how often it rightly finds none.

python -m benchmarks.help_recall [development] [held_out] [second_held_out] [--misses]
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import django
import yaml

QUESTIONS = yaml.safe_load(Path(__file__).with_name("help_questions.yaml").read_bytes())


def measure(name):
    """For each measure and language, every question with whether it came out right."""
    from csagent.conversations.text import HAN
    from csagent.demo.articles import topics
    from csagent.help.search import search

    by_title = {topic["en"]["title"]: topic for topic in topics()}
    outcomes = defaultdict(dict)
    for label, questions in QUESTIONS[name].items():
        for question in questions:
            language = "zh-hans" if HAN.search(question) else "en"
            titles = [article.title for article in search(question, language)]
            if label == "none":
                outcomes["off-topic, no article", language][question] = not titles
            else:
                wanted = by_title[label][language]["title"]
                outcomes["recall@3", language][question] = wanted in titles
                outcomes["recall@1", language][question] = [wanted] == titles[:1]
    return outcomes


def report(name, show_misses):
    outcomes = measure(name)
    for figure in ("recall@3", "recall@1", "off-topic, no article"):
        english, chinese = outcomes[figure, "en"], outcomes[figure, "zh-hans"]
        both = english | chinese
        shares = [f"{sum(part.values())}/{len(part)}" for part in (both, english, chinese)]
        share = sum(both.values()) / len(both)
        print(f"  {figure:22} {share:4.0%}  {shares[0]} (English {shares[1]}, Chinese {shares[2]})")
        if show_misses and figure != "recall@1":
            print(*(f"      {question}" for question, right in both.items() if not right), sep="\n")


def time_a_large_shelf(copies=42):
    from csagent.help.models import Article
    from csagent.help.search import search

    originals = list(Article.objects.values("title", "language", "body"))
    Article.objects.bulk_create(Article(**fields) for fields in originals * (copies - 1))
    for which in ("first search after an edit", "later searches"):
        started = time.process_time()
        search("退货政策是什么", "zh-hans")
        spent = (time.process_time() - started) * 1000
        print(f"{len(originals) * copies} articles, {which}: {spent:.0f} ms of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(QUESTIONS))
    parser.add_argument("--misses", action="store_true", help="list the questions that came out wrong")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(CSAGENT_DATA_DIR=directory, CSAGENT_DEMO="1", DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "csagent.settings"
        django.setup()
        from django.core.management import call_command

        from csagent.demo import articles
        from csagent.help.models import Article

        call_command("migrate", "help", verbosity=0)
        articles.seed()
        for name in options.sets:
            print(name)
            report(name, options.misses)
        for article in Article.objects.all():
            article.keywords = ""
            article.save()
        for name in options.sets:
            print(f"{name}, without the articles' search words")
            report(name, False)
        time_a_large_shelf()


if __name__ == "__main__":
    main()
