"""Programs that tests need: from PATH, or else installed once from conda-forge into .cache/."""

import fcntl
import shutil
import subprocess
import tarfile
from functools import cache

from tests.support.require import missing
from tests.support.schemas import ROOT

_FOLDER = ROOT / ".cache" / "tools"
_PACKAGES = {
    "docker-compose": "docker-compose=5.5.1",
    "helm": "kubernetes-helm=4.2.0",
    "prometheus": "prometheus=2.34.0",
}
# conda-forge's prometheus package leaves it out.
_ONLY_ON_PATH = {"promtool": "it comes with Prometheus's releases and with Debian's package prometheus"}


@cache
def tool(name: str) -> str:
    if found := shutil.which(name):
        return found
    if name in _ONLY_ON_PATH:
        missing(f"{name} is not on PATH; {_ONLY_ON_PATH[name]}")
    prefix = _FOLDER / _PACKAGES[name].replace("=", "-")
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with (_FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers take turns
        if not (prefix / "complete").exists():
            if not shutil.which("micromamba"):
                missing(f"{name} is not on PATH, and neither is micromamba, which could install it")
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted run left
            channel = ["--override-channels", "--channel", "conda-forge"]
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, _PACKAGES[name]]
            install = subprocess.run(command, capture_output=True, text=True, timeout=600)
            if install.returncode:
                missing(f"micromamba could not install {_PACKAGES[name]}:\n{install.stderr[-2000:]}")
            (prefix / "complete").touch()
    return str(prefix / "bin" / name)


def npm_file(package: str, member: str) -> bytes:
    """One file of an npm package, for the formats' own schemas, which we may not copy."""
    folder = ROOT / ".cache" / "npm-files" / package.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*.tgz")):
        if not shutil.which("npm"):
            missing(f"fetching {package} needs npm")
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True, timeout=300)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return archive.extractfile(f"package/{member}").read()
