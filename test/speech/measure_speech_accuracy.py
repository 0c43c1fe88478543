"""Word error rates on synthesised Nr3D test sentences, and false commands from sound without words.

python test/speech/measure_speech_accuracy.py DATA_FOLDER [--model NAME] [--sentences N]
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path

import numpy as np
from synthetic_speech import NOISES, VOICES, babble, noise, say, silence, with_noise

from vg3d_core.language.sentence import plain_words
from vg3d_core.speech import DEFAULT_WHISPER
from vg3d_core.speech.listener import Listener
from vg3d_core.speech.recognizer import Recognizer

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def words(text):
    return re.sub(r"\b\d\b", lambda digit: NUMBERS[int(digit[0])], plain_words(text)).split()


def word_errors(said, heard):
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, 1):
        above, row = row, [count]
        for place, other in enumerate(heard):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def read_rows(path):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def commands(recognizer, samples, names):
    listener = Listener(recognizer)
    listener.names = names
    return [heard.command for heard in listener.feed(samples) + listener.finish() if heard.command]


def report(title, recognizer, cases):
    """Each case is a sentence, its sound and the names. All words of a sentence that gives no command are errors."""
    results = [(words(text), words(" ".join(commands(recognizer, *heard)))) for text, *heard in cases]
    rate = sum(word_errors(*result) for result in results) / sum(len(said) for said, _ in results)
    exact, refused = sum(said == heard for said, heard in results), sum(not heard for _, heard in results)
    print(f"{title}: WER {rate:.1%}; of {len(results)} sentences, {exact} exact and {refused} refused", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=DEFAULT_WHISPER)
    parser.add_argument("--sentences", type=int, default=60)
    arguments = parser.parse_args()

    scenes = read_rows(arguments.data / "language/scenes.jsonl.gz")
    labels = {scene["scan_id"]: sorted({obj["label"] for obj in scene["objects"]}) for scene in scenes}
    rows = [row for row in read_rows(arguments.data / "language/nr3d_test.jsonl.gz") if len(words(row["text"])) <= 15]
    rows = random.Random(0).sample(rows, arguments.sentences)
    texts, names = [" ".join(words(row["text"])) for row in rows], [labels[row["scan_id"]] for row in rows]
    sounds = [say(f"{text}.", list(VOICES)[number % len(VOICES)]) for number, text in enumerate(texts)]
    crowds = [babble(random.Random(seed).sample(texts, 6), 10, seed) for seed in range(20)]
    recognizer = Recognizer(arguments.model)

    def noisy(snr_db, background):
        return [with_noise(sound, background(number), snr_db) for number, sound in enumerate(sounds)]

    def machine(number):
        return noise(NOISES[number // len(VOICES) % len(NOISES)], 10, number)

    conditions = {
        "clean": (sounds, names),
        "clean, no names": (sounds, [[]] * len(texts)),
        "machines at 10 dB": (noisy(10, machine), names),
        "machines at 0 dB": (noisy(0, machine), names),
        "six talkers at 10 dB": (noisy(10, lambda number: crowds[number % len(crowds)]), names),
    }
    for title, columns in conditions.items():
        report(title, recognizer, zip(texts, *columns, strict=True))

    levels = np.geomspace(0.001, 0.3, 20)
    wordless = {
        "10 s of a machine": [noise(kind, 10, seed) * level for kind in NOISES for seed, level in enumerate(levels)],
        "4 s of six talkers": [np.concatenate([silence(1), crowd[: len(silence(4))]]) for crowd in crowds],
        "reversed speech": [sound[::-1] for sound in sounds[:20]],
    }
    for title, clips in wordless.items():
        false = [command for clip in clips for command in commands(recognizer, clip, names[0])]
        print(f"{title}: {len(false)} commands from {len(clips)} clips {false}", flush=True)


if __name__ == "__main__":
    main()
