"""Turn one utterance into text with Whisper, and refuse what Whisper invents."""

import math
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
from faster_whisper.tokenizer import Tokenizer

from vg3d_core.errors import ModelError
from vg3d_core.language.sentence import plain_words
from vg3d_core.speech import DEFAULT_WHISPER
from vg3d_core.speech.audio import SAMPLE_RATE
from vg3d_core.speech.whisper_files import load_whisper

_MAX_NAME_CHARACTERS = 40
_MAX_PROMPT_TOKENS = 120
# Whisper was trained on windows of 30 s. A third of one is several times faster, but now and then makes it loop.
_SHORT_WINDOW_SEC, _FULL_WINDOW_SEC, _MIN_PADDING_SEC = 10, 30, 4
_MAX_TOKENS_PER_SEC = 8
_MIN_MEAN_LOG_PROBABILITY = -0.7
_MAX_NO_SPEECH_PROBABILITY = 0.5
_MIN_LIKENESS = 0.6
# What Whisper makes of a cough or a breath, and what people say without meaning an object.
_FILLERS = {
    "ah", "bye", "er", "for", "ha", "hm", "hmm", "huh", "i", "mhm", "mm", "mmm", "much", "oh", "ok", "okay", "so",
    "thank", "thanks", "the", "uh", "um", "very", "watching", "yeah", "you",
}  # fmt: skip


class Reading(NamedTuple):
    text: str
    mean_log_probability: float
    no_speech_probability: float
    complete: bool

    @property
    def loops(self) -> bool:
        return not self.complete or re.search(r"\b(\w+ .+) \1\b", plain_words(self.text)) is not None

    @property
    def credible(self) -> bool:
        return (
            self.complete
            and self.mean_log_probability >= _MIN_MEAN_LOG_PROBABILITY
            and self.no_speech_probability <= _MAX_NO_SPEECH_PROBABILITY
            and not _FILLERS.issuperset(plain_words(self.text).split())
        )

    def respells(self, other: "Reading") -> bool:
        likeness = SequenceMatcher(None, plain_words(other.text), plain_words(self.text), autojunk=False).ratio()
        return self.credible and not self.loops and likeness >= _MIN_LIKENESS


class Recognizer:
    """English speech to text.

    Args:
        model: a Whisper model's hub name or folder.
        device: "cpu" or "cuda".
        threads: the CPU threads of each of the two readings.
    """

    def __init__(self, model: str = DEFAULT_WHISPER, device: str = "cpu", threads: int = 1) -> None:
        self._whisper = load_whisper(model, device, threads)
        self._tokenizer = Tokenizer(self._whisper.hf_tokenizer, self._whisper.model.is_multilingual, "transcribe", "en")

    def transcribe(self, samples: np.ndarray, names: Iterable[str] = ()) -> str | None:
        """The words in up to 30 s of voice, or None if there are no clear ones.

        `names` are words to expect. Given unclear sound, Whisper recites them with confidence. So a reading without
        them decides whether anything was said, and they may only respell it.
        """
        seconds = len(samples) / SAMPLE_RATE
        max_tokens = 10 + math.ceil(seconds * _MAX_TOKENS_PER_SEC)
        short_sec = min(max(math.ceil(seconds) + _MIN_PADDING_SEC, _SHORT_WINDOW_SEC), _FULL_WINDOW_SEC)
        prompt = self._prompt(names)
        for window_sec in sorted({short_sec, _FULL_WINDOW_SEC}):
            plain, *primed = self._read(self._encode(samples, window_sec), [[], prompt] if prompt else [[]], max_tokens)
            if not plain.loops:
                break
        if not plain.credible:
            return None
        return next((reading.text for reading in primed if reading.respells(plain)), plain.text)

    def warm_up(self) -> None:
        """Run the model once, so that the first command does not wait, and a missing CUDA library shows now."""
        try:
            self.transcribe(np.zeros(SAMPLE_RATE, np.float32))
        except RuntimeError as error:
            raise ModelError(f"Whisper cannot run on the device {self._whisper.model.device}: {error}") from error

    def _encode(self, samples: np.ndarray, window_sec: int) -> Any:
        window = np.zeros(window_sec * SAMPLE_RATE, np.float32)
        window[: len(samples)] = samples * (0.5 / np.abs(samples).max(initial=1e-4))
        return self._whisper.encode(self._whisper.feature_extractor(window, padding=0))

    def _prompt(self, names: Iterable[str]) -> list[int]:
        usable = (plain_words(name) for name in names if len(name) <= _MAX_NAME_CHARACTERS)
        tokens: list[int] = []
        for name in dict.fromkeys(filter(None, usable)):
            more = self._tokenizer.encode(f", {name}" if tokens else f" {name}")
            if len(tokens) + len(more) > _MAX_PROMPT_TOKENS:
                break
            tokens += more
        return tokens and tokens + self._tokenizer.encode(".")

    def _read(self, encoded: Any, prompts: list[list[int]], max_tokens: int) -> list[Reading]:
        """A reading for each prompt. They run side by side."""
        jobs = []
        for prompt in prompts:
            start = self._whisper.get_prompt(self._tokenizer, prompt, without_timestamps=True)
            jobs += self._whisper.model.generate(
                encoded,
                [start],
                asynchronous=True,
                beam_size=1,
                # CTranslate2 writes at most half of max_length, and no more than the prompt leaves of it.
                max_length=min(max(2 * max_tokens, len(start) + max_tokens), self._whisper.max_length),
                return_scores=True,
                return_no_speech_prob=True,
            )
        return [self._reading(job.result(), max_tokens) for job in jobs]

    def _reading(self, result: Any, max_tokens: int) -> Reading:
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        mean_with_end_token = result.scores[0] * len(tokens) / (len(tokens) + 1)
        return Reading(text, mean_with_end_token, result.no_speech_prob, complete=len(tokens) < max_tokens - 1)
