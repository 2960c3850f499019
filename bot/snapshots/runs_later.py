"""Which files some other program runs or obeys later, outside any sandbox."""

import re

FOLDERS = """
    .git .githooks .husky .vscode .idea .devcontainer .circleci .buildkite .woodpecker .claude
    .cursor .cargo .yarn .github/workflows .github/actions .gitea/workflows .forgejo/workflows
""".split()  # noqa: SIM905
FILES = """
    .envrc .gitmodules .gitattributes .gitconfig .mcp.json .pre-commit-config.yaml lefthook.yml
    .gitlab-ci.yml .travis.yml .drone.yml .woodpecker.yml azure-pipelines.yml Jenkinsfile
    bitbucket-pipelines.yml .devcontainer.json .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs
    mise.toml .mise.toml sitecustomize.py usercustomize.py .exrc .nvim.lua .dir-locals.el
    .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile
""".split()  # noqa: SIM905
PATTERN = re.compile(rf"(^|/)({'|'.join(map(re.escape, FOLDERS + FILES))})(/|$)", re.IGNORECASE)


def runs_later(path: str) -> bool:
    return PATTERN.search(path) is not None
