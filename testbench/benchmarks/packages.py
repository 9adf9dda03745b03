"""Reads data files out of packages. No package is installed, and none of their code runs."""

import io
import lzma
import subprocess
import sys
import tarfile
import tempfile
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import rdata


@dataclass(frozen=True)
class Packages:
    """Downloads into `folder`, from the registries that pip, npm and apt are set up to use."""

    folder: Path

    def wheel(self, requirement: str, member: str) -> bytes:
        """One file of a PyPI wheel."""
        pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check"]
        archive = self._archive(requirement, [*pip, "--no-deps", "--only-binary=:all:", "--ignore-requires-python"])
        with zipfile.ZipFile(archive) as wheel:
            return wheel.read(member)

    def npm(self, package: str, prefix: str) -> dict[str, bytes]:
        """The files of an npm package whose paths start with `prefix`, by the rest of their paths."""
        return _untar(self._archive(package, ["npm", "pack", "--silent", "--ignore-scripts"]).read_bytes(), prefix)

    def debian(self, package: str, prefix: str) -> dict[str, bytes]:
        """The same for a Debian package."""
        archive = self._archive(package, ["apt-get", "download", "-qq"])
        return _untar(subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive]), f"./{prefix}")

    def r_table(self, library: str, name: str) -> pd.DataFrame:
        """A data frame from Debian's build of an R library."""
        files = self.debian(f"r-cran-{library}", f"usr/lib/R/site-library/{library}/data/")
        # rdata warns of every R class that it has no converter for, such as a tibble's.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if f"{name}.rda" in files:
                return rdata.read_rda(io.BytesIO(files[f"{name}.rda"]))[name]
            index = rdata.read_rds(io.BytesIO(files["Rdata.rdx"]))
            start, size = index["variables"][name]
            # An entry of a lazy-load database is a 4-byte length, then zlib, or in mode 3 a Z and raw LZMA2.
            entry = files["Rdata.rdb"][start + 4 : start + size]
            if index["compressed"][0] == 3:
                entry = lzma.decompress(entry[1:], lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
            else:
                entry = zlib.decompress(entry)
            return rdata.read_rds(io.BytesIO(entry))

    def _archive(self, package: str, download: list[str]) -> Path:
        kept = self.folder / quote(package, safe="@=")
        if not kept.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                subprocess.run([*download, package], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
                (archive,) = Path(scratch).iterdir()
                archive.rename(kept)
        return kept


def _untar(archive: bytes, prefix: str) -> dict[str, bytes]:
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if member.isfile() and member.name.startswith(prefix) and (file := tar.extractfile(member)):
                files[member.name.removeprefix(prefix)] = file.read()
    return files
