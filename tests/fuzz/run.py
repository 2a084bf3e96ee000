"""Coverage-guided fuzzing: run.py FOLDER SECONDS [PARSER...]

FOLDER keeps each parser's corpus from one run to the next, and any input that shows a fault.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["rowel"]):
    from support.parsers import PARSERS, REFUSALS

# libFuzzer takes an input that needs more than these for a fault.
SECONDS_FOR_ONE, MEGABYTES = 10, 1024


def fuzz(name, folder, seconds):
    """It ends the process."""
    parser, corpus, words = PARSERS[name], folder / "corpus", folder / "words"
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "sample").write_bytes(encoded(parser.sample))
    escaped = ("".join(f"\\x{byte:02x}" for byte in encoded(word)) for word in parser.words)
    words.write_text("".join(f'"{word}"\n' for word in escaped))

    def read(data):
        with suppress(*REFUSALS):
            parser.read(data.decode(errors="surrogateescape"))

    options = {
        "dict": words,
        "artifact_prefix": f"{folder}/",
        "max_total_time": seconds,
        "timeout": SECONDS_FOR_ONE,
        "rss_limit_mb": MEGABYTES,
        "verbosity": 0,
        "print_final_stats": 1,
    }
    atheris.Setup([name, str(corpus), *(f"-{key}={options[key]}" for key in options)], read)
    atheris.Fuzz()


def encoded(text):
    return text.encode(errors="surrogateescape")


def main(folder, seconds, *names):
    if unknown := set(names) - set(PARSERS):
        return f"there is no parser {min(unknown)}; there are {', '.join(PARSERS)}"
    if len(names) == 1:
        return fuzz(names[0], Path(folder, names[0]), seconds)
    command = [sys.executable, __file__, folder, seconds]
    failed = [name for name in names or PARSERS if subprocess.run([*command, name]).returncode]
    return f"faults in {', '.join(failed)}: the inputs are in {folder}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
