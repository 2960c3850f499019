"""A project's remote: pushing a branch there, and opening its pull request with `gh`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.tools import process
from bot.tools.copies.git import SECONDS, CopyError, Git


@dataclass(frozen=True)
class Remote:
    """Its commands run as the owner, in the owner's checkout, and die with their `marker`."""

    git: Git
    name: str
    root: Path
    marker: str

    @classmethod
    async def find(cls, git: Git, target: str, root: Path, marker: str) -> "Remote":
        """Choose the remote that `git push` would use on the branch `target`."""
        known = (await git.text("remote")).split()
        keys = (f"branch.{target}.pushRemote", "remote.pushDefault", f"branch.{target}.remote")
        choices = [*[await git.lookup("config", key) for key in keys], "origin"]
        if len(known) == 1:
            choices += known
        for name in choices:
            if name in known:
                return cls(git, name, root, marker)
        raise CopyError(Phrase("branch.no_remote"))

    async def commit_of(self, branch: str) -> str:
        """Return the commit that the remote has for a branch, or nothing."""
        url = await self.git.text("remote", "get-url", "--push", "--", self.name)
        listed = await self._output(self.git.argv("ls-remote", "--", url, f"refs/heads/{branch}"))
        return listed.partition("\t")[0]

    async def push(self, commit: str, branch: str, replacing: str = "") -> None:
        """Push one commit as a branch. Of what is there, only `replacing` may be overwritten."""
        options = ["--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"]
        if replacing:
            options.append(f"--force-with-lease=refs/heads/{branch}:{replacing}")
        refspec = f"{commit}:refs/heads/{branch}"
        await self._output(self.git.argv("push", *options, "--", self.name, refspec))

    async def has_gh(self) -> bool:
        """Whether `gh` is installed and logged in."""
        if not shutil.which("gh", path=self.git.variables.get("PATH")):
            return False
        return (await self._run(["gh", "auth", "status"])).status == 0

    async def pull_request(self, branch: str) -> str:
        """Return the address of a branch's open pull request, or nothing."""
        fields = ["--json", "url", "--jq", ".[].url"]
        return await self._output(["gh", "pr", "list", f"--head={branch}", *fields])

    async def open_pull_request(self, branch: str, target: str, title: str, body: str) -> str:
        argv = ["gh", "pr", "create", "--draft", f"--head={branch}", f"--title={title}"]
        if target:
            argv.append(f"--base={target}")
        return await self._output([*argv, "--body-file", "-"], body.encode())

    async def _run(self, argv: list[str], stdin: bytes | None = None) -> process.Finished:
        try:
            return await process.run(
                argv,
                cwd=self.git.folder,
                env={**self.git.variables, process.MARKER: self.marker},
                seconds=SECONDS,
                stdin=stdin,
                separate_errors=True,
                root=self.root,
            )
        except OSError as error:
            raise CopyError(Phrase("branch.failed", program=argv[0], error=str(error))) from error

    async def _output(self, argv: list[str], stdin: bytes | None = None) -> str:
        done = await self._run(argv, stdin)
        if done.status is None:
            raise CopyError(Phrase("branch.no_answer", program=argv[0], minutes=SECONDS // 60))
        if done.status:
            said = clip(done.errors.strip(), 1000)
            raise CopyError(Phrase("branch.failed", program=argv[0], error=said))
        return done.output.strip()
