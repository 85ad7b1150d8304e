"""`his-gpt corpus`: build a training corpus from generated rooms and your own motion and
datasets."""

from collections.abc import Sequence

import tyro


def main(arguments: Sequence[str]) -> None:
    from his_gpt_core.corpus.build import CorpusOptions, build_corpus

    options = tyro.cli(CorpusOptions, args=arguments, prog="his-gpt corpus", description=__doc__)
    rooms = build_corpus(options)
    counts = ", ".join(f"{count} {split} rooms" for split, count in rooms.items())
    print(f"{options.out}: {counts}")
