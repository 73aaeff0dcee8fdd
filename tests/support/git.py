import subprocess
from pathlib import Path


def git(*arguments: object, cwd: Path | None = None) -> str:
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *settings, *arguments], cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit(cwd: Path | None = None) -> str:
    """Everything, in a repository that is made if need be."""
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--allow-empty", "-m", "schemas"]):
        git(*arguments, cwd=cwd)
    return git("rev-parse", "HEAD", cwd=cwd).strip()
