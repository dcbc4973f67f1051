"""Trains the judges from the sentences and pairs in training/data, and writes their weights into the package."""

import argparse
import tempfile
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from memories.providers.embedder import DEFAULT_MODEL
from memories.providers.embedder.local import LocalEmbedder
from memories.providers.judges import asking, files, prepare
from memories.providers.judges.deberta import Base, build_graph
from memories.providers.judges.network import Network
from memories.providers.judges.rows import Utterance, pair_row, utterance_rows
from memories.providers.judges.vocabulary import Vocabulary
from memoryhub.runtime.home import cache_dir
from training import pair_lessons, public, reference_lessons, request_lessons, sentence_lessons
from training.asking import train_asking
from training.breadth_lessons import breadth_lessons
from training.examples import read_matters, read_messages, read_pairs, read_sentences
from training.fitting import Lesson, fit
from training.matters import matter_messages
from training.model import Top
from training.scope_lessons import scope_lessons
from training.slimming import PLANS, Student, slim

# The layers that get adapters. Those below are frozen, and those above are cut off.
LAYERS = {files.SENTENCES: range(3, 6), files.PAIRS: range(5, 10), files.REQUESTS: range(4, 10)}
SCORES = {
    files.SENTENCES: (sentence_lessons.SCORES, 0),
    files.PAIRS: (pair_lessons.SCORES, len(pair_lessons.MATTERS)),
    files.REQUESTS: (request_lessons.SCORES, 0),
}
ASKING = "asking"
RESUMED_PACE = 0.6


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub train", description=__doc__)
    parser.add_argument("--judge", choices=[*LAYERS, ASKING], help="train only this one")
    parser.add_argument("--memora", type=Path, metavar="FILE", help="Memora's monthly sessions, one JSON value a line")
    parser.add_argument("--crosswoz", type=Path, metavar="FILE", help="CrossWOZ's chats, a list of messages a line")
    parser.add_argument("--persona-chat", type=Path, metavar="FILE", help="Synthetic-Persona-Chat, a chat a line")
    parser.add_argument("--lifebench", type=Path, metavar="FILE", help="LifeBench, a person's messages a line")
    parser.add_argument("--realmem", type=Path, metavar="FILE", help="RealMem, a person's dialogues a line")
    parser.add_argument("--epochs", type=int, default=3, help="passes over the data (%(default)s)")
    parser.add_argument("--rows", type=int, metavar="N", help="take only so many in an epoch, for a trial")
    parser.add_argument("--resume", action="store_true", help="go on from the weights that are there, if unpruned")
    parser.add_argument("--base", type=Path, metavar="FOLDER", help="the base model, if it need not be fetched")
    parser.add_argument("--into", type=Path, default=files.WEIGHTS, metavar="FOLDER", help="instead of the package")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    torch.set_float32_matmul_precision("medium")  # a quarter quicker on a processor that has bfloat16
    options.into.mkdir(parents=True, exist_ok=True)
    if options.judge in (None, ASKING):
        random = Random(options.seed)
        train_asking(options.into / asking.FILE.name, random, _ordinary(random, options))
    if options.judge == ASKING:
        return
    with tempfile.TemporaryDirectory() as folder:
        source = options.base or prepare.download(Path(folder))
        prepare.write_vocabulary(source, Path(folder))
        for judge in [options.judge] if options.judge else LAYERS:
            train(judge, source, Path(folder), options)


