"""Find the public data sets' files: in the user's folder, or by a checked download."""

import os
from pathlib import Path

import pooch

FOLDER_VARIABLE = "CAUSALGRAPHFAIR_DATA"

_HOST = "https://raw.githubusercontent.com"
_NIFTY = f"{_HOST}/chirag126/nifty/6c270c5ec736c5138d455609112cf6dfcc63dcca/dataset"
_FAIRGNN = f"{_HOST}/EnyanDai/FairGNN/13cdca7627d7779a2396299cdc8edd3a790db7cc/dataset/NBA"

#: Each file's address and SHA-256.
FILES = {
    "german/german.csv": (
        f"{_NIFTY}/german/german.csv",
        "49cc549b1ca3f1650e3bdcd8cfce62313c763abfbcbf785d32b07fb76ae078ca",
    ),
    "bail/bail.csv": (
        f"{_NIFTY}/bail/bail.csv",
        "11a7c62be2b7aed7cb069624789755d5f57acc8b69580564e2401b084e2d5faf",
    ),
    "credit/credit.csv": (
        f"{_NIFTY}/credit/credit.csv",
        "5d7a93f25a09dd1648c78b5e0c6a883ca832ee88259d89dfe1062e8c848bfe5d",
    ),
    "nba/nba.csv": (
        f"{_FAIRGNN}/nba.csv",
        "fe295195cff01f20b785fe9de1e24062123cb146bdae080ce8b3ea8315d45b80",
    ),
    "nba/nba_relationship.txt": (
        f"{_FAIRGNN}/nba_relationship.txt",
        "14c73245e5d6b6457cce7504e2bb0ded6b81155e25bf0e7d23793df7c01b4873",
    ),
}


def fetch(name: str) -> Path:
    """The path of a file whose checksum holds."""
    url, checksum = FILES[name]
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise FileNotFoundError(
                f"{FOLDER_VARIABLE} is set, but {path} does not exist. Put {url} there, or unset "
                "the variable to download it."
            )
        if pooch.file_hash(str(path)) != checksum:
            raise ValueError(f"{path} is not the published file. Replace it with {url}.")
        return path
    cache = pooch.os_cache("causalgraphfair")
    try:
        return Path(pooch.retrieve(url, checksum, Path(name).name, cache / Path(name).parent))
    except OSError as error:
        raise OSError(
            f"Could not download {url}. If you have the file, save it as <folder>/{name} and set "
            f"{FOLDER_VARIABLE} to that folder."
        ) from error
