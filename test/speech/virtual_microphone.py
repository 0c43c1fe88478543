"""An ALSA device that records what a test writes to a pipe. PortAudio sees it, and no other, as a 44.1 kHz input."""

import contextlib
import fcntl
import os

from synthetic_speech import pcm16

NAME = "desk_microphone"
RATE = 44_100


@contextlib.contextmanager
def virtual_microphone(folder, monkeypatch):
    """Gives a function that plays up to 10 s of samples into the device, for processes that start from now on."""
    os.mkfifo(folder / "sound")
    device = f'pcm.{NAME} {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{folder / "sound"}" }}'
    # PortAudio 19.6 aborts if every listed device works.
    (folder / "alsa.conf").write_text(f"{device}\npcm.unusable {{ type file }}")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(folder / "alsa.conf"))
    with (folder / "sound").open("r+b", buffering=0) as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        yield lambda samples: pipe.write(pcm16(samples))