def train(judge: str, source: Path, folder: Path, options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    random, vocabulary, layers = Random(options.seed), Vocabulary(folder), LAYERS[judge]
    lessons = {files.SENTENCES: _sentence_epochs, files.PAIRS: _pair_epochs, files.REQUESTS: _request_epochs}
    epochs = lessons[judge](vocabulary, random, options)
    epochs = [random.sample(rows, min(options.rows or len(rows), len(rows))) for rows in epochs]
    print(f"Training the judge of {judge} on {len(epochs[0])} rows in each of {len(epochs)} epochs", flush=True)
    with safe_open(source / files.BASE_WEIGHTS, "np") as file:
        build_graph(Base(file), layers.start, {}, folder / "trunk.onnx")
        top = Top(Base(file), layers, *SCORES[judge])
    trunk, target = Network(folder / "trunk.onnx", vocabulary), options.into / files.trained_file(judge).name
    top.standardise(trunk.run([lesson.ids for lesson in epochs[0][:48]]))
    if resumes := options.resume and judge != files.SENTENCES:
        top.resume(load_file(target))
    fit(top, trunk, epochs, random, RESUMED_PACE if resumes else 1)
    trained = {judge: top.trained()}
    if judge in PLANS:
        unlabelled = _unlabelled(judge, vocabulary, random, options)[: options.rows]
        lessons_again = [*(lesson for rows in epochs[:2] for lesson in rows), *unlabelled]
        slimmed = _slimmed(judge, trained[judge], source, folder, lessons_again, random)
        trained[files.SCREEN if judge == files.PAIRS else judge] = slimmed
    for name, tensors in trained.items():
        save_file(tensors, target := options.into / files.trained_file(name).name, {"layers": str(layers.stop)})
        target.chmod(0o644)  # safetensors leaves it to its owner alone


def _slimmed(
    judge: str, trained: dict[str, np.ndarray], source: Path, folder: Path, lessons: list[Lesson], random: Random
) -> dict[str, np.ndarray]:
    print(f"Slimming it on {len(lessons)} rows", flush=True)
    vocabulary, layers = Vocabulary(folder), LAYERS[judge].stop
    with safe_open(source / files.BASE_WEIGHTS, "np") as file:
        adapters = {name: tensor for name, tensor in trained.items() if not name.startswith("head.")}
        build_graph(Base(file), layers, adapters, folder / "teacher.onnx")
        teacher = Network(folder / "teacher.onnx", vocabulary)
        states = np.concatenate(teacher.run([lesson.ids for lesson in lessons[:100]]))
        student = Student(Base(file), layers, trained, torch.from_numpy(states))
    slim(PLANS[judge], student, teacher, vocabulary, lessons, random)
    return student.trained()


def _unlabelled(judge: str, vocabulary: Vocabulary, random: Random, options: argparse.Namespace) -> list[Lesson]:
    """Only the teacher's scores are learned from these."""
    messages = public.whole_messages(options.memora, options.lifebench, options.persona_chat, random)
    if judge == files.PAIRS:
        rows = [pair_row(vocabulary, *pair) for pair in public.chatty_pairs(messages, random)]
    else:
        messages += random.sample([pair.new for pair in read_pairs()], 4000)
        rows = [row.ids for text in messages for row in utterance_rows(vocabulary, Utterance(text))[:2]]
    return [Lesson(ids, lambda scores: scores.new_zeros(())) for ids in rows]


def _sentence_epochs(vocabulary: Vocabulary, random: Random, options: argparse.Namespace) -> list[list[Lesson]]:
    own, pairs, epochs = list(read_sentences()), list(read_pairs()), []
    messages = [*read_messages(), *matter_messages(list(read_matters()))]
    sets = (
        (options.memora, public.memora_sentences),
        (options.crosswoz, public.crosswoz_sentences),
        (options.persona_chat, public.persona_sentences),
        (options.lifebench, public.lifebench_sentences),
    )
    for _ in range(options.epochs):
        sentences = own + [one for path, read in sets if path for one in read(path, random)]
        epochs.append(sentence_lessons.sentence_lessons(sentences, messages, pairs, vocabulary, random))
    return epochs


def _pair_epochs(vocabulary: Vocabulary, random: Random, options: argparse.Namespace) -> list[list[Lesson]]:
    sets = (
        (options.memora, public.memora_pairs),
        (options.persona_chat, public.persona_pairs),
        (options.lifebench, public.lifebench_pairs),
    )
    pairs = [*read_pairs(), *(pair for path, read in sets if path for pair in read(path, random))]
    stated = (text for matter in read_matters() for text in [*matter.held, *matter.changed])
    texts = list(dict.fromkeys([*(pair.old for pair in pairs), *stated]))
    vectors = dict(zip(texts, LocalEmbedder(DEFAULT_MODEL, cache_dir()).embed(texts), strict=True))
    return [pair_lessons.pair_lessons(pairs, vectors, vocabulary, random) for _ in range(options.epochs)]


def _request_epochs(vocabulary: Vocabulary, random: Random, options: argparse.Namespace) -> list[list[Lesson]]:
    asked = request_lessons.request_epochs(_ordinary(random, options), vocabulary, random, options.epochs)
    others = (reference_lessons.reference_lessons, scope_lessons, breadth_lessons)
    return [[*own, *(lesson for make in others for lesson in make(vocabulary, random))] for own in asked]


def _ordinary(random: Random, options: argparse.Namespace) -> list[str]:
    return public.ordinary_sentences(options.memora, options.lifebench, options.persona_chat, options.realmem, random)


if __name__ == "__main__":
    main()
