"""A night's work on a real project: five tasks at bedtime, two kills, and the morning's merges.

    python -m benchmarks.night

pip downloads toolz's source package, and pytest for its suite. Each promise is an assertion.
"""

import hashlib
import re
import subprocess
import sys
import tarfile
import time
from datetime import UTC, datetime, timedelta

from benchmarks import night_script
from benchmarks.crash_launch import Clock
from benchmarks.repositories import commit_all, git
from benchmarks.rig import bench, report

NAME, VERSION = "toolz", "0.12.1"
SHA256 = "ecca342664893f177a13dac0e6b41cbd8ac25a358e5f215316d43e2100224f4d"
PATIENCE = 300
OWN_EDIT = "\nA line that the owner has not committed.\n"


def fetch(folder):
    """Make the published source a repository, with a virtual environment that has pytest."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    only_source = ["--no-deps", "--no-binary", NAME, "--dest", folder]
    subprocess.run([*pip, "download", *only_source, f"{NAME}=={VERSION}"], check=True)
    archive, project = folder / f"{NAME}-{VERSION}.tar.gz", folder / f"{NAME}-{VERSION}"
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    (project / ".gitignore").write_text(".venv/\n__pycache__/\n")
    commit_all(project)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    subprocess.run(
        [*pip, "--python", project / ".venv/bin/python", "install", "pytest"], check=True
    )
    return project


def tests_passed(project):
    """Run the suite in the owner's checkout, and return how many tests passed. None may fail."""
    command = [".venv/bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return int(re.search(r"(\d+) passed", done.stdout)[1])


def state_of(project):
    """Return the checkout's refs, and everything in it that is not committed."""
    commands = (["show-ref", "--head"], ["status", "--porcelain"], ["diff", "HEAD"])
    return [git(project, *words) for words in commands]


class Night:
    def __init__(self, rig, project):
        self.team, self.project = rig.team, project
        self.tasks = night_script.tasks(project)
        self.team.model.default = night_script.Model(self.tasks)
        self.team.configure(timezone="UTC")
        self.chat = self.team.hire(
            "dev", workspace=str(project), isolate=True, grants={"sealed": True}
        )
        clock = self.team.home.parent / "clock"
        self.clock = Clock(clock)
        rig.inject(
            "import time\nfrom benchmarks.crash_launch import Clock\n"
            f"time.time = Clock({str(clock)!r}).now\n"
        )
        self.bedtime = datetime.now(UTC).replace(hour=23, minute=0) + timedelta(days=1)

    def set_clock(self, hours_after_bedtime):
        moment = self.bedtime + timedelta(hours=hours_after_bedtime)
        self.team.set_clock(moment)
        self.clock.skip(moment.timestamp() - self.clock.now())

    def wait(self, probe, what):
        return self.team.wait(probe, what, PATIENCE)

    def results(self):
        """Return each result once, though a kill in mid-send can repeat a message."""
        found = self.chat.containing("Ready to merge")
        return list({message.text: message for message in found}.values())

    def crash_when(self, probe, what):
        self.wait(probe, what)
        self.team.kill()
        self.team.spawn(fresh=True)

    def sleep_through(self):
        """Post the tasks, and touch nothing until they have all come back."""
        team, chat, before = self.team, self.chat, state_of(self.project)
        self.set_clock(0)
        team.spawn(fresh=True)
        began = time.monotonic()
        for task in self.tasks.values():
            chat.say(f"/task #dev {task.title}")
        self.crash_when(lambda: any(p.results for p in team.model.prompts), "a task's first edit")
        self.set_clock(1)
        running = "workspaces/.copies/*-trial/**/toolz/__pycache__"
        self.crash_when(lambda: any(team.home.glob(running)), "the project's tests to run")
        self.wait(lambda: len(self.results()) == 4, "four results")
        seconds = time.monotonic() - began
        chat.expect(night_script.QUESTION)

        cards = [m for m in chat.messages if re.search("Approve|Allow", " ".join(m.buttons))]
        assert not cards, cards
        assert state_of(self.project) == before, "the checkout was touched"
        for result in self.results():
            assert "Tests passed" in result.text, result
            assert result.silent, f"it made a sound in the night: {result}"
        diffs = {m.filename for m in chat.messages if b"diff --git" in (m.attachment or b"")}
        assert len(diffs) == 4, diffs
        rejections = [p for p in team.model.prompts if "failed its check" in p.heard]
        assert rejections and all(self.tasks["failing"].title in p.heard for p in rejections)
        return {"night_seconds": round(seconds), "approval_cards": len(cards)}

    def read_digest(self):
        self.set_clock(10.1)
        digest = self.chat.expect("Digest", seconds=PATIENCE)
        results = [label for label in digest.buttons if label.startswith("Merge")]
        questions = [label for label in digest.buttons if label.startswith("Open card")]
        assert (len(results), len(questions)) == (4, 1), digest
        question = digest.text.index(night_script.QUESTION[:30])
        assert digest.text.index(self.tasks["plain"].title) < question, digest
        return digest, {"digest_results": len(results), "digest_questions": len(questions)}

    def merge(self, name, message, label):
        """Tap Merge, and return the answer."""
        title, seen = self.tasks[name].title, len(self.chat.messages)
        self.chat.tap(label, message)

        def answers():
            new = self.chat.messages[seen:]
            return [
                m for m in new if title in m.text and m.text.startswith(("Merged", "Not merged"))
            ]

        return self.wait(answers, f"the merge of {title}")[0]

    def merge_all(self, digest):
        """Merge from the digest's buttons, and have the persona resolve the one that clashes."""

        def label(name):
            return next(text for text in digest.buttons if self.tasks[name].title[:15] in text)

        began = time.monotonic()
        for name in ("zero", "failing", "plain"):
            answer = self.merge(name, digest, label(name))
            assert answer.text.startswith("Merged"), answer
            assert name == "zero" or "combination passed the tests" in answer.text, answer

        before = state_of(self.project)
        clash = self.merge("negative", digest, label("negative"))
        assert "clashes" in clash.text and night_script.ITERTOOLS in clash.text, clash
        assert state_of(self.project) == before, "the clash changed the checkout"
        self.chat.tap("Have it resolved", clash)
        [resolved] = self.wait(lambda: self.results()[4:], "the resolved result")
        assert state_of(self.project) == before, "resolving changed the checkout"
        answer = self.merge("negative", resolved, "Merge")
        assert answer.text.startswith("Merged"), answer
        return {"morning_seconds": round(time.monotonic() - began)}


def measure():
    with bench(personas=0) as rig:
        project = fetch(rig.team.home.parent)
        tests_before = tests_passed(project)
        with (project / "README.rst").open("a") as readme:
            readme.write(OWN_EDIT)
        night = Night(rig, project)
        figures = night.sleep_through()
        digest, listed = night.read_digest()
        figures |= listed | night.merge_all(digest)

        tests_after = tests_passed(project)
        assert tests_after == tests_before + 4, "each result adds one test"
        assert git(project, "status", "--porcelain") == " M README.rst"
        assert (project / "README.rst").read_text().endswith(OWN_EDIT)
        assert "Traceback" not in rig.team.log, rig.team.log
        return figures | {
            "tests_before": tests_before,
            "tests_after": tests_after,
            "model_requests": len(rig.team.model.prompts),
            "messages": len(night.chat.messages),
        }


if __name__ == "__main__":
    report(measure)
