"""Files that are known by name, and downloaded once against a pinned digest."""

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from goformer.errors import GoformerError


@dataclass(frozen=True)
class Download:
    """`conda_folder` is where a conda package has a copy, under the environment's prefix."""

    url: str
    sha256: str
    megabytes: int
    conda_folder: str | None = None

    def find(self) -> Path | None:
        """A whole copy that is on this machine already."""
        places, prefix = [self._cached], os.environ.get("CONDA_PREFIX")
        if prefix and self.conda_folder:
            places[:0] = Path(prefix).glob(f"{self.conda_folder}/{self._cached.name}")
        return next(filter(self._is_whole, places), None)

    def fetch(self, name: str) -> Path:
        """`find`, or else a new copy in the cache. Errors cite `name`."""
        from huggingface_hub.constants import is_offline_mode

        if found := self.find():
            return found
        if is_offline_mode():
            raise GoformerError(f"{name} has not been downloaded, and HF_HUB_OFFLINE is set")
        import pooch
        import requests

        pooch.get_logger().setLevel(logging.WARNING)
        file, host = self._cached, urlsplit(self.url).netloc
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(file.with_name(".lock")):  # the workers of a match ask all at once
                pooch.retrieve(self.url, self.sha256, file.name, file.parent, progressbar=True)
        except requests.HTTPError as error:
            cause = f"{host} answered {error.response.status_code}"
        except requests.exceptions.ChunkedEncodingError:
            cause = f"the download from {host} was cut short"
        except requests.RequestException:
            cause = f"cannot reach {host}"
        except ValueError:
            cause = f"the file from {host} has the wrong digest"
        else:
            return file
        raise GoformerError(f"{name}: {cause}. Try again, or get {self.url} and name that file")

    @property
    def _cached(self) -> Path:
        from huggingface_hub.constants import HF_ASSETS_CACHE

        return Path(HF_ASSETS_CACHE, "goformer", "downloads", self.url.rpartition("/")[2])

    def _is_whole(self, file: Path) -> bool:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256
