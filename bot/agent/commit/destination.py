"""Where a push goes, and which earlier commits it takes along."""

from dataclasses import dataclass
from urllib.parse import unquote

from bot.agent.commit.repository import USE_SHELL, Repository
from bot.home.files import expand_user
from bot.tools.base import ToolError


@dataclass(frozen=True)
class Destination:
    remote: str
    urls: list[str]
    branch: str
    earlier: list[str]  # the subjects of commits that the remote is not known to have


async def of_branch(repository: Repository, branch: str, head: str | None) -> Destination:
    """Return the branch of the same name, on the remote that `git push` would choose."""
    settings = repository.settings
    remotes = (await repository.line("remote")).splitlines()
    keys = f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote"
    choices = [*map(settings.get, keys), "origin", remotes[0] if len(remotes) == 1 else None]
    remote = next((name for name in choices if name in remotes), None)
    if not remote:
        raise ToolError("Not done: this branch has no remote to push to. Call again without push.")
    words = "remote", "get-url", "--push", "--all", "--", remote
    urls = (await repository.line(*words)).splitlines()
    for url in urls:
        is_local = url.startswith("file://") or ":" not in url.partition("/")[0]
        path = repository.top / expand_user(unquote(url.removeprefix("file://")))
        if url.startswith("ext::") or (is_local and repository.is_project_file(path)):
            raise ToolError(f"Not done: pushing to {remote} may run a project file. {USE_SHELL}")
    earlier = []
    if head:
        listing = "rev-list", "--format=%h %s", head, "--not", f"--remotes={remote}", "--"
        earlier = (await repository.line(*listing)).split("\n")[1::2]
    return Destination(remote, urls, branch, earlier)


async def push(repository: Repository, destination: Destination, commit: str) -> None:
    """Push exactly this commit. It is never forced, and takes no tag or submodule along."""
    options = "--no-verify", "--no-follow-tags", "--recurse-submodules=no"
    refspec = f"{commit}:refs/heads/{destination.branch}"
    await repository.run("push", *options, "--", destination.remote, refspec)
