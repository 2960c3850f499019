"""Which files are taken to hold secrets."""

import fnmatch
import re
from pathlib import Path

from bot.home import credentials

SECRET_NAMES = tuple(
    """
    .env .env.* .env-* *.env .envrc .netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .*_history
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.tfstate *.tfstate.* *.tfvars
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *credentials *credentials.json credentials.y*ml
    credentials.toml secrets secrets.json secrets.y*ml secrets.toml secrets.txt *.secret *.secrets
    token.json *.token .vault-token service-account*.json client_secret*.json
    .ssh .gnupg .aws .azure .kube .docker .password-store gcloud hosts.yml keyrings
    """.split()  # noqa: SIM905
)
"""Files and folders that look secret, whatever their case."""

SECRET = re.compile("|".join(map(fnmatch.translate, SECRET_NAMES)), re.IGNORECASE)
TEMPLATES = (".env.example", ".env.sample", ".env.template", ".env.dist")


def looks_secret(path: Path) -> bool:
    return any(SECRET.match(part) and part not in TEMPLATES for part in path.parts)


def holds_git_credential(path: Path) -> bool:
    """Whether this is a file of git settings with a password or token in it."""
    in_git = any(part.endswith(".git") for part in path.parts[:-1])
    if not ((in_git and path.name in ("config", "config.worktree")) or path.name == ".gitconfig"):
        return False
    try:
        return path.is_file() and credentials.in_git_config(path.read_text("utf-8", "replace"))
    except OSError:
        return False
