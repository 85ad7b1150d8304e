"""Builds a corpus a room at a time.

A room depends only on the seed and its number, so any order gives the same corpus.
"""

import multiprocessing
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from his_gpt_core.corpus.motion.bank import MotionBank
from his_gpt_core.corpus.motion.episodes import perform, with_chairs_drawn_out
from his_gpt_core.corpus.rooms.generator import generate_home, generate_room
from his_gpt_core.corpus.sources import Sources, import_capture
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.formats.datasets.captures import Capture
from his_gpt_core.formats.motion.library import SPLITS, write_library
from his_gpt_core.world.errors import ErrorCode, HisError

_HOME_SHARE = 0.1  # The rest are single rooms.
_ROOM_SEEDS = (2**32, 2**62)
# These may change when a build is resumed, since no room's content depends on them.
_FREE_OPTIONS = ("out", "rooms", "validation_rooms", "workers")

_Job = Callable[[], None]


@dataclass(frozen=True)
class CorpusOptions(Sources):
    out: Path = Path("corpus")
    """Repeat the command to resume it, or to add rooms."""
    rooms: int = 200
    """Generated rooms for training."""
    validation_rooms: int = 12
    """Generated rooms for validation, played by the actors that are kept aside."""
    episodes_per_room: int = 10
    seed: int = 0
    workers: int = 1
    catalogue: bool = True
    """Furnish rooms from Debian's sweethome3d-furniture too, and not only procedurally."""

    def __post_init__(self) -> None:
        lowest_from_zero = min(self.rooms, self.validation_rooms, self.seed)
        lowest_from_one = min(self.episodes_per_room, self.workers)
        if lowest_from_zero < 0 or lowest_from_one < 1:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                "--rooms, --validation-rooms and --seed must be 0 or more; "
                "--episodes-per-room and --workers 1 or more",
            )

    def recipe(self) -> dict[str, str]:
        """The settings that decide what is in a room or the library."""
        return {
            key: str(value.resolve() if isinstance(value, Path) else value)
            for key, value in asdict(self).items()
            if key not in _FREE_OPTIONS and value is not None
        }


@lru_cache(maxsize=2)
def _bank(folder: Path, split: str) -> MotionBank:
    """A split's own clips, with the training clips for the activities that they lack."""
    clips = Corpus(folder).clips(split)
    spare = None if split == "train" else _bank(folder, "train")
    bank = MotionBank(clips, spare)
    bank.require("stand", "sit", "walk")
    return bank


def _generate(options: CorpusOptions, split: str, number: int, name: str) -> None:
    """Generates one room and its episodes, and writes them."""
    bank = _bank(options.out, split)
    rng = np.random.default_rng([options.seed, SPLITS.index(split), number])
    room_seed = int(rng.integers(*_ROOM_SEEDS))
    generate = generate_home if rng.random() < _HOME_SHARE else generate_room
    room = with_chairs_drawn_out(generate(room_seed, catalogue=options.catalogue), rng)
    scene = room.scan(room_seed)
    performances = []
    for index in range(options.episodes_per_room):
        performance = perform(room, scene, bank, rng, f"{name}-{index}")
        if performance is not None:
            performances.append(performance)
    Corpus(options.out).add_room(split, name, scene, performances)


def _open(options: CorpusOptions) -> Corpus:
    """Creates the corpus, or reopens one that was built with the same settings.

    Until its library is written it holds nothing, so a refused first attempt binds no settings.
    """
    recipe = options.recipe()
    if not (options.out / "library/index.jsonl").exists():
        clips = options.clips()
        corpus = Corpus.create(options.out, recipe)
        write_library(clips, corpus.library_folder)
        return corpus
    corpus = Corpus(options.out)
    keys = sorted({*recipe, *corpus.settings})
    changed = [key for key in keys if recipe.get(key) != corpus.settings.get(key)]
    if changed:
        before = ", ".join(
            f"--{key.replace('_', '-')} {corpus.settings.get(key, 'unset')}" for key in changed
        )
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{options.out} was built with {before}: repeat that, or give another --out",
        )
    return corpus


def _jobs(options: CorpusOptions, captures: list[Capture]) -> dict[tuple[str, str], _Job]:
    """What makes each room, by its split and name."""
    jobs: dict[tuple[str, str], _Job] = {}
    if options.motion:
        for split, count in (("validation", options.validation_rooms), ("train", options.rooms)):
            for number in range(count):
                name = f"{split}{number:05d}"
                jobs[split, name] = partial(_generate, options, split, number, name)
    for capture in captures:
        jobs[capture.split, capture.name] = partial(import_capture, capture, options.out)
    return jobs


def _run(jobs: Sequence[_Job], workers: int) -> Iterator[None]:
    """Runs the jobs, and yields as each one finishes."""
    if workers == 1:
        for job in jobs:
            yield job()
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        futures = [pool.submit(job) for job in jobs]
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def build_corpus(options: CorpusOptions) -> Counter[str]:
    """Builds the rooms that `options.out` still lacks. Returns how many each split then has."""
    captures = options.captures()
    if not captures and not options.has_clips:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            "there is nothing to build from: give --motion, or a dataset's folder",
        )
    corpus = _open(options)
    _bank.cache_clear()
    done = {(split, room) for split in SPLITS for room in corpus.rooms(split)}
    left = [job for key, job in _jobs(options, captures).items() if key not in done]
    finishing = _run(left, options.workers)
    for _ in track(finishing, "building rooms", len(left), console=Console(stderr=True)):
        pass
    return Counter({split: len(corpus.rooms(split)) for split in SPLITS})
